#include "util/procfile.h"

#include "util/mem.h"
#include "util/text.h"

#include <string.h>

struct procfile procfile_open(const char *path)
{
	return (struct procfile){ .stream = fopen(path, "re") };
}

bool procfile_next(struct procfile *file)
{
	if (!file->stream || getline(&file->line, &file->capacity, file->stream) < 0)
		return false;
	*strchrnul(file->line, '\n') = '\0';
	return true;
}

void procfile_close(struct procfile *file)
{
	if (file->stream)
		fclose(file->stream);
	free(file->line);
}

char *procfile_find(const char *path, const char *label)
{
	scoped_procfile file = procfile_open(path);

	while (procfile_next(&file)) {
		if (text_starts_with(file.line, label))
			return mem_strdup(file.line + strlen(label));
	}
	return NULL;
}
