/* CSV as in RFC 4180: one header, then a line for each row of each window. */
#pragma once

#include <stdio.h>

/* One cell. */
void csv_print_text(FILE *out, const char *text);
