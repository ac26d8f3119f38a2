/* The help page, and the page that explains the losses. */
#include "util/text.h"
#include "tui/state.h"
#include "util/mem.h"
#include "view/text/notes.h"

void help_page(struct screen *screen)
{
	screen->list.titles = mem_strdup("Keys");
	list_add_text(
		&screen->list,
		"1-6, Tab          Tasks, Work, Latency, Blame, Profile, Off-CPU\n"
		"Up, Down, j, k    Select a row; also PgUp, PgDn, Home and End\n"
		"Enter; Esc        Open the row, or expand or collapse a branch; go back\n"
		"y                 Why is this row slow? As in `kwork why'\n"
		"t                 The last interval, or the totals\n"
		"Left, Right       One interval back or forward; [ and ] move by ten\n"
		"n; N              In a file: the next episode; the previous one\n"
		"p, Space          Pause or resume the display. Measuring never pauses\n"
		"s, <, >, F6; r    Sort by another column; reverse\n"
		"/, F3, F4         Filter by a name, an id or a class\n"
		"g                 Group tasks by thread, process, name or cgroup\n"
		"d; +, -           Set the interval; double it, halve it\n"
		"w                 Save the history as a recording\n"
		"l                 What was lost, and why\n"
		"c; z              Profile: toggle children; toggle decay\n"
		"e                 Expand or collapse all branches\n"
		"?, h, F1; q, F10  This help; quit\n"
		"\n"
		"In a CPU's bar, # is tasks, = softirqs and ! hard IRQs. With many CPUs each\n"
		"is one mark: its busy tenths, or = or ! where those take most of that time.\n"
		"HISTORY shows recent intervals, or the whole file, scaled to each row's peak.\n"
		"Only what the open tab needs is measured, so each tab has its own totals.\n");
}

void losses_page(struct screen *screen)
{
	const struct snapshot *snapshot = shown_page(screen);
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	autofree char *window = snapshot ? header_window_text(screen, snapshot) : NULL;
	autofree char *text = NULL;

	if (snapshot) {
		fputs(notes_any_loss(snapshot) ? "" : "Nothing lost.\n", out);
		notes_print_losses(out, snapshot);
		notes_print_filter(out, "", snapshot);
	}
	if (screen->dropped_ns)
		fprintf(out,
			"Dropped: %s came too late to be shown as new, since kwork was stopped\n"
			"         or held up. It is in the totals and the history.\n",
			time_text(screen->dropped_ns).text);
	for (size_t i = 0; i < screen->nr_messages; i++)
		fprintf(out, "%s\n", screen->messages[i]);
	text = text_end(&builder);
	screen->list.titles = mem_format("Losses in %s", window ?: "no time yet");
	list_add_text(&screen->list, text);
}
