/* A list of words, in the form of argv. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct words {
	char **at; /* owned, and ends in NULL; itself NULL before the first word */
	size_t count;
};

void words_add(struct words *words, const char *word);

/* `list` ends in NULL. */
void words_add_all(struct words *words, char *const *list);

/* Splits the text at spaces. */
struct words words_split(const char *text);

/* Whether `word` is among the words of `text`, which may be NULL. */
bool words_contain(const char *text, const char *word);

/* Joins the words, quoted for a shell where they need it. The caller frees the text. */
char *words_quote(const struct words *words);

void words_release(struct words *words);
