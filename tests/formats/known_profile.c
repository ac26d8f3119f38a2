/* known-profile html|pprof: prints the profile of sample_profile.c, for other programs to read. */
#include "../unit/sample_profile.h"
#include "util/text.h"
#include "view/view.h"

#include <string.h>

int main(int argc, char **argv)
{
	bool html = argc > 1 && strcmp(argv[1], "html") == 0;
	struct snapshot *snapshot = sample_profile();
	struct view view = { REPORT_PROFILE, html ? &format_html : &format_pprof,
			     &(struct filter){ 0 }, .out = stdout };
	int err;

	text_init();
	snapshot->lost[LOSS_STACK_TABLE] = 7;
	err = view_print(&view, snapshot);
	snapshot_free(snapshot);
	return err != 0;
}
