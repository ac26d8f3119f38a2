/* What the ending of an output's name promises, so that no file is of another format than it says.
 */
#pragma once

#include "view/view.h"

/* The report's usual format for a name that promises nothing. Exits if the promise cannot be kept.
 */
const struct format *extension_format(const char *path, enum report report);

/* Exits if the name promises something else than a recording. */
void extension_check_recording(const char *path);
