/* Which formats each report has. */
#include "view/view.h"

extern const struct format format_table, format_perf, format_csv, format_hist, format_hist_perf,
	format_hist_csv, format_folded, format_html, format_diff, format_blame, format_blame_csv,
	format_events, format_events_perf, format_events_csv, format_events_json, format_diff_csv,
	format_diff_json;

const struct format *const *formats_for(enum report report)
{
	static const struct format *const of_rows[] = { &format_table, &format_perf, &format_csv,
							&format_json, NULL };
	static const struct format *const of_blame[] = { &format_blame, &format_blame_csv,
							 &format_json, NULL };
	static const struct format *const of_profiles[] = {
		&format_hist,	&format_hist_perf, &format_hist_csv, &format_json,
		&format_folded, &format_pprof,	   &format_html,     NULL,
	};
	static const struct format *const of_events[] = { &format_events, &format_events_perf,
							  &format_events_csv, &format_events_json,
							  NULL };
	static const struct format *const of_diffs[] = { &format_diff, &format_diff_csv,
							 &format_diff_json, &format_html, NULL };
	static const struct format *const *const lists[] = {
		[REPORT_BLAME] = of_blame,
		[REPORT_PROFILE] = of_profiles,
		[REPORT_TIMEHIST] = of_events,
		[REPORT_DIFF] = of_diffs,
	};

	return lists[report] ?: of_rows;
}
