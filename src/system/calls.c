#include "system/calls.h"

#include "util/mem.h"

#include <asm/unistd.h>

const char *system_call_name(unsigned int number)
{
	static const char *const names[] = {
#define X(name) [__NR_##name] = #name,
#include <system_calls.h>
#undef X
	};

	return number < ARRAY_SIZE(names) ? names[number] : NULL;
}
