/* Shortens the names of functions for people, so that the function's own name survives. */
#pragma once

/*
 * Empties the template arguments and parameter lists that are inside `levels` others. With 0,
 * a::b<int>::c(long)::d becomes a::b<>::c()::d, and Rust's <T as Trait>::f becomes T::f. To be
 * freed.
 */
char *short_name(const char *name, int levels);

/*
 * Takes escaped text, and gives up only as much as it must to fit: nested template arguments, all
 * of them, a script's file, the outer scopes, and last the end of the name. To be freed.
 */
char *short_name_fit(const char *name, int columns);

/* For other escaped text: its start and an ellipsis, if it does not fit. To be freed. */
char *short_name_cut(const char *text, int columns);
