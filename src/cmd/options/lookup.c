/* Finds an option by its name, before argp parses the line. */
#include "cmd/options/options.h"
#include "util/text.h"

#include <string.h>

static bool is_called(const struct option_spec *spec, const char *name, bool by_prefix)
{
	if (name[1] != '-')
		return !by_prefix && spec->letter == name[1];
	return by_prefix ? text_starts_with(spec->name, name + 2)
			 : strcmp(spec->name, name + 2) == 0;
}

/* Returns how many options of the set have that name, and sets `*found` to the last. */
static int search_set(const struct option_spec *set, const char *name, bool by_prefix,
		      const struct option_spec **found)
{
	const struct option_spec *original = set;
	int count = 0;

	for (const struct option_spec *spec = set; spec->name; spec++) {
		original = spec->action == ACTION_ALIAS ? original : spec;
		if (is_called(spec, name, by_prefix) && *found != original) {
			*found = original;
			count++;
		}
	}
	return count;
}

const struct option_spec *option_find(const struct option_group *groups, const char *name,
				      bool by_prefix)
{
	const struct option_spec *found = NULL;
	int count;

	if (name[0] != '-' || !name[1] || (name[1] == '-') != (name[2] != '\0'))
		return NULL;
	count = search_set(common_options, name, by_prefix, &found);
	for (; groups->set; groups++)
		count += search_set(groups->set, name, by_prefix, &found);
	return by_prefix && count > 1 ? NULL : found;
}
