/* Which formats each report has. */
#include "view/view.h"

extern const struct format format_table, format_perf, format_csv, format_hist, format_hist_perf,
	format_hist_csv, format_folded, format_html, format_diff, format_blame, format_blame_csv,
	format_events, format_events_perf, format_events_csv, format_events_json, format_diff_csv,
	format_diff_json, format_sleeps, format_sleeps_csv, format_why, format_why_json,
	format_why_page, format_events_trace;

const struct format *const *formats_for(enum report report)
{
	static const struct format *const of_totals[] = { &format_table, &format_perf, &format_csv,
							  &format_json, NULL };
	static const struct format *const lists[REPORTS][MAX_FORMATS + 1] = {
		[REPORT_BLAME] = { &format_blame, &format_blame_csv, &format_json },
		[REPORT_OFFCPU] = { &format_sleeps, &format_sleeps_csv, &format_json },
		[REPORT_PROFILE] = { &format_hist, &format_hist_perf, &format_hist_csv,
				     &format_json, &format_folded, &format_pprof, &format_html },
		[REPORT_TIMEHIST] = { &format_events, &format_events_perf, &format_events_csv,
				      &format_events_json, &format_events_trace },
		[REPORT_DIFF] = { &format_diff, &format_diff_csv, &format_diff_json, &format_html },
		[REPORT_WHY] = { &format_why, &format_why_json, &format_why_page },
	};

	return *lists[report] ? lists[report] : of_totals;
}
