#include "view/page/processes.h"

#include "data/tasks/tasks.h"
#include "util/text.h"
#include "json/put.h"

#define MAX_BARS 1000
#define MAX_NAME_BYTES 200

struct bar {
	UT_hash_handle hh;
	const struct row *namer;
	uint64_t start_ns;
	uint64_t leader_ns; /* the lifetimes of the leader's rows, of which each exec adds one */
	uint64_t end_ns;
	struct row_values values;
	char key[];
};

static void add_thread(struct bar **bars, const struct snapshot *snapshot, const struct row *row)
{
	const struct task_id *id = &row->task.id;
	struct short_text key = bucket_process_key(id);
	struct bar *bar = hash_get_str(*bars, key, key.text);

	if (!bar->namer || task_compare_as_namer(id, &bar->namer->task.id) > 0)
		bar->namer = row;
	bar->start_ns = MAX(id->process_start_ns, snapshot->start_ns);
	bar->leader_ns += id->tid == id->pid ? row->wall.lifetime_ns : 0;
	bar->end_ns = MAX(bar->end_ns, MAX(id->start_ns, bar->start_ns) + row->wall.lifetime_ns);
	bar->end_ns = MIN(MAX(bar->end_ns, bar->start_ns + bar->leader_ns), snapshot->end_ns);
	bar->values.running_ns += row->cpu_ns;
	bar->values.waiting_ns += bucket_wait_ns(snapshot, row);
	bar->values.asleep_ns += row->wall.asleep_ns;
}

static uint64_t size_of(const struct bar *bar)
{
	return bar->values.running_ns + bar->values.waiting_ns + bar->values.asleep_ns;
}

static int earliest_first(const void *left, const void *right)
{
	const struct bar *a = *(struct bar *const *)left, *b = *(struct bar *const *)right;

	return COMPARE(a->start_ns, b->start_ns) ?: strcmp(a->key, b->key);
}

static int longest_first(const void *left, const void *right)
{
	return COMPARE(size_of(*(struct bar *const *)right), size_of(*(struct bar *const *)left))
		       ?: earliest_first(left, right);
}

static void put_cut(struct json_object *object, const char *key, const char *text)
{
	autofree char *cut =
		text ? mem_format("%.*s", text_prefix(text, MAX_NAME_BYTES), text) : NULL;

	json_put_text(object, key, cut);
}

static void put_bar(struct json_object *object, const struct bar *bar,
		    const struct snapshot *snapshot)
{
	const struct row *row = bar->namer;

	json_put_text(object, "key", bar->key);
	put_cut(object, "name", row->long_name ?: row->name ?: ROW_UNKNOWN);
	put_cut(object, "cmdline", row->task.cmdline);
	json_put_id(object, "pid", row->task.id.pid);
	json_put_number(object, "start", bar->start_ns - snapshot->start_ns);
	json_put_number(object, "running", bar->values.running_ns);
	json_put_number(object, "waiting", bar->values.waiting_ns);
	if (!snapshot->measured.sleeps)
		return;
	json_put_number(object, "end", MAX(bar->end_ns, bar->start_ns) - snapshot->start_ns);
	json_put_number(object, "asleep", bar->values.asleep_ns);
}

void processes_put(struct json_object *object, const struct bucket_store *store,
		   const struct snapshot *snapshot)
{
	struct json_object *list = json_new_array();
	autofree struct bar **sorted = NULL;
	struct bar *bars = NULL;
	size_t count = 0;

	for_each_row(row, snapshot_tasks(snapshot)) {
		if (task_has_id(&row->task) && bucket_store_is_target(store, &row->task))
			add_thread(&bars, snapshot, row);
	}
	hash_for_each(bar, bars)
		*array_push(sorted, count) = bar;
	json_put_number(object, "nr_bars", count);
	mem_sort(sorted, count, sizeof(struct bar *), longest_first);
	count = MIN(count, (size_t)MAX_BARS);
	mem_sort(sorted, count, sizeof(struct bar *), earliest_first);
	pointers_for_each(bar, sorted, count)
		put_bar(json_add_object(list), bar, snapshot);
	json_put(object, "bars", list);
	hash_free(bars, free);
}
