/* Makes unwind rules from a Go program's own table of stack depths. */
#pragma once

#include "symbols/image.h"
#include "symbols/unwind/rules.h"

/* Adds nothing for another kind of program. */
void go_add_rules(struct rules *rules, const struct image *image);
