/* Finds what the filter names on this machine, before anything is measured. */
#pragma once

#include "cmd/options/options.h"

/* Returns an exit status. A name that matches nothing yet only gets a note. */
int targets_resolve(struct options *options);
