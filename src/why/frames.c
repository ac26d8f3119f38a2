#include "why/frames.h"

#include "data/profile/short_name.h"
#include "data/profile/states.h"
#include "util/hash.h"
#include "util/text.h"

#include <ctype.h>

#define GLOBS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Words in the names of functions, whatever the language. Each is between spaces. */
static const struct {
	enum hint hint;
	const char *words;
} vocabulary[] = {
	{ HINT_LOCK, " lock mutex rwlock rdlock wrlock " },
	{ HINT_ACQUIRE, " acquire " },
	{ HINT_SELECT, " select " },
	{ HINT_JOIN, " join " },
	{ HINT_SLEEP, " sleep " },
	{ HINT_TRANSFER, " read readinto recv send sendall write " },
	{ HINT_ANSWER,
	  " response getresponse reply result connect getaddrinfo perform query communicate " },
	{ HINT_WORK, " accept request serve loop worker idle park task job " },
};

static const char *file_of(const struct frame *frame)
{
	return basename(frame->object);
}

static bool is_system_code(const struct frame *frame)
{
	return *frame->object == '[' ||
	       text_matches_any(file_of(frame),
				GLOBS("libc.*", "libc-*", "libm.*", "libpthread*", "ld-*",
				      "libstdc++*", "libc++*", "libgcc*", "libpython*", "python",
				      "python[23]*", "java", "libjvm.*", "libjava.*", "libjli.*",
				      "libnio.*", "libnet.*")) ||
	       text_matches_any(frame->name, GLOBS("__*", "_start", "pthread_*", "*@plt"));
}

/* A C compiler names a copy or a part of log() as if it were in Go's package log. */
static bool is_clone(const char *suffix)
{
	return text_matches_any(suffix, GLOBS(".cold*", ".isra.*", ".part.*", ".constprop.*",
					      ".lto_priv.*", ".llvm.*"));
}

/* The standard libraries that are linked into programs: those of C++, Rust and Go. */
static bool is_standard_name(const char *name)
{
	static const char packages[] =
		" archive bufio bytes cmp compress container context crypto database debug embed"
		" encoding errors expvar flag fmt go hash html image index internal io iter log maps"
		" math mime net os path plugin reflect regexp runtime simd slices sort strconv"
		" strings sync syscall testing text time unicode unique uuid vendor weak ";
	size_t length = strcspn(name, "./");
	autofree char *package = mem_format(" %.*s ", (int)length, name);

	return (name[length] && strstr(packages, package) && !is_clone(name + length)) ||
	       text_matches_any(name + (*name == '<'), GLOBS("std::*", "core::*", "alloc::*"));
}

static enum ownership owner_in_runtime(const struct frame *frame)
{
	if (text_matches_any(frame->object, GLOBS("*/site-packages/*", "*/dist-packages/*")))
		return OWNER_LIBRARY;
	/* An installed program's script only calls into its package. */
	if (strstr(frame->object, "/bin/") && !strcmp(frame->name, "<module>") &&
	    !text_ends_with(frame->object, ".py"))
		return OWNER_LANGUAGE;
	if (frame_is_in_script(frame))
		return text_matches_any(frame->object, GLOBS("*/lib*/python3*", "<frozen *"))
			       ? OWNER_LANGUAGE
			       : OWNER_USER;
	if (strstr(frame->object, "stubs"))
		return OWNER_SYSTEM;
	return text_matches_any(frame->name,
				GLOBS("java.*", "javax.*", "jdk.*", "sun.*", "com.sun.*"))
		       ? OWNER_LANGUAGE
		       : OWNER_USER;
}

static enum ownership owner_of(const struct frame *frame)
{
	if (frame->kind == FRAME_KERNEL || !frame->object || !strcmp(frame->name, ROW_UNKNOWN))
		return OWNER_NONE;
	if (frame->runtime)
		return owner_in_runtime(frame);
	if (text_starts_with(frame->object, FRAME_JIT_OBJECT))
		return frame_is_unresolved(frame) ? OWNER_UNNAMED : OWNER_USER;
	if (is_system_code(frame))
		return OWNER_SYSTEM;
	if (frame_is_unresolved(frame))
		return OWNER_UNNAMED;
	if (is_standard_name(frame->name))
		return OWNER_LANGUAGE;
	return text_matches_any(frame->object, GLOBS("/usr/lib*.so*", "/lib*.so*", "*-packages/*"))
		       ? OWNER_LIBRARY
		       : OWNER_USER;
}

/* The words of the function's own name, without its scopes, as " lock acquire ". To be freed. */
static char *words_of(const char *name)
{
	autofree char *plain = short_name(name, 0);
	const char *last = plain;
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (const char *at = plain; *at; at++)
		last = (*at == '.' || *at == ':') && at[1] ? at + 1 : last;
	fputc(' ', out);
	for (const unsigned char *at = (const unsigned char *)last; *at; at++) {
		if (isupper(*at) && islower(at[1]))
			fputc(' ', out);
		fputc(isalpha(*at) ? tolower(*at) : ' ', out);
	}
	fputc(' ', out);
	return text_end(&builder);
}

static unsigned int hints_in_words(const char *name)
{
	autofree char *words = words_of(name);
	unsigned int hints = 0;

	if (strstr(words, " unlock ") && strcasestr(name, "mutex"))
		return HINT_MUTEX_UNLOCK;
	for (const char *at = words; at[1]; at = strchr(at + 1, ' ')) {
		size_t length = strcspn(at + 1, " ") + 2;

		array_for_each(entry, vocabulary, ARRAY_SIZE(vocabulary))
			hints |= memmem(entry->words, strlen(entry->words), at, length)
					 ? entry->hint
					 : 0;
	}
	return hints;
}

static unsigned int hints_of_kernel(const char *name)
{
	if (strstr(name, "local_bh_enable"))
		return HINT_OWN_SOFTIRQ;
	if (strstr(name, "_page_fault") || strstr(name, "handle_mm_fault"))
		return HINT_FAULT;
	return text_matches_any(name, GLOBS("*try_to_free_*pages*", "shrink_node*", "compact_zone*",
					    "*mem_cgroup_handle_over_high*"))
		       ? HINT_RECLAIM
		       : 0;
}

static unsigned int hints_of(const struct frame *frame)
{
	unsigned int hints;

	if (frame->kind == FRAME_KERNEL)
		return hints_of_kernel(frame->name);
	if (!frame->object)
		return 0;
	hints = frame_is_unresolved(frame) ? 0 : hints_in_words(frame->name);
	if (strstr(frame->name, "pthread_cond_timedwait"))
		hints |= HINT_TIMED_CONDITION;
	if (!text_compare(frame->runtime, "python") ||
	    text_matches_any(file_of(frame), GLOBS("python*", "libpython*")))
		hints |= HINT_PYTHON;
	return hints;
}

static uint64_t hash_of(const struct frame *frame)
{
	uint64_t hash = hash_with_text(hash_with_text(frame->kind, frame->name), frame->object);

	return hash_with_text(hash, frame->runtime);
}

static struct frame_traits traits_of(const struct frame *frame, struct traits_cache *cache)
{
	uint64_t hash = cache ? hash_of(frame) : 0;
	struct cached_traits *entry = cache ? &cache->at[(hash >> 32) % ARRAY_SIZE(cache->at)]
					    : &(struct cached_traits){ 0 };

	if (!entry->traits.is_known || entry->hash != hash)
		*entry = (struct cached_traits){ hash, { true, owner_of(frame), hints_of(frame) } };
	return entry->traits;
}

struct frame_traits frames_traits(const struct frames *frames, uint32_t index)
{
	if (!frames->traits[index].is_known)
		frames->traits[index] = traits_of(frames->profile->frames[index], frames->cache);
	return frames->traits[index];
}

struct path path_of_waker(const struct frames *frames, const struct stack *stack)
{
	for (size_t i = 0; stack && stack->state == STATE_ASLEEP && i < stack->depth; i++) {
		if (frame_is_woken_by(stack_frame(frames->profile, stack, i)))
			return (struct path){ stack->frames, i + 1 };
	}
	return (struct path){ 0 };
}

struct path path_of_task(const struct frames *frames, const struct stack *stack)
{
	size_t first = path_of_waker(frames, stack).depth;

	return stack ? (struct path){ stack->frames + first, stack->depth - first }
		     : (struct path){ 0 };
}

struct path path_from_place(const struct frames *frames, struct path path)
{
	struct path best = { 0 };

	for (; path.depth; path.at++, path.depth--) {
		if (path_owner(frames, path) > path_owner(frames, best))
			best = path;
	}
	return best;
}

enum ownership path_owner(const struct frames *frames, struct path path)
{
	return path.depth ? frames_traits(frames, *path.at).owner : OWNER_NONE;
}

unsigned int path_hints(const struct frames *frames, struct path path)
{
	unsigned int hints = 0;

	for (size_t i = 0; i < path.depth; i++)
		hints |= frames_traits(frames, path.at[i]).hints;
	return hints;
}

int frame_compare_functions(const struct frame *a, const struct frame *b)
{
	if (!a || !b)
		return COMPARE(a != NULL, b != NULL);
	return text_compare(a->object, b->object)
		       ?: text_compare(frame_is_unresolved(a) ? NULL : a->name,
				       frame_is_unresolved(b) ? NULL : b->name);
}
