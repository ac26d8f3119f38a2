/* The phrases of an explanation. None is escaped, and the caller frees each. */
#pragma once

#include "why/why.h"

/* "gunicorn:4712", "sha256sum x20 in web", "NET_RX (softirq)" or a quota's cgroup. */
char *words_share(const struct share *share);

/* The same, but always with the id of the largest member. */
char *words_waker(const struct share *share);

/* The same for a whole process, whichever of its threads the share has. */
char *words_process(const struct share *share);

/* "stock (app.py:18)" */
char *words_place(const struct frame *frame);
char *words_function(const struct frame *frame);

/* "blocked on a file lock" */
char *words_cause(const struct cause *cause);

/* A noun for the list of what was ruled out. Not to be freed. */
const char *words_kind(enum cause_kind kind);
