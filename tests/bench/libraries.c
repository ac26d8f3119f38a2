/*
 * Usage: libraries PIECE ours|theirs [FILE]
 * Does one job with kwork's own code, or with the library that the code stands in for. Prints the
 * milliseconds that the job took, and the peak resident megabytes.
 */
#include "live/live.h"
#include "symbols/elf_file.h"
#include "symbols/unwind/cfi.h"
#include "util/mem.h"
#include "util/units.h"
#include "json/scan.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <ctype.h>
#include <elfutils/libdw.h>
#include <err.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <sys/resource.h>

static bool ours;
static uint64_t start_ns;

/* Unlike scan_skip(), this converts each number and string, as json-c does. */
static void scan_value(struct scan *scan)
{
	if (*scan->at == '{') {
		scan_members(scan, key)
			scan_value(scan);
	} else if (*scan->at == '[') {
		scan_elements(scan)
			scan_value(scan);
	} else if (*scan->at == '"') {
		scan_text(scan);
	} else if (isdigit((unsigned char)*scan->at)) {
		scan_number(scan);
	} else {
		scan_skip(scan);
	}
}

static bool parse_json(int fd)
{
	FILE *file = mem_check(fdopen(fd, "r"));
	autofree char *line = NULL;
	bool parsed = true;
	size_t capacity;

	for (ssize_t length; parsed && (length = getline(&line, &capacity, file)) > 0;) {
		struct scan scan = { .at = line, .end = line + length };

		if (ours)
			scan_value(&scan);
		parsed = ours ? !scan.problem : json_object_put(json_tokener_parse(line));
	}
	fclose(file);
	return parsed;
}

/* libdw gets the start of each range for free, and is asked only for the CFA. */
static bool read_cfi(int fd)
{
	struct rules ranges = { 0 };
	struct image image;
	Dwarf_CFI *cfi;

	if (!image_open(&image, fd))
		return false;
	cfi_add_rules(&ranges, &image);
	if (ours)
		return ranges.count;
	start_ns = clock_ns(CLOCK_MONOTONIC);
	cfi = dwarf_getcfi_elf(elf_begin(fd, ELF_C_READ, NULL));
	for (size_t i = 0; cfi && i < ranges.count; i++) {
		autofree Dwarf_Frame *frame = NULL;

		if (!dwarf_cfi_addrframe(cfi, image_address(&image, ranges.at[i].start), &frame))
			dwarf_frame_cfa(frame, &(Dwarf_Op *){ NULL }, &(size_t){ 0 });
	}
	return cfi;
}

/* The linker's --wrap sends the loader's calls here, so that it can run with the whole BTF. */
typedef int open_skeleton(struct bpf_object_skeleton *, const struct bpf_object_open_opts *);
open_skeleton __real_bpf_object__open_skeleton, __wrap_bpf_object__open_skeleton;

int __wrap_bpf_object__open_skeleton(struct bpf_object_skeleton *skeleton,
				     const struct bpf_object_open_opts *options)
{
	return __real_bpf_object__open_skeleton(skeleton, ours ? options : NULL);
}

/* Loads and attaches the programs of `kwork top'. */
static bool load_programs(int fd)
{
	static const struct filter everything;
	static const struct query query = { .runtime = CLASSES_ALL, .filter = &everything };
	static const struct live_settings settings;

	return live_open(&query, &settings);
}

/* Reads every symbol's name and, if there is DWARF, the line table of one unit in sixteen. */
static bool read_symbols(int fd)
{
	Elf *elf = elf_begin(fd, ours ? ELF_C_READ_MMAP_PRIVATE : ELF_C_READ, NULL);
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	struct elf_section table = { 0 };
	size_t name_bytes = 0, units = 0;
	GElf_Sym symbol;
	Dwarf_Die die;

	if (!elf_find_section(elf, ".symtab", &table) && !elf_find_section(elf, ".dynsym", &table))
		return false;
	for (int i = 0; gelf_getsym(elf_getdata(table.scn, NULL), i, &symbol); i++)
		name_bytes += strlen(elf_strptr(elf, table.header.sh_link, symbol.st_name) ?: "");
	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
		if (units++ % 16 == 0)
			dwarf_getsrclines(&die, &(Dwarf_Lines *){ NULL }, &(size_t){ 0 });
	}
	return name_bytes;
}

static const struct piece {
	const char *name;
	bool (*run)(int fd);
} pieces[] = {
	{ "json", parse_json },
	{ "cfi", read_cfi },
	{ "btf", load_programs },
	{ "mmap", read_symbols },
};

int main(int argc, char **argv)
{
	const struct piece *piece = pieces;
	struct rusage usage;

	while (argc > 2 && piece < pieces + ARRAY_SIZE(pieces) && strcmp(piece->name, argv[1]) != 0)
		piece++;
	if (argc < 3 || piece == pieces + ARRAY_SIZE(pieces))
		errx(2, "usage: libraries json|cfi|btf|mmap ours|theirs [FILE]");
	ours = strcmp(argv[2], "ours") == 0;
	elf_version(EV_CURRENT);
	start_ns = clock_ns(CLOCK_MONOTONIC);
	if (!piece->run(argc > 3 ? open(argv[3], O_RDONLY) : -1))
		errx(1, "%s failed on %s", piece->name, argv[3] ?: "this kernel");
	getrusage(RUSAGE_SELF, &usage);
	printf("%.3f %.1f\n", (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / NS_PER_MS,
	       (double)usage.ru_maxrss * 1.024e-3);
	return 0;
}
