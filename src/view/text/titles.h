/* Tells tasks of one name apart, by the words of their command lines in which they differ. */
#pragma once

#include "model/snapshot.h"

/* Sets the `title` of such rows among the tasks, the victims and the culprits. */
void titles_set(struct snapshot *snapshot);
