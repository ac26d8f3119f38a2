#include "live/stacks/table_store.h"

#include "kwork.skel.h"
#include "symbols/object.h"
#include "util/hash.h"

#include <bpf/bpf.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* A table that no walk has used for this long may be evicted to make room. */
#define IDLE_NS (2 * NS_PER_S)

/* Beyond so many tables, unused ones expire even if there is room. */
#define EXPIRE_NS (300 * NS_PER_S)
#define TABLES_WITHOUT_EXPIRY 256

struct stored_table {
	UT_hash_handle hh;
	char build_id[2 * BUILD_ID_BYTES + 1]; /* or empty */
	int fd;
	size_t bytes;
	volatile union kw_unwind_word *head; /* mapped */
	uint64_t used_ns;
};

struct stored_file {
	UT_hash_handle hh;
	struct kw_file file;
	struct stored_table *table;
	int tables_fd;
	pthread_t publisher;
	bool is_publishing;
};

/* The kernel repeats its request every second. The file is not read again until its table fits. */
struct refused_file {
	UT_hash_handle hh;
	struct kw_file file;
	size_t bytes;
};

/* It is the process's, since a thread that holds it may outlive every store. */
static pthread_rwlock_t pin_lock = PTHREAD_RWLOCK_INITIALIZER;

void table_store_pin(bool pinned)
{
	if (pinned)
		pthread_rwlock_rdlock(&pin_lock);
	else
		pthread_rwlock_unlock(&pin_lock);
}

bool table_store_identify(const struct table_store *store, int fd, struct kw_file *file)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &page, .ctx_size_in = sizeof(page));
	bool found;

	if (page == MAP_FAILED)
		return false;
	found = !bpf_prog_test_run_opts(bpf_program__fd(store->probes->skel->progs.identify_file),
					&options) &&
		options.retval;
	memcpy(file, store->probes->skel->bss->identified_file, sizeof(*file));
	munmap(page, 1);
	return found;
}

void table_store_join(struct table_store *store)
{
	hash_for_each(file, store->files) {
		if (file->is_publishing)
			pthread_join(file->publisher, NULL);
		file->is_publishing = false;
	}
}

static void table_free(struct stored_table *table)
{
	munmap((void *)table->head, 1);
	close(table->fd);
	free(table);
}

/* Fails if the tables are pinned. */
static bool evict(struct table_store *store, struct stored_table *table)
{
	table_store_join(store);
	if (pthread_rwlock_trywrlock(&pin_lock))
		return false;
	hash_for_each(file, store->files) {
		if (file->table != table)
			continue;
		bpf_map_delete_elem(file->tables_fd, &file->file);
		hash_delete(store->files, file, free);
	}
	store->bytes -= table->bytes;
	hash_delete(store->tables, table, table_free);
	pthread_rwlock_unlock(&pin_lock);
	return true;
}

static struct stored_table *longest_unused(struct table_store *store, uint64_t idle_ns)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct stored_table *oldest = NULL;

	hash_for_each(table, store->tables) {
		table->used_ns = table->head->head.used ? now : table->used_ns;
		table->head->head.used = false;
		if (now - table->used_ns >= idle_ns &&
		    (!oldest || table->used_ns < oldest->used_ns))
			oldest = table;
	}
	return oldest;
}

static bool make_room(struct table_store *store, size_t bytes)
{
	while (store->bytes + bytes > store->max_bytes ||
	       /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash */
	       HASH_COUNT(store->files) >= KW_UNWIND_FILES) {
		struct stored_table *oldest =
			bytes <= store->max_bytes ? longest_unused(store, IDLE_NS) : NULL;

		if (!oldest || !evict(store, oldest))
			return false;
	}
	return true;
}

static void expire(struct table_store *store)
{
	struct stored_table *oldest;

	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash */
	while (HASH_COUNT(store->tables) > TABLES_WITHOUT_EXPIRY &&
	       (oldest = longest_unused(store, EXPIRE_NS)) && evict(store, oldest))
		continue;
}

/* Copies the table into a new map, of which only the first page stays mapped. */
static bool load(struct stored_table *table, struct unwind_table built)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_INNER_MAP | BPF_F_MMAPABLE);
	size_t page = getpagesize();
	char *words;

	table->fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "unwind_table", sizeof(uint32_t),
				   sizeof(*built.words), built.count, &options);
	words = mmap(NULL, table->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, table->fd, 0);
	if (words == MAP_FAILED) {
		close(table->fd);
		return false;
	}
	table->head = memcpy(words, built.words, built.count * sizeof(*built.words));
	if (table->bytes > page)
		munmap(words + page, table->bytes - page);
	return true;
}

static void remember_refusal(struct table_store *store, const struct kw_file *file, size_t bytes)
{
	if (HASH_COUNT(store->refused) == KW_UNWIND_FILES)
		hash_free(store->refused, free);
	hash_get(store->refused, file, file, sizeof(*file))->bytes = bytes;
}

static void *publish(void *argument)
{
	const struct stored_file *file = argument;

	bpf_map_update_elem(file->tables_fd, &file->file, &file->table->fd, BPF_ANY);
	return NULL;
}

/* The map update takes effect at once, but then waits for an RCU grace period: hence a thread. */
static void add_file(struct table_store *store, const struct kw_file *file,
		     struct stored_table *table)
{
	struct stored_file *stored = hash_get(store->files, file, file, sizeof(*file));

	stored->table = table;
	stored->tables_fd = bpf_map__fd(store->probes->skel->maps.unwind_tables);
	stored->is_publishing = !pthread_create(&stored->publisher, NULL, publish, stored);
	if (!stored->is_publishing)
		publish(stored);
}

bool table_store_lacks(struct table_store *store, const struct kw_file *file, const char *build_id)
{
	const struct refused_file *refused = hash_find(store->refused, file, sizeof(*file));
	struct stored_table *shared;

	if (hash_find(store->files, file, sizeof(*file)))
		return false;
	expire(store);
	if (!make_room(store, refused ? refused->bytes : 0)) {
		store->refusals++;
		return false;
	}
	shared = *build_id ? hash_find_str(store->tables, build_id) : NULL;
	if (shared)
		add_file(store, file, shared);
	return !shared;
}

void table_store_add(struct table_store *store, const struct kw_file *file, const char *build_id,
		     struct unwind_table built)
{
	struct stored_table *table;

	if (!table_store_lacks(store, file, build_id))
		return;
	table = mem_new(struct stored_table, .used_ns = clock_ns(CLOCK_MONOTONIC),
			.bytes =
				roundup(built.count * sizeof(*built.words), (size_t)getpagesize()));
	if (!make_room(store, table->bytes) || !load(table, built)) {
		remember_refusal(store, file, table->bytes);
		store->refusals++;
		free(table);
		return;
	}
	snprintf(table->build_id, sizeof(table->build_id), "%s", build_id);
	store->bytes += table->bytes;
	HASH_ADD_STR(store->tables, build_id, table);
	add_file(store, file, table);
}

void table_store_release(struct table_store *store)
{
	table_store_join(store);
	hash_free(store->refused, free);
	hash_free(store->files, free);
	hash_free(store->tables, table_free);
}
