#include "data/profile/short_name.h"

#include "util/mem.h"
#include "util/text.h"

#include <ctype.h>

#define ELLIPSIS "..."
#define ELLIPSIS_WIDTH ((int)strlen(ELLIPSIS))
#define OPERATOR "operator"
#define AS_TRAIT " as "

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte & 0x80;
}

/* The length of the next token. The angle brackets in operator<< or in -> are not brackets. */
static size_t token_length(const char *at)
{
	static const char *const signs[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=",
					     ">=",  "->",  "()",  "< ",	 "<",  ">" };
	size_t length = 0;

	while (is_word_byte(at[length]))
		length++;
	for (size_t i = 0; text_is(OPERATOR, at, length) && i < ARRAY_SIZE(signs); i++) {
		if (text_starts_with(at + length, signs[i]))
			return length + strlen(signs[i]);
	}
	return length ?: text_starts_with(at, "->") ? strlen("->") : 1;
}

/*
 * Given an opening bracket, returns the one that closes it, or the first `stop` directly inside.
 * Returns the end of the text if there is neither.
 */
static const char *group_end(const char *at, const char *stop)
{
	size_t angles = 0, parentheses = 0;

	for (; *at; at += token_length(at)) {
		if (*at == '(' || *at == ')')
			parentheses += *at == '(' ? 1 : -1;
		else if (!parentheses && (*at == '<' || *at == '>'))
			angles += *at == '<' ? 1 : -1;
		if (!angles && !parentheses)
			break;
		if (stop && angles == 1 && !parentheses && text_starts_with(at, stop))
			break;
	}
	return at;
}

/* Only a bracket that follows a name has arguments, unlike those of Foo.<init> or of pkg.(*T). */
static bool opens_arguments(const char *name, const char *at)
{
	if (at == name || (*at != '<' && *at != '('))
		return false;
	if (is_word_byte(at[-1]) || strchr("])>=*+-/", at[-1]))
		return true;
	if (*at != '<' || at - name < 2)
		return false;
	/* The template arguments of operator<, and Rust's f::<T>. */
	return (at[-1] == ' ' && at[-2] == '<') ||
	       (at[-1] == ':' && at[-2] == ':' && !text_starts_with(at, "<impl "));
}

/* Copies up to `end`, and empties each argument list that is inside `levels` others. */
static void copy_collapsed(FILE *out, const char *name, const char *end, int levels)
{
	for (const char *at = name; at < end;) {
		const char *close = opens_arguments(name, at) ? group_end(at, NULL) : at;
		size_t length = close > at ? 1 : token_length(at);

		fwrite(at, 1, length, out);
		if (close > at && levels)
			copy_collapsed(out, at + 1, MIN(close, end), levels - 1);
		at = close > at ? close : at + length;
	}
}

char *short_name(const char *name, int levels)
{
	const char *type_end = *name == '<' && !levels ? group_end(name, NULL) : "";
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	/* Rust's <T>::f and <T as Trait>::f */
	if (text_starts_with(type_end, ">::")) {
		copy_collapsed(out, name + 1, group_end(name, AS_TRAIT), levels);
		name = type_end + 1;
	}
	copy_collapsed(out, name, name + strlen(name), levels);
	return text_end(&builder);
}

/* Python's frames and those of a JIT have their source file after the name. NULL if not. */
static char *find_file(char *name)
{
	static const char *const starts[] = { " (", " /", " file:", " node:" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		char *file = strstr(name, starts[i]);

		if (file && !strstr(file, "::"))
			return file;
	}
	return NULL;
}

static void shorten_file(char *name, int columns)
{
	char *file = find_file(name);
	const char *slash = file && file[1] != '(' ? strrchr(file, '/') : NULL;

	if (slash)
		memmove(file + 1, slash + 1, strlen(slash));
	if (file && text_width(name) > columns)
		*file = '\0';
}

/* Returns the longest end that starts after a separator and fits, or else the shortest. */
static const char *inner_scopes(const char *name, int columns)
{
	const char *inner = name;
	int width = text_width(name);

	for (const char *at = name; *at && width > columns; at++) {
		if (strchr(":./", *at) && at[1] && !strchr(":./", at[1])) {
			autofree char *scope = mem_check(strndup(inner, at + 1 - inner));

			width -= text_width(scope);
			inner = at + 1;
		}
	}
	return inner;
}

/* The compiler's suffixes, as in f.isra.0 or f.cold, are not the function's own name. */
static void drop_clone_suffix(char *name)
{
	static const char *const suffixes[] = { ".isra.", ".part.",	".constprop.",
						".llvm.", ".lto_priv.", ".cold",
						"@" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		char *suffix = strstr(name, suffixes[i]);

		if (suffix > name && !strchr(suffix, '/'))
			*suffix = '\0';
	}
}

char *short_name_cut(const char *text, int columns)
{
	if (text_width(text) <= columns)
		return mem_strdup(text);
	return mem_format("%.*s" ELLIPSIS, text_fit(text, columns - ELLIPSIS_WIDTH), text);
}

char *short_name_fit(const char *name, int columns)
{
	autofree char *outer = NULL, *bare = NULL;
	const char *inner;

	if (text_width(name) <= columns)
		return mem_strdup(name);
	outer = short_name(name, 1);
	if (text_width(outer) <= columns)
		return mem_strdup(outer);
	bare = short_name(name, 0);
	if (text_width(bare) > columns)
		shorten_file(bare, columns);
	if (text_width(bare) > columns)
		drop_clone_suffix(bare);
	if (text_width(bare) <= columns)
		return mem_strdup(bare);
	inner = inner_scopes(bare, columns - ELLIPSIS_WIDTH);
	if (text_width(inner) > columns - ELLIPSIS_WIDTH)
		return short_name_cut(inner, columns);
	return mem_format(ELLIPSIS "%s", inner);
}
