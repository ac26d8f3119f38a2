/* The options of `perf report` and `perf top` that narrow a profile's report. */
#include "cmd/options/hist.h"
#include "util/log.h"
#include "util/text.h"

#define FILE_PREFIX "file://"

/* perf top and perf report give -U different meanings, and --live may come after it. */
static void set_short_u(const char *unused, struct options *options)
{
	options->view.profile.has_short_u = true;
}

static void set_percentage(const char *word, struct options *options)
{
	static const char *const words[] = { "absolute", "relative", NULL };

	options->view.profile.spec.filter.is_relative = option_choice("percentage", word, words);
}

static void check_list(const char *option, const char *list)
{
	if (list && !list[strspn(list, ", ")])
		log_usage_error("%s: the list is empty", option);
	if (list && text_starts_with(list, FILE_PREFIX))
		log_usage_error("%s does not read files; write %s \"$(paste -sd, %s)\"", option,
				option, list + strlen(FILE_PREFIX));
}

static void finish(struct options *options)
{
	struct hist_filter *filter = &options->view.profile.spec.filter;

	if (options->view.profile.has_short_u)
		*(options->full_screen ? &filter->hides_user : &filter->hides_unresolved) = true;
	check_list("--comms", filter->comms);
	check_list("--dsos", filter->dsos);
	check_list("--symbols", filter->symbols);
	if (filter->hides_kernel && filter->hides_user)
		log_usage_error("hiding both the kernel's and user symbols leaves no sample");
}

const struct option_spec hist_filter_options[] = {
	{ "comms", 0, "LIST", "Only the rows of these commands; globs are allowed",
	  OPT_TEXT(view.profile.spec.filter.comms) },
	{ "dsos", 0, "LIST", "Only those of these programs and libraries",
	  OPT_TEXT(view.profile.spec.filter.dsos) },
	{ "symbols", 'S', "LIST", "Only those of these functions; with -g, the paths through them",
	  OPT_TEXT(view.profile.spec.filter.symbols) },
	{ "percentage", 0, "OF",
	  "With those lists, `absolute' (the default) gives shares of all samples, and `relative' of those that match",
	  OPT_CALL(set_percentage) },
	{ "hide-unresolved", 0, NULL, "Drop the samples and callers that have no symbol",
	  OPT_TRUE(view.profile.spec.filter.hides_unresolved) },
	{ "hide-kernel-symbols", 'K', NULL, "Drop the samples that were taken in the kernel",
	  OPT_TRUE(view.profile.spec.filter.hides_kernel) },
	{ "hide_kernel_symbols", OPT_ALIAS },
	{ "hide-user-symbols", 0, NULL, "Drop those that were taken in user space",
	  OPT_TRUE(view.profile.spec.filter.hides_user) },
	{ "hide_user_symbols", OPT_ALIAS },
	{ "", 'U', NULL,
	  "As in perf report, --hide-unresolved; with --live, as in perf top, --hide-user-symbols",
	  OPT_CALL(set_short_u) },
	{ .finish = finish },
};

void hist_filter_options_check(struct options *options)
{
	struct hist_filter *filter = &options->view.profile.spec.filter;

	if (!options->prints &&
	    (hist_filter_picks_rows(filter) || hist_filter_drops_samples(filter)))
		log_usage_error(
			"a recording keeps every sample; give --comms, --dsos, --symbols, -U and -K when you read it with -i");
	if ((filter->hides_kernel || filter->hides_user) && (options->off_cpu || options->wall))
		log_usage_error(
			"-K and --hide-user-symbols go by where a task ran, but every sleep is in the kernel; try --dsos");
	/* A format that holds stacks has no rows to pick. */
	filter->is_relative |= options->view.format->every_stack;
}
