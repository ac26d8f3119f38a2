#include "live/stacks/runtime_store.h"

#include "kwork.skel.h"
#include "util/hash.h"
#include "util/log.h"

#include <bpf/bpf.h>

struct examined_file {
	UT_hash_handle hh;
	struct kw_file file;
};

bool runtime_store_lacks(const struct runtime_store *store, const struct kw_file *file)
{
	return store->probes->config.finds_runtimes &&
	       !hash_find(store->files, file, sizeof(*file));
}

static void note_once(struct runtime_store *store, const char *note)
{
	if (store->probes->config.runtimes && !names_has(&store->notes, note))
		log_note("%s", names_add(&store->notes, note));
}

/* Copies of one file, as in each container of an image, share a build. */
static __u32 add_build(struct runtime_store *store, const struct kw_runtime_build *build)
{
	struct kw_runtime_build *builds = store->probes->runtime_builds;

	for (__u32 index = 0; index < store->nr_builds; index++) {
		if (memcmp(&builds[index], build, sizeof(*build)) == 0)
			return index;
	}
	if (store->nr_builds == KW_RUNTIME_BUILDS) {
		note_once(
			store,
			"Too many different builds of Python and Java have run, so any further one shows only native frames.");
		return KW_NO_RUNTIME;
	}
	memcpy(&builds[store->nr_builds], build, sizeof(*build));
	return store->nr_builds++;
}

static void note_unknown(struct runtime_store *store, const struct detection *detection)
{
	const struct runtime *runtime = runtimes[detection->build.kind];
	autofree char *note =
		detection->verdict == VERDICT_DENIED
			? mem_format(
				  "Naming %s frames needs CAP_SYS_PTRACE, so only native frames are shown.",
				  runtime->language)
			: mem_format("%s shows only native frames. kwork knows the layouts of %s.",
				     detection->version, runtime->versions);

	note_once(store, note);
}

/* The kernel asks again for a file that was evicted and is still in use. */
void runtime_store_add(struct runtime_store *store, const struct kw_file *file,
		       const struct detection *detection)
{
	int fd = bpf_map__fd(store->probes->skel->maps.runtime_files);
	__u32 index = KW_NO_RUNTIME;

	if (!runtime_store_lacks(store, file))
		return;
	if (HASH_COUNT(store->files) == KW_RUNTIME_FILES) {
		struct examined_file *oldest = store->files;

		bpf_map_delete_elem(fd, &oldest->file);
		hash_delete(store->files, oldest, free);
	}
	if (detection->verdict == VERDICT_KNOWN)
		index = add_build(store, &detection->build);
	else if (detection->verdict != VERDICT_ABSENT)
		note_unknown(store, detection);
	if (!bpf_map_update_elem(fd, file, &index, BPF_ANY))
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash */
		hash_get(store->files, file, file, sizeof(*file));
}

void runtime_store_release(struct runtime_store *store)
{
	hash_free(store->files, free);
	names_free(&store->notes);
}
