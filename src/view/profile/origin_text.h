/* The lines of --header: where a profile is from, with the labels that perf gives them. */
#pragma once

#include "model/source.h"

#include <stdio.h>

void origin_print(FILE *out, const struct origin *origin);
