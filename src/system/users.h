/*
 * The names in the machine's passwd file. The C library's lookups could wait for a directory
 * server, and in a container they would read the image's file.
 */
#pragma once

#include <stdint.h>

struct users {
	struct user *by_uid;
};

void users_read(struct users *users);

/* A user without a name gets the number. The text lasts until users_release(). */
const char *users_name(struct users *users, uint32_t uid);
void users_release(struct users *users);

/* Returns the uid of a name, or a negative number. */
int64_t user_find(const char *name);
