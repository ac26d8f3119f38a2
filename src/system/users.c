#include "system/users.h"

#include "util/hash.h"

#include <pwd.h>
#include <stdio.h>

#define MAX_LINE_BYTES 4096

struct user {
	UT_hash_handle hh;
	uint32_t uid;
	char *name;
};

/* Stops when `visit` returns false. */
static void for_each_account(bool (*visit)(const struct passwd *, void *), void *context)
{
	FILE *file = fopen("/proc/1/root/etc/passwd", "re") ?: fopen("/etc/passwd", "re");
	struct passwd account, *found;
	char line[MAX_LINE_BYTES];

	if (!file)
		return;
	while (!fgetpwent_r(file, &account, line, sizeof(line), &found) && visit(found, context))
		continue;
	fclose(file);
}

static bool add_account(const struct passwd *account, void *context)
{
	struct users *users = context;
	struct user *user = hash_get(users->by_uid, uid, &account->pw_uid, sizeof(uint32_t));

	user->name = user->name ?: mem_strdup(account->pw_name);
	return true;
}

void users_read(struct users *users)
{
	for_each_account(add_account, users);
}

const char *users_name(struct users *users, uint32_t uid)
{
	struct user *user = hash_get(users->by_uid, uid, &uid, sizeof(uid));

	user->name = user->name ?: mem_format("%u", uid);
	return user->name;
}

static void user_free(struct user *user)
{
	free(user->name);
	free(user);
}

void users_release(struct users *users)
{
	hash_free(users->by_uid, user_free);
}

struct search {
	const char *name;
	int64_t uid;
};

static bool is_another(const struct passwd *account, void *context)
{
	struct search *search = context;

	if (strcmp(account->pw_name, search->name) == 0)
		search->uid = account->pw_uid;
	return search->uid < 0;
}

int64_t user_find(const char *name)
{
	struct search search = { name, -1 };

	for_each_account(is_another, &search);
	return search.uid;
}
