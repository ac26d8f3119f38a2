/*
 * Reads command lines from /proc, for the processes that were there before the hooks and for those
 * that rewrite their title. A read waits for the process's mmap lock, so a job does it.
 */
#pragma once

struct processes;

/* Reads every line that is wanted, and waits for that. */
void titles_read_first(struct processes *processes);

/* Takes the lines that have been read, and starts on those that are due. It never waits. */
void titles_follow(struct processes *processes);

void titles_close(struct processes *processes);
