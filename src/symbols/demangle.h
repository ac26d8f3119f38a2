/* Turns the names that C++ and Rust compilers make into those that were written. */
#pragma once

/* To be freed. Parameters are left out. */
char *demangle(const char *name);
