#include "why/place.h"

#include "why/thresholds.h"

/* One frame of one activity's stack, and then the sum of those of a function. */
struct function {
	const struct frame *frame;
	const struct activity *activity;
	struct path path;
	uint64_t self_ns;
	uint64_t total_ns;
};

static int by_function_then_activity(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return frame_compare_functions(a->frame, b->frame) ?: COMPARE(a->activity, b->activity) ?: COMPARE(b->path.depth, a->path.depth);
}

/* Only frames that have the same owner as a stack's place can stand for it. To be freed. */
static struct function *list_frames(const struct frames *frames, const struct activities *list,
				    size_t *count)
{
	struct function *all = NULL;

	for_each_activity(activity, list)
	{
		for (struct path path = activity->place; path.depth; path.at++, path.depth--) {
			if (path_owner(frames, path) == path_owner(frames, activity->place))
				*array_push(all, *count) = (struct function){
					frames->profile->frames[*path.at], activity, path,
					path.at == activity->place.at ? activity->ns : 0,
					activity->ns
				};
		}
	}
	mem_sort(all, *count, sizeof(*all), by_function_then_activity);
	return all;
}

/* Sums the entries of the first one's function, and returns how many those are. */
static size_t sum_function(const struct function *all, size_t count, struct function *sum)
{
	size_t used = 1;

	for (*sum = *all; used < count && !frame_compare_functions(all->frame, all[used].frame);
	     used++) {
		const struct function *next = &all[used];

		if (next->activity == all[used - 1].activity)
			continue;
		sum->self_ns += next->self_ns;
		sum->total_ns += next->total_ns;
		if (next->activity->ns > sum->activity->ns)
			*sum = (struct function){ next->frame, next->activity, next->path,
						  sum->self_ns, sum->total_ns };
	}
	return used;
}

/* A function that is hot itself wins. Failing that, the innermost one that is with its callees. */
static bool is_better(const struct function *a, const struct function *b, uint64_t whole_ns)
{
	bool a_covers = REACHES(a->total_ns, PLACE_MIN, whole_ns);
	bool b_covers = REACHES(b->total_ns, PLACE_MIN, whole_ns);

	if (REACHES(MAX(a->self_ns, b->self_ns), PLACE_MIN, whole_ns) || (!a_covers && !b_covers))
		return a->self_ns > b->self_ns;
	if (a_covers != b_covers)
		return a_covers;
	return a->total_ns == b->total_ns ? a->path.depth > b->path.depth
					  : a->total_ns < b->total_ns;
}

static void find_callers(const struct frames *frames, struct path path, struct cause *cause)
{
	const struct frame *callee = cause->place;
	size_t count = 0;

	for (size_t i = 1; i < path.depth && count < MAX_CALLERS; i++) {
		const struct frame *frame = frames->profile->frames[path.at[i]];

		if (frames_traits(frames, path.at[i]).owner == path_owner(frames, path) &&
		    frame_compare_functions(frame, callee))
			callee = cause->callers[count++] = frame;
	}
}

static int by_stack(const void *left, const void *right)
{
	return COMPARE(((const struct weighted_stack *)left)->stack,
		       ((const struct weighted_stack *)right)->stack);
}

static void keep_if_heavy(struct weighted_stack heaviest[MAX_STACKS], struct weighted_stack next)
{
	for (size_t i = 0; i < MAX_STACKS; i++) {
		struct weighted_stack displaced = heaviest[i];

		if (next.ns > displaced.ns) {
			heaviest[i] = next;
			next = displaced;
		}
	}
}

static void find_stacks(const struct activities *list, struct cause *cause)
{
	autofree struct weighted_stack *all = NULL;
	size_t count = 0;

	for_each_activity(activity, list)
	{
		if (activity->stack)
			*array_push(all, count) =
				(struct weighted_stack){ activity->stack, activity->ns };
	}
	mem_sort(all, count, sizeof(*all), by_stack);
	for (size_t i = 0; i < count; i++) {
		if (i + 1 < count && all[i + 1].stack == all[i].stack)
			all[i + 1].ns += all[i].ns;
		else
			keep_if_heavy(cause->stacks, all[i]);
	}
}

void place_find(const struct analysis *analysis, const struct activities *list, struct cause *cause)
{
	size_t count = 0;
	autofree struct function *all = list_frames(&analysis->frames, list, &count);
	struct function best = { 0 }, function;
	uint64_t whole_ns = 0;

	for_each_activity(activity, list) whole_ns += activity->stack ? activity->ns : 0;
	for (size_t i = 0; i < count;) {
		i += sum_function(all + i, count - i, &function);
		if (!best.frame || is_better(&function, &best, whole_ns))
			best = function;
	}
	cause->place = best.frame;
	cause->place_ns =
		(uint64_t)((double)best.total_ns / (double)MAX(whole_ns, 1) * (double)cause->ns);
	find_callers(&analysis->frames, best.path, cause);
	find_stacks(list, cause);
}
