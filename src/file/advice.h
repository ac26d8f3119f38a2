/* What the user is told when a file lacks the data that a command needs. */
#pragma once

/* Takes a nonzero mask of enum missing_data. The text follows "FILE has". */
const char *advice_for_missing(unsigned int missing);
