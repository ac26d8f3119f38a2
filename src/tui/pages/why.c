/* The page that explains a row, as `kwork why` does. */
#include "tui/state.h"
#include "util/mem.h"
#include "util/text.h"
#include "view/why/report.h"

static void add_report(struct screen *screen, const struct snapshot *shown,
		       const struct filter *target)
{
	struct snapshot *snapshot = snapshot_copy(shown, ALL_SECTIONS);
	struct why_style style = screen->options->view->why;
	autofree char *span = mem_format("%.9f,%.9f", (double)shown->start_ns / NS_PER_S,
					 (double)shown->end_ns / NS_PER_S);
	struct text_builder builder;
	autofree char *text = NULL;
	struct why_report report;

	style.shows_cmdlines = true;
	style.from_perf = screen->feeds.origin.from_perf;
	style.time = style.paths && !screen->shows_totals ? span : style.time;
	snapshot_coalesce(snapshot);
	report = why_report_make(snapshot, target, &style);
	why_report_print(text_begin(&builder), &report, screen->terminal.width, INT_MAX);
	text = text_end(&builder);
	list_add_text(&screen->list, text);
	why_report_release(&report);
	snapshot_free(snapshot);
}

void why_page(struct screen *screen, const struct subject *subject)
{
	struct feed_query target = { 0 };

	screen->list.titles = mem_strdup("Why is it slow?");
	if (!shown_why(screen)) {
		list_add_text(&screen->list, screen->feed_state.failed
						     ? "This cannot be measured; l says why."
						     : "Measuring...");
		return;
	}
	needs_set_target(&target, &subject->row, screen->by);
	add_report(screen, shown_why(screen), &target.filter);
	names_free(&target.names);
}
