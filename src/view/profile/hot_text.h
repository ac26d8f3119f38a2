/* The default layout of `profile -g`: one call tree with the hot paths, for people. */
#pragma once

#include "view/profile/hot_paths.h"
#include "view/view.h"

/* How deeply branches may nest, and still leave room for the names. */
size_t hot_text_max_level(const struct view *view);

/* Percentages are of `total`. */
void hot_text_print(const struct view *view, const struct hot_paths *hot, uint64_t total);
