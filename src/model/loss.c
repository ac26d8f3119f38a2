#include "model/loss.h"

const char *loss_key(enum loss loss)
{
#define X(NAME, key) key,
	static const char *const keys[] = { LOSS_LIST(X) };
#undef X

	return keys[loss];
}
