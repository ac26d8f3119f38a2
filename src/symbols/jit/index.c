#include "symbols/jit/index.h"

#include "util/budget.h"
#include "util/cleanup.h"
#include "util/hash.h"

#include <stdatomic.h>

#define PAGE_SHIFT 12
#define ALIVE UINT64_MAX
#define MEMORY_SHARES 4
#define MAX_BYTES (1 << 30)

/* How far back in a page to look for the same function, when a map is written anew. */
#define MAX_REVIVAL_STEPS 256

/* A site is an address, or these flags with the index of a function and an offset in it. */
#define SITE_IN_FUNCTION (1ULL << 63)
#define SITE_AFTER (1ULL << 62) /* the function was dead */
#define SITE_OFFSET_BITS 26
#define MAX_FUNCTION_BYTES (1ULL << SITE_OFFSET_BITS)

struct function {
	uint64_t start;
	uint32_t size;
	uint32_t name_at;
	uint64_t born_ns;
	uint64_t died_ns;
};

struct list {
	uint32_t *at;
	size_t count;
};

/* The indexes of the functions that have a byte in one page. */
struct page {
	UT_hash_handle hh;
	uint64_t number;
	struct list all;   /* in order */
	struct list alive; /* and some that have died since the page last gained one */
};

struct jit_index {
	pthread_mutex_t lock;
	struct function *functions;
	size_t count;
	size_t published;
	char *text;
	size_t text_size;
	struct page *pages;
	size_t bytes;
};

static atomic_size_t all_bytes;

struct jit_index *jit_index_new(void)
{
	return mem_new(struct jit_index, .lock = PTHREAD_MUTEX_INITIALIZER);
}

static void page_free(struct page *page)
{
	free(page->all.at);
	free(page->alive.at);
	free(page);
}

void jit_index_clear(struct jit_index *index)
{
	guard(&index->lock);
	all_bytes -= index->bytes;
	hash_free(index->pages, page_free);
	free(index->functions);
	free(index->text);
	index->functions = NULL;
	index->text = NULL;
	index->count = index->published = index->text_size = index->bytes = 0;
}

void jit_index_free(struct jit_index *index)
{
	jit_index_clear(index);
	free(index);
}

static void charge(struct jit_index *index, size_t bytes)
{
	index->bytes += bytes;
	all_bytes += bytes;
}

static const struct page *page_at(const struct jit_index *index, uint64_t address)
{
	static const struct page empty;
	uint64_t number = address >> PAGE_SHIFT;

	return hash_find(index->pages, &number, sizeof(number)) ?: &empty;
}

static bool covers(const struct function *function, uint64_t address)
{
	return address - function->start < function->size;
}

/* The same function, if it was alive until this one's birth. */
static struct function *find_same(const struct jit_index *index, const struct jit_function *new)
{
	const struct list *all = &page_at(index, new->start)->all;

	for (size_t back = 1; back <= MIN(all->count, MAX_REVIVAL_STEPS); back++) {
		struct function *old = &index->functions[all->at[all->count - back]];
		const char *name = index->text + old->name_at;

		if (old->start == new->start && old->size == new->size &&
		    (old->died_ns == ALIVE ||
		     (old->died_ns == new->born_ns && old->born_ns < new->born_ns)) &&
		    strncmp(name, new->name, new->name_length) == 0 && !name[new->name_length])
			return old;
	}
	return NULL;
}

static struct function *append(struct jit_index *index, const struct jit_function *new)
{
	size_t name_at = index->text_size;

	index->text_size += new->name_length + 1;
	index->text = mem_grow(index->text, index->text_size, 1);
	*(char *)mempcpy(index->text + name_at, new->name, new->name_length) = '\0';
	*array_push(index->functions, index->count) =
		(struct function){ new->start, new->size, name_at, new->born_ns, ALIVE };
	charge(index, sizeof(struct function) + new->name_length + 1);
	return &index->functions[index->count - 1];
}

static void end_overlapped(struct jit_index *index, struct list *alive, const struct function *by,
			   uint64_t time_ns)
{
	size_t kept = 0;

	array_for_each(each, alive->at, alive->count) {
		struct function *old = &index->functions[*each];

		if (old == by || old->died_ns != ALIVE)
			continue;
		if (covers(old, by->start) || covers(by, old->start))
			old->died_ns = time_ns;
		else
			alive->at[kept++] = *each;
	}
	alive->count = kept;
}

static bool add(struct jit_index *index, const struct jit_function *new)
{
	struct function *same, *function;
	uint64_t last = new->start + new->size - 1;

	if (!new->size || new->size > MAX_FUNCTION_BYTES || last < new->start || last >= SITE_AFTER)
		return true;
	same = find_same(index, new);
	function = same ?: append(index, new);
	function->died_ns = ALIVE;
	for (uint64_t number = new->start >> PAGE_SHIFT; number <= last >> PAGE_SHIFT; number++) {
		struct page *page = hash_get(index->pages, number, &number, sizeof(number));

		end_overlapped(index, &page->alive, function, new->born_ns);
		*array_push(page->alive.at, page->alive.count) = function - index->functions;
		if (same)
			continue;
		charge(index, 2 * sizeof(uint32_t) + (page->all.count ? 0 : 2 * sizeof(*page)));
		*array_push(page->all.at, page->all.count) = function - index->functions;
	}
	return index->bytes < MAX_BYTES && all_bytes / MEMORY_SHARES < budget_share();
}

bool jit_index_add(struct jit_index *index, const struct jit_function *function)
{
	guard(&index->lock);
	return add(index, function);
}

static struct function *alive_at(const struct jit_index *index, uint64_t address)
{
	const struct list *alive = &page_at(index, address)->alive;

	array_for_each(each, alive->at, alive->count) {
		struct function *function = &index->functions[*each];

		if (covers(function, address) && function->died_ns == ALIVE)
			return function;
	}
	return NULL;
}

bool jit_index_move(struct jit_index *index, uint64_t from, struct jit_function function)
{
	autofree char *name = NULL;
	struct function *old;

	guard(&index->lock);
	old = alive_at(index, from);
	if (!old)
		return true;
	old->died_ns = function.born_ns;
	function.name = name = mem_strdup(index->text + old->name_at);
	function.name_length = strlen(name);
	return add(index, &function);
}

void jit_index_end_all(struct jit_index *index, uint64_t time_ns)
{
	guard(&index->lock);
	array_for_each(function, index->functions, index->count)
		function->died_ns = MIN(function->died_ns, time_ns);
}

void jit_index_publish(struct jit_index *index)
{
	guard(&index->lock);
	index->published = index->count;
}

static bool was_born(const struct jit_index *index, const struct function *function,
		     uint64_t time_ns)
{
	return (size_t)(function - index->functions) < index->published &&
	       function->born_ns <= time_ns;
}

static uint64_t site_in(const struct jit_index *index, const struct function *function,
			uint64_t address, uint64_t time_ns)
{
	return SITE_IN_FUNCTION | (function->died_ns <= time_ns ? SITE_AFTER : 0) |
	       (uint64_t)(function - index->functions) << SITE_OFFSET_BITS |
	       (address - function->start);
}

uint64_t jit_index_site(struct jit_index *index, uint64_t address, uint64_t time_ns)
{
	const struct function *function;
	const struct list *all;

	guard(&index->lock);
	function = alive_at(index, address);
	if (function && was_born(index, function, time_ns))
		return site_in(index, function, address, time_ns);
	all = &page_at(index, address)->all;
	for (size_t i = all->count; i--;) {
		function = &index->functions[all->at[i]];
		if (covers(function, address) && was_born(index, function, time_ns))
			return site_in(index, function, address, time_ns);
	}
	return address % SITE_AFTER;
}

/* Of the earliest functions at the address from index `first` on, the one that was added last. */
static const struct function *next_at(const struct jit_index *index, uint64_t address, size_t first)
{
	const struct list *all = &page_at(index, address)->all;
	const struct function *next = NULL;

	array_for_each(each, all->at, all->count) {
		const struct function *function = &index->functions[*each];

		if (*each >= first && covers(function, address) &&
		    (!next || function->born_ns <= next->born_ns))
			next = function;
	}
	return next;
}

char *jit_index_name(struct jit_index *index, uint64_t site, uint64_t *address)
{
	size_t number = site % SITE_AFTER >> SITE_OFFSET_BITS;
	const struct function *function;

	guard(&index->lock);
	*address = site;
	if (site & SITE_IN_FUNCTION && number < index->count) {
		function = &index->functions[number];
		*address = function->start + site % MAX_FUNCTION_BYTES;
		function = site & SITE_AFTER ? next_at(index, *address, number + 1) : function;
	} else {
		function = next_at(index, site, 0);
	}
	return function ? mem_strdup(index->text + function->name_at) : NULL;
}
