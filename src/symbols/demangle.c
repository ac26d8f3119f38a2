#include "symbols/demangle.h"

#include "util/mem.h"

#include <setjmp.h>
#include <string.h>

/* Red Hat installs libiberty's headers in no directory of their own. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

/* A mangled name of a few hundred bytes can expand to terabytes through back references. */
#define MAX_NAME_BYTES (64 << 10)

struct output {
	char text[MAX_NAME_BYTES];
	size_t length;
	jmp_buf full;
};

static void add_part(const char *part, size_t length, void *context)
{
	struct output *output = context;

	if (length >= MAX_NAME_BYTES - output->length)
		longjmp(output->full, 1);
	memcpy(output->text + output->length, part, length);
	output->length += length;
}

/* Rust's legacy names are also valid C++ names, so try Rust first. */
static int decode(const char *stem, struct output *output)
{
	output->length = 0;
	if (setjmp(output->full))
		return 0;
	if (rust_demangle_callback(stem, DMGL_NO_OPTS, add_part, output))
		return 1;
	output->length = 0;
	return cplus_demangle_v3_callback(stem, DMGL_NO_OPTS, add_part, output);
}

char *demangle(const char *name)
{
	const char *suffix = strchrnul(name, '@');
	autofree char *stem = mem_check(strndup(name, suffix - name));
	struct output output;

	if (!decode(stem, &output))
		return mem_strdup(name);
	return mem_format("%.*s%s", (int)output.length, output.text, suffix);
}
