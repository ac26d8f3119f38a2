/* Picks a format by file extension, and refuses to write a file whose name would mislead. */
#include "cmd/options/options.h"

#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"

#include <string.h>

/* Other file extensions for kwork's formats. */
static const char *const aliases[][2] = {
	{ ".pprof", ".pb.gz" }, { ".pprof.gz", ".pb.gz" }, { ".htm", ".html" },
	{ ".jsonl", ".json" },	{ ".ndjson", ".json" },	   { ".collapsed", ".folded" },
};

/* A recording is a gzip file, so it may have this extension. */
#define GZIP_EXTENSION ".gz"

static const char *const foreign[] = {
	GZIP_EXTENSION, ".7z",	     ".bz2",	 ".cpuprofile", ".data",
	".data.old",	".db",	     ".gif",	 ".jfr",	".jpeg",
	".jpg",		".lz4",	     ".ods",	 ".parquet",	".pb",
	".pdf",		".perfetto", ".pftrace", ".png",	".perfetto-trace",
	".prof",	".prom",     ".sqlite",	 ".svg",	".speedscope",
	".tar",		".tgz",	     ".tsv",	 ".xls",	".xlsx",
	".xml",		".xz",	     ".yaml",	 ".yml",	".zip",
	".zst",		".svgz",     ".toml",
};

static const struct format *format_of_path(const char *path, enum report report)
{
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		path = text_ends_with(path, aliases[i][0]) ? aliases[i][1] : path;
	for (const struct format *const *format = formats_for(report); *format; format++) {
		if ((*format)->extension && text_ends_with(path, (*format)->extension))
			return *format;
	}
	return NULL;
}

/* The known extension that the path has, or NULL. Profiles support all of kwork's formats. */
static const char *known_extension(const char *path)
{
	const struct format *own = format_of_path(path, REPORT_PROFILE);

	for (size_t i = 0; !own && i < ARRAY_SIZE(foreign); i++) {
		if (text_ends_with(path, foreign[i]))
			return foreign[i];
	}
	return own ? own->extension : NULL;
}

const struct format *extension_format(const char *path, enum report report)
{
	const struct format *own = format_of_path(path, report);
	struct text_builder list;
	FILE *out;

	if (own || !known_extension(path))
		return own ?: formats_for(report)[0];
	out = text_begin(&list);
	for (const struct format *const *format = formats_for(report); *format; format++) {
		if ((*format)->extension)
			fprintf(out, "%s, ", (*format)->extension);
	}
	log_usage_error(
		"this command cannot write a %s file; use %s%sor .txt for a table%s",
		known_extension(path), text_end(&list), report == REPORT_DIFF ? "" : ".kwork, ",
		strstr(known_extension(path), ".data") ? ". To read a perf.data, use -i" : "");
}

void extension_check_recording(const char *path)
{
	const char *extension = known_extension(path);

	if (extension && strcmp(extension, GZIP_EXTENSION) != 0)
		log_usage_error(
			"a recording is not a %s file; end its name in .kwork. The other commands make .csv, .json, .folded, .pb.gz and .html of it, with -i",
			extension);
}
