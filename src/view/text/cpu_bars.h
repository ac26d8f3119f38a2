/* Prints how each CPU's time was split, in figures and as a bar. */
#pragma once

#include "view/view.h"

void cpu_bars_print(const struct view *view, const struct snapshot *snapshot);
