#include "symbols/kernel.h"

#include "symbols/elf_file.h"
#include "util/bytes.h"
#include "util/cleanup.h"
#include "util/foreign.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>

#define NOTE_ALIGNMENT 4

static const char *anchor_of(const struct kernel *kernel)
{
	return kernel->anchor ?: "_text";
}

static const char *build_id_of(const struct kernel *kernel)
{
	return recorded_build_id(kernel->recorded, KERNEL_OBJECT);
}

static bool running_has_build_id(const char *build_id)
{
	autoclose int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	char buffer[4096], text[BUILD_ID_SIZE] = "";
	struct bytes notes = bytes_of(buffer, MAX(read(fd, buffer, sizeof(buffer)), 0));

	while (notes.left) {
		size_t name_size = bytes_u32(&notes), size = bytes_u32(&notes),
		       type = bytes_u32(&notes);
		const uint8_t *name = bytes_take(&notes, roundup(name_size, NOTE_ALIGNMENT));
		const uint8_t *id = bytes_take(&notes, roundup(size, NOTE_ALIGNMENT));

		if (name && id && type == NT_GNU_BUILD_ID && name_size == sizeof(ELF_NOTE_GNU) &&
		    memcmp(name, ELF_NOTE_GNU, name_size) == 0)
			build_id_format(text, id, size);
	}
	return strcmp(text, build_id) == 0;
}

bool kernel_build_is_running(const struct kernel *kernel)
{
	struct utsname running;

	if (build_id_of(kernel))
		return running_has_build_id(build_id_of(kernel));
	uname(&running);
	return !text_compare(kernel->release, running.release) &&
	       !text_compare(kernel->arch, running.machine);
}

/* perf maps the kernel up to the end of its text or of its data, which makes a fingerprint. */
static bool has_recorded_size(const struct kernel *kernel, const struct kallsyms *table)
{
	uint64_t end = table->anchor + kernel->end - kernel->anchor_at;

	return table->anchor && (end == table->text_end || end == table->data_end);
}

static void read_given_kallsyms(struct kernel *kernel, struct kallsyms *table, const char *path)
{
	kallsyms_read_text(table, open(path, O_RDONLY | O_CLOEXEC), anchor_of(kernel));
	if (!table->core.count)
		log_note("%s has no kernel addresses, so it is not used.", path);
	else if (!kernel->anchor || !table->anchor || !table->text_end)
		log_note("%s cannot be compared with the recorded kernel, and is used as it is.",
			 path);
	else if (!has_recorded_size(kernel, table))
		log_note(
			"%s is not of the recorded kernel, whose size differs. Kernel names may be wrong.",
			path);
}

/* Returns false if the file exists, but belongs to another kernel. */
static bool read_vmlinux(struct kernel *kernel, struct kallsyms *table, const char *path)
{
	char build_id[BUILD_ID_SIZE];
	int fd = foreign_open(NULL, path, &(struct stat){ 0 });

	if (fd < 0)
		return true;
	elf_build_id(fd, build_id);
	kallsyms_read_elf(table, fd, anchor_of(kernel));
	if (kernel->anchor && (build_id_of(kernel) ? strcmp(build_id, build_id_of(kernel)) == 0
						   : has_recorded_size(kernel, table))) {
		kernel->recorded->unchecked |= !build_id_of(kernel);
		return true;
	}
	kallsyms_release(table);
	return false;
}

static void read_cached(struct kernel *kernel, struct kallsyms *table, const char *build_id)
{
	autofree char *path = recorded_cache_path(kernel->recorded, build_id, "kallsyms");

	kallsyms_read_text(table, foreign_open(NULL, path, &(struct stat){ 0 }), anchor_of(kernel));
}

static void read_running(struct kernel *kernel, struct kallsyms *table, const char *build_id)
{
	bool moved;

	if ((build_id || kernel->release) && !kernel_build_is_running(kernel))
		return;
	kallsyms_read_text(table, open("/proc/kallsyms", O_RDONLY | O_CLOEXEC), anchor_of(kernel));
	moved = table->anchor != kernel->anchor_at;
	if (!build_id && (!has_recorded_size(kernel, table) || (moved && !kernel->release)))
		kallsyms_release(table);
	kernel->recorded->unchecked |= !build_id && table->anchor && moved;
}

static void read_source(struct kernel *kernel, enum kernel_source source)
{
	const struct symbol_paths *paths = kernel->recorded->paths;
	const char *build_id = build_id_of(kernel);
	struct kallsyms *table = &kernel->tables[source];
	autofree char *debug_file = mem_format("%s/usr/lib/debug/boot/vmlinux-%s",
					       paths->symfs ?: "", kernel->release ?: "");

	if (source == KERNEL_GIVEN_KALLSYMS && paths->kallsyms)
		read_given_kallsyms(kernel, table, paths->kallsyms);
	else if (source == KERNEL_GIVEN_VMLINUX && paths->vmlinux &&
		 !read_vmlinux(kernel, table, paths->vmlinux))
		log_note("%s is not the recorded kernel, so it is not used.", paths->vmlinux);
	else if (source == KERNEL_CACHED && kernel->anchor && build_id)
		read_cached(kernel, table, build_id);
	else if (source == KERNEL_RUNNING && kernel->anchor)
		read_running(kernel, table, build_id);
	else if (source == KERNEL_DEBUG_FILE)
		read_vmlinux(kernel, table, debug_file);
}

static const struct kallsyms *table_of(struct kernel *kernel, enum kernel_source source)
{
	if (!kernel->tried[source])
		read_source(kernel, source);
	kernel->tried[source] = true;
	return &kernel->tables[source];
}

/* KASLR moves the kernel at each boot, so `*address` is relocated to match the table. */
static const struct symtab *symbols_for(struct kernel *kernel, const struct object *module,
					uint64_t *address)
{
	for (enum kernel_source source = 0; source < KERNEL_SOURCES; source++) {
		const struct kallsyms *table = table_of(kernel, source);
		const struct symtab *symbols = table->core.count ? &table->core : NULL;
		uint64_t shift =
			kernel->anchor && table->anchor ? table->anchor - kernel->anchor_at : 0;

		if (module)
			symbols = kallsyms_module(table, module->path, &shift);
		if (symbols) {
			*address += shift;
			return symbols;
		}
	}
	return NULL;
}

struct frame kernel_frame(struct kernel *kernel, const struct object *module, uint64_t address)
{
	const struct symtab *symbols = symbols_for(kernel, module, &address);
	const struct symbol *symbol = symbols ? symtab_lookup(symbols, address) : NULL;

	return (struct frame){ .name = symbol ? symbols->text + symbol->name_at : ROW_UNKNOWN,
			       .object = module ? module->path : KERNEL_OBJECT,
			       .offset = symbol ? address - symbol->start : 0,
			       .kind = FRAME_KERNEL };
}

bool kernel_is_running(struct kernel *kernel)
{
	return kernel->anchor && table_of(kernel, KERNEL_RUNNING)->anchor == kernel->anchor_at;
}

void kernel_release(struct kernel *kernel)
{
	for (enum kernel_source source = 0; source < KERNEL_SOURCES; source++)
		kallsyms_release(&kernel->tables[source]);
}
