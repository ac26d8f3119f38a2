#include "view/page/row_table.h"

#include "model/task.h"
#include "util/text.h"
#include "util/units.h"
#include "view/page/document.h"

#define MAX_FIELD_BYTES 200
#define MIN_COALESCE 1024

/* The table and whether it is of the target, and then each field with its NUL. */
#define GROUP_BYTES 2
#define MAX_KEY_BYTES (GROUP_BYTES + KEY_FIELDS * (MAX_FIELD_BYTES + 1))

struct row_key {
	UT_hash_handle hh;
	size_t refcount;
	uint64_t order; /* so that no output depends on addresses */
	size_t index;
	int pid;
	char bytes[];
};

static struct row_key *key_get(struct row_table *table, const struct row_name *name)
{
	char bytes[MAX_KEY_BYTES], *end = bytes;
	struct row_key *key;

	*end++ = (char)name->table;
	*end++ = (char)name->is_target;
	for (size_t i = 0; i < KEY_FIELDS; i++) {
		const char *field = name->fields[i] ?: "";

		end = mempcpy(end, field, text_prefix(field, MAX_FIELD_BYTES));
		*end++ = '\0';
	}
	key = hash_get(table->keys, bytes, bytes, end - bytes);
	key->pid = !key->refcount || key->pid == name->pid ? name->pid : NO_ID;
	if (!key->refcount++)
		key->order = table->nr_added++;
	return key;
}

static void key_put(struct row_table *table, struct row_key *key)
{
	if (--key->refcount)
		return;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow uthash */
	hash_delete(table->keys, key, free);
}

static int by_key(const void *left, const void *right)
{
	return COMPARE(((const struct row_cell *)left)->key->order,
		       ((const struct row_cell *)right)->key->order);
}

static void add_values(struct row_values *into, const struct row_values *from)
{
	into->running_ns += from->running_ns;
	into->waiting_ns += from->waiting_ns;
	into->asleep_ns += from->asleep_ns;
	into->count += from->count;
	into->max_ns = MAX(into->max_ns, from->max_ns);
}

static void coalesce(struct row_cells *list)
{
	size_t kept = 0;

	mem_sort(list->at, list->count, sizeof(*list->at), by_key);
	array_for_each(cell, list->at, list->count) {
		if (kept && list->at[kept - 1].key == cell->key) {
			add_values(&list->at[kept - 1].values, &cell->values);
			cell->key->refcount--;
		} else {
			list->at[kept++] = *cell;
		}
	}
	list->nr_coalesced = list->count = kept;
}

void cells_add(struct row_table *table, struct row_cells *list, const struct row_name *name,
	       struct row_values values)
{
	if (list->count > 2 * list->nr_coalesced + MIN_COALESCE)
		coalesce(list);
	*array_push(list->at, list->count) = (struct row_cell){ key_get(table, name), values };
}

void cells_move(struct row_cells *into, struct row_cells *from)
{
	array_for_each(cell, from->at, from->count)
		*array_push(into->at, into->count) = *cell;
	free(from->at);
	*from = (struct row_cells){ 0 };
}

static int compare_groups(const struct row_cell *a, const struct row_cell *b)
{
	return memcmp(a->key->bytes, b->key->bytes, GROUP_BYTES);
}

static int by_group_then_size(const void *left, const void *right)
{
	const struct row_values *a = &((const struct row_cell *)left)->values;
	const struct row_values *b = &((const struct row_cell *)right)->values;
	int order = compare_groups(left, right);

	order = order ?: COMPARE(b->running_ns + b->waiting_ns, a->running_ns + a->waiting_ns);
	return order ?: COMPARE(b->asleep_ns, a->asleep_ns) ?: by_key(left, right);
}

void cells_cut(struct row_table *table, struct row_cells *list, size_t max_rows)
{
	size_t rank = 0;

	coalesce(list);
	mem_sort(list->at, list->count, sizeof(*list->at), by_group_then_size);
	array_for_each(cell, list->at, list->count) {
		struct row_key *key = cell->key;

		rank = cell > list->at && !compare_groups(cell - 1, cell) ? rank + 1 : 0;
		if (rank < max_rows || key->bytes[0] == TABLE_WAITS)
			continue;
		cell->key = key_get(
			table, &(struct row_name){ key->bytes[0], key->bytes[1], .pid = NO_ID });
		key_put(table, key);
	}
	coalesce(list);
	if (list->count)
		list->at = mem_shrink(list->at, list->count, sizeof(*list->at));
}

void cells_release(struct row_table *table, struct row_cells *list)
{
	array_for_each(cell, list->at, list->count)
		key_put(table, cell->key);
	free(list->at);
}

void row_table_write(FILE *out, struct row_table *table)
{
	size_t index = 0;

	fputc('[', out);
	hash_for_each(key, table->keys) {
		const char *field = key->bytes + GROUP_BYTES;

		fprintf(out, "%s[%d,%d,%d", index ? "," : "", key->bytes[0], key->bytes[1],
			key->pid);
		for (size_t i = 0; i < KEY_FIELDS; i++, field += strlen(field) + 1) {
			fputc(',', out);
			document_write_text(out, field);
		}
		fputc(']', out);
		key->index = index++;
	}
	fputc(']', out);
}

static void write_time(FILE *out, uint64_t ns)
{
	document_write_vlq(out, (ns + NS_PER_US / 2) / NS_PER_US);
}

void cells_write(FILE *out, const struct row_cells *list)
{
	fputc('"', out);
	array_for_each(cell, list->at, list->count) {
		document_write_vlq(out, cell->key->index);
		write_time(out, cell->values.running_ns);
		write_time(out, cell->values.waiting_ns);
		write_time(out, cell->values.asleep_ns);
		document_write_vlq(out, cell->values.count);
		write_time(out, cell->values.max_ns);
	}
	fputc('"', out);
}
