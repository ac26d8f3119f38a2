#include "cmd/compat/words.h"

#include "util/mem.h"
#include "util/text.h"

#include <ctype.h>

void words_add(struct words *words, const char *word)
{
	words->at = mem_check(reallocarray(words->at, words->count + 2, sizeof(*words->at)));
	words->at[words->count++] = mem_strdup(word);
	words->at[words->count] = NULL;
}

void words_add_all(struct words *words, char *const *list)
{
	for (; *list; list++)
		words_add(words, *list);
}

struct words words_split(const char *text)
{
	autofree char *copy = mem_strdup(text);
	struct words words = { 0 };

	for (char *rest = copy; rest;)
		words_add(&words, strsep(&rest, " "));
	return words;
}

bool words_contain(const char *text, const char *word)
{
	while (text && *text) {
		size_t length = strcspn(text, " ");

		if (text_is(word, text, length))
			return true;
		text += length + (text[length] == ' ');
	}
	return false;
}

static bool needs_quotes(const char *word)
{
	for (const char *at = word; *at; at++) {
		if (!isalnum((unsigned char)*at) && !strchr("%+,-./:=@_", *at))
			return true;
	}
	return !*word;
}

static void put_quoted(const char *word, FILE *out)
{
	fputc('\'', out);
	for (; *word; word++) {
		if (*word == '\'')
			fputs("'\\''", out);
		else
			fputc(*word, out);
	}
	fputc('\'', out);
}

char *words_quote(const struct words *words)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t i = 0; i < words->count; i++) {
		fputs(i ? " " : "", out);
		if (needs_quotes(words->at[i]))
			put_quoted(words->at[i], out);
		else
			fputs(words->at[i], out);
	}
	return text_end(&builder);
}

void words_release(struct words *words)
{
	for (size_t i = 0; i < words->count; i++)
		free(words->at[i]);
	free(words->at);
}
