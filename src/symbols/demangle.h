/* Demangles C++ and Rust symbols. */
#pragma once

/* Returns the name without its parameters, to be freed. */
char *demangle(const char *name);
