/* Decides a sleep's kind, and whether it is idle. docs/offcpu.md gives the rules. */
#pragma once

#include "model/sleep.h"
#include "shared/sleep_facts.h"

/* Sets `kind` and `idle`, from the other keys, the sleeper's name and a mask of enum sleep_fact. */
void sleep_classify(struct sleep *sleep, const char *comm, unsigned int facts);
