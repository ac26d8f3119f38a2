/* Picks a format by file extension, and refuses to write a file whose name would mislead. */
#pragma once

#include "view/view.h"

/* An unknown extension gets the default format. Exits if the report cannot write a known one. */
const struct format *extension_format(const char *path, enum report report);

/* Exits if the extension belongs to a format other than a recording. */
void extension_check_recording(const char *path);
