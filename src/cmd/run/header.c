/* --header-only: says where files are from, without reading their data. */
#include "cmd/run/output.h"
#include "cmd/run/run.h"
#include "file/merge_reader.h"
#include "view/profile/origin_text.h"

#include <errno.h>

static int print_header(struct options *options, const struct origin *origin)
{
	int err = output_open(options, true);

	if (err)
		return err;
	origin_print(options->view.out, origin);
	return output_close(options,
			    fflush(options->view.out) ? -errno : output_commit(options, true));
}

int run_header(struct options *options)
{
	int status = run_prepare(options);
	struct merge_reader *files =
		status ? NULL : merge_reader_open(&options->files, &options->query);

	if (!files)
		return status ?: EXIT_FAILURE;
	status = print_header(options, &files->origin) ? EXIT_FAILURE : EXIT_SUCCESS;
	merge_reader_close(files);
	return status;
}
