/* --hierarchy: nests a profile's rows, with one level for each sort key. */
#pragma once

#include "view/profile/hist_layout.h"

/* Prints the titles and the rows. The table's shown rows get the order in which they print. */
void hierarchy_print(struct hist_layout *layout);
