/* What the user is told when a file lacks the data that a command needs. */
#pragma once

/* For a mask of enum missing_data that is not 0. The text follows "FILE has no". */
const char *advice_for_missing(unsigned int missing);
