#include "cmd/output.h"

#include "util/log.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_an_input(const struct options *options, const char *path)
{
	struct stat output, input;

	if (!path || stat(path, &output) || !S_ISREG(output.st_mode))
		return false;
	for (size_t i = 0; i < options->nr_inputs; i++) {
		const char *name = options->inputs[i];

		if (!(strcmp(name, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(name, &input)) &&
		    input.st_dev == output.st_dev && input.st_ino == output.st_ino)
			return true;
	}
	return false;
}

bool output_is_safe(const struct options *options)
{
	const char *path = options->records ? options->recorder.path : options->output;

	if (!is_an_input(options, path))
		return !options->records || recorder_may_write(&options->recorder);
	log_error("%s is also being read; choose another name with -o", path);
	return false;
}

int output_open(struct options *options)
{
	const char *no_colour = getenv("NO_COLOR");
	struct view *view = &options->view;

	view->out = options->output ? fopen(options->output, "we") : stdout;
	if (!view->out) {
		log_error("cannot write %s: %s", options->output, strerror(errno));
		return -EIO;
	}
	view->colour = isatty(fileno(view->out)) && !(no_colour && *no_colour) &&
		       strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
	/* Views flush when they have printed, and a write for each line would slow a terminal. */
	if (view->format && view->format->print_single)
		setvbuf(view->out, NULL, _IOFBF, 0);
	return 0;
}

int output_close(struct options *options, int err)
{
	if (options->output && fclose(options->view.out) && !err)
		err = -errno;
	if (!err || err == -EPIPE)
		return 0;
	log_error("cannot write %s: %s", options->output ?: "the result", strerror(-err));
	return err;
}
