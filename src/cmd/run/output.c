#include "cmd/run/output.h"

#include "file/recording.h"
#include "file/segments.h"
#include "util/log.h"
#include "util/mem.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_an_input(const struct options *options, const char *path)
{
	struct stat output, input;

	if (!path || stat(path, &output) || !S_ISREG(output.st_mode))
		return false;
	pointers_for_each(name, options->files.paths, options->nr_inputs) {
		if (!(strcmp(name, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(name, &input)) &&
		    input.st_dev == output.st_dev && input.st_ino == output.st_ino)
			return true;
	}
	return false;
}

static bool report_may_replace(const struct options *options)
{
	const char *path = options->output, *kind = NULL;
	struct stat info;

	if (path && !options->recorder.force && !stat(path, &info) && S_ISREG(info.st_mode))
		kind = recording_kind(path);
	if (kind)
		log_error(
			"%s is %s; read it with -i, choose another name with -o, or replace it with -f",
			path, kind);
	return !kind;
}

bool output_is_safe(const struct options *options)
{
	const char *path = options->records ? options->recorder.path : options->output;

	if (!is_an_input(options, path))
		return options->records ? recorder_may_write(&options->recorder)
					: report_may_replace(options);
	log_error("%s is also being read; choose another name with -o", path);
	return false;
}

/* Checks the file again, because reading the input may have taken minutes. */
static FILE *open_file(struct options *options, bool with_stacks)
{
	if (!report_may_replace(options) ||
	    outfile_open(&options->output_file, options->output,
			 OUTFILE_REPLACE | (with_stacks ? OUTFILE_PRIVATE : 0)))
		return NULL;
	return mem_check(fdopen(options->output_file.fd, "w"));
}

int output_open(struct options *options, bool with_stacks)
{
	struct view *view = &options->view;

	view->out = options->output ? open_file(options, with_stacks) : stdout;
	if (!view->out)
		return -EIO;
	view->colour = isatty(fileno(view->out)) && !*(getenv("NO_COLOR") ?: "") &&
		       strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
	/* Views flush after each batch. Line buffering would cost a write for each trace event. */
	if (view->report == REPORT_TIMEHIST)
		setvbuf(view->out, NULL, _IOFBF, 0);
	return 0;
}

int output_commit(struct options *options, bool complete)
{
	struct outfile *file = &options->output_file;

	if (!options->output || (options->files.paths && !complete && file->old_fd >= 0))
		return 0;
	return segments_commit_over(file);
}

int output_close(struct options *options, int err)
{
	if (options->output)
		outfile_release(&options->output_file);
	if (options->output && fclose(options->view.out) && !err)
		err = -errno;
	if (!err || err == -EPIPE)
		return 0;
	log_error("cannot write %s: %s", options->output ?: "the result", strerror(-err));
	return err;
}
