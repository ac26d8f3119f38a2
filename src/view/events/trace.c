/* Trace Event JSON, which Perfetto opens. */
#include "view/view.h"

const struct format format_events_trace = { .name = "trace" };
