/* Finds the command on the command line, and runs it. */
#include "cmd/command.h"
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

#define MIN_PREFIX 3

static const struct command *const commands[] = {
	&command_top,	  &command_report, &command_latency, &command_timehist,
	&command_profile, &command_blame,  &command_offcpu,  &command_record,
	&command_diff,	  &command_serve,  &command_check
};

const char *argp_program_version = "kwork " KWORK_VERSION " (" KWORK_REVISION ")";

/* These options may precede the command. They are only skipped here; the command parses them. */
static const struct argp_option early_options[] = {
	{ "kwork", 'k', "LIST", 0, "Classes: irq, softirq, workqueue, sched, all", 0 },
	{ "verbose", 'v', NULL, 0, "Show libbpf's log", 0 },
	{ "force", 'f', NULL, 0, "Overwrite an existing recording or perf.data", 0 },
	{ 0 },
};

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
	} else if (key != 'k' && key != 'v' && key != 'f') {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static char *describe(void)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	fputs("Where did the CPU go, and who made me wait?\n\nCommands:\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nOptions:\vExamples:\n"
	      "  kwork                on a terminal, the full screen of `kwork top'\n"
	      "  kwork top -T 3\n"
	      "  kwork latency -k sched -T 5\n"
	      "  kwork blame -T 5\n"
	      "  kwork offcpu -T 5 -p 1234\n"
	      "  kwork profile -g -- make\n"
	      "  kwork record --blame --keep 1h\n"
	      "  kwork report --help",
	      out);
	return text_end(&builder);
}

static const struct command *command_named(const char *word)
{
	const struct command *found = NULL;
	const struct command *nearest = commands[0];

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const char *name = commands[i]->name;

		if (strlen(word) >= MIN_PREFIX && strncmp(name, word, strlen(word)) == 0) {
			if (found)
				log_usage_error("'%s' could be %s or %s", word, found->name, name);
			found = commands[i];
		}
		if (text_distance(word, name) < text_distance(word, nearest->name))
			nearest = commands[i];
	}
	if (!found)
		log_usage_error(
			"unknown command '%s'; the nearest is %s, and `kwork --help` lists all",
			word, nearest->name);
	return found;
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

static int run_command(const struct command *command, int argc, char **argv)
{
	autofree char *name = mem_format("kwork %s", command->name);
	struct options options = command->defaults;
	int status;

	argv[0] = name; /* for argp's messages */
	options_parse(&options, command->groups, command->doc, argc, argv);
	status = command->run(&options);
	options_release(&options);
	return status;
}

int main(int argc, char **argv)
{
	autofree char *doc = describe();
	const struct argp argp = { .options = early_options,
				   .parser = find_command_word,
				   .args_doc = "[COMMAND] [OPTION...] [-- CMD [ARG...]]",
				   .doc = doc };
	const struct command *command;
	int at = 0;

	fill_standard_descriptors();
	text_init();
	shrink_guard_init();
	clock_set_offset(machine_clock_offset());
	argp_err_exit_status = EXIT_USAGE;
	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &at);
	command = at < argc ? command_named(argv[at]) : &command_top;
	if (at < argc)
		memmove(&argv[at], &argv[at + 1], (argc-- - at) * sizeof(*argv));
	return run_command(command, argc, argv);
}
