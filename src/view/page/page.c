/* An explanation as one self-contained page. */
#include "view/view.h"

const struct format format_why_page = { .name = "html", .extension = ".html" };
