/* Finds the command on the command line, and runs it. */
#include "cmd/compat/compat.h"
#include "cmd/compat/operand.h"
#include "cmd/list.h"
#include "symbols/shrink.h"
#include "system/machine.h"
#include "tui/terminal.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"

#include <argp.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

const char *argp_program_version = "kwork " KWORK_VERSION " (" KWORK_REVISION ")";

/* These options may precede the command. They are only skipped here; the command parses them. */
static const struct argp_option early_options[] = {
	{ "kwork", 'k', "LIST", 0, "Classes: irq, softirq, workqueue, sched, all", 0 },
	{ "verbose", 'v', NULL, 0, "Show libbpf's log", 0 },
	{ "force", 'f', NULL, 0, "Overwrite an existing recording or perf.data", 0 },
	{ 0 },
};

static bool is_early(int key)
{
	return key == 'k' || key == 'v' || key == 'f';
}

static error_t find_command_word(int key, char *arg, struct argp_state *state)
{
	if (key == ARGP_KEY_ARG) {
		*(int *)state->input = state->next - 1;
		state->next = state->argc;
	} else if (key == ARGP_KEY_NO_ARGS && terminal_is_capable()) {
		*(int *)state->input = state->argc;
	} else if (key == ARGP_KEY_NO_ARGS) {
		argp_state_help(state, stderr, ARGP_HELP_STD_HELP ^ ARGP_HELP_EXIT_OK);
		exit(EXIT_USAGE);
	} else if (!is_early(key)) {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static char *describe(void)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	fputs("Where did the CPU go, and who made me wait?\n\nCommands:\n", out);
	for (const struct command *const *at = commands; *at; at++)
		fprintf(out, "  %-9s %s\n", (*at)->name, (*at)->summary);
	fputs("\nOptions:\vExamples:\n"
	      "  kwork                on a terminal, the full screen of `kwork top'\n"
	      "  kwork why -p 1234    why that process is slow\n"
	      "  kwork top -T 3\n"
	      "  kwork latency -k sched -T 5\n"
	      "  kwork blame -T 5\n"
	      "  kwork offcpu -T 5 -p 1234\n"
	      "  kwork profile -g -- make\n"
	      "  kwork record --blame --keep 1h\n"
	      "  kwork out.kwork      the report that suits a recording or a perf.data\n"
	      "  kwork help moving    what to type for the commands of perf and BCC\n"
	      "  kwork help report",
	      out);
	return text_end(&builder);
}

static _Noreturn void refuse_command(char *const *words)
{
	compat_check_tool(words);
	log_usage_error("unknown command '%s'; the nearest is %s, and `kwork --help` lists all",
			*words, command_nearest(*words)->name);
}

/*
 * Opens /dev/null on any of descriptors 0-2 that is closed. Otherwise one of kwork's files would
 * get that number, and would receive its messages or leak to the workload.
 */
static void fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
	}
}

static int run_command(const struct command *command, char *const *arguments)
{
	struct words argv = compat_arguments(command, arguments);
	struct options options = command->defaults;
	int status;

	options_parse(&options, command->groups, command->doc, (int)argv.count, argv.at);
	status = command->run(&options);
	options_release(&options);
	words_release(&argv);
	return status;
}

static int run_help(const struct argp *argp, char *const *topic)
{
	if (!*topic) {
		argp_parse(argp, 2, (char *[]){ "kwork", "--help", NULL }, 0, NULL, NULL);
	} else if (strcmp(*topic, "moving") == 0) {
		compat_print_tables(stdout);
	} else if (command_find(*topic)) {
		return run_command(command_find(*topic), (char *[]){ "--help", NULL });
	} else {
		refuse_command(topic);
	}
	return EXIT_SUCCESS;
}

/* The command's word is argv[at]. A file or a CMD in its place stays among the arguments. */
static int run_word(char **argv, int at)
{
	const struct command *command = command_find(argv[at]);

	if (command) {
		memmove(&argv[2], &argv[1], (at - 1) * sizeof(*argv));
		return run_command(command, &argv[2]);
	}
	if (strcmp(argv[at - 1], "--") == 0)
		return run_command(&command_top, &argv[1]);
	if (operand_classify(argv[at]) != OPERAND_FILE)
		refuse_command(&argv[at]);
	return run_command(command_for_file(argv[at]), &argv[1]);
}

/* With options but no command, a file chooses the command, and otherwise it is top. */
static const struct command *command_implied(char *const *words)
{
	const struct option_spec *first = option_find(command_top.groups, *words ?: "", false);

	if (!first || is_early(first->letter))
		return NULL;
	return first->letter == 'i' && words[1] ? command_for_file(words[1]) : &command_top;
}

int main(int argc, char **argv)
{
	autofree char *doc = describe();
	const struct argp argp = {
		.options = early_options,
		.parser = find_command_word,
		.args_doc =
			"[COMMAND] [OPTION...] [-- CMD [ARG...]]\nFILE [OPTION...]\nhelp [COMMAND]",
		.doc = doc,
		.children = (const struct argp_child[]){ { .argp = &short_help_argp }, { 0 } },
	};
	const struct command *command;
	int at = 0;

	fill_standard_descriptors();
	text_init();
	shrink_guard_init();
	clock_set_offset(machine_clock_offset());
	argp_err_exit_status = EXIT_USAGE;
	/* A script may have put kwork in place of perf in `perf kwork`. */
	if (text_compare(argv[1], "kwork") == 0) {
		argv[1] = argv[0];
		argv++;
		argc--;
	}
	command = command_implied(&argv[1]);
	if (command)
		return run_command(command, &argv[1]);
	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &at);
	if (at == argc)
		return run_command(&command_top, &argv[1]);
	if (strcmp(argv[at], "help") == 0)
		return run_help(&argp, &argv[at + 1]);
	return run_word(argv, at);
}
