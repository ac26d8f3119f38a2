/* known-profile FORMAT: prints the profile of sample_profile.c, for other programs to read. */
#include "../unit/sample_profile.h"
#include "util/text.h"
#include "view/view.h"

#include <string.h>

static bool set_class(struct stack *stack, const void *unused)
{
	stack->class = class_named(stack->context, strcspn(stack->context, ":"));
	return true;
}

int main(int argc, char **argv)
{
	const struct format *const *format = formats_for(REPORT_PROFILE);
	struct snapshot *snapshot = sample_profile();
	struct view view = { REPORT_PROFILE, .filter = &(struct filter){ 0 }, .out = stdout };
	int err;

	text_init();
	while (argc > 1 && format[1] && strcmp((*format)->name, argv[1]) != 0)
		format++;
	view.format = *format;
	profile_adapt(&snapshot->profile, set_class, NULL);
	snapshot->lost[LOSS_STACK_TABLE] = 7;
	err = view_print(&view, snapshot);
	snapshot_free(snapshot);
	return err != 0;
}
