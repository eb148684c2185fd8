/*
 * A shared library that is loaded only when it is needed. Linking to one with many others behind it
 * would slow the start of every command.
 */
#pragma once

#include "base/error.h"

struct library_function {
	const char *name;
	size_t offset; /* of its pointer in the caller's struct */
};

/* Fills the pointers in `into`. The library stays loaded. */
struct error *library_load(const char *name, const struct library_function *functions, size_t count,
			   void *into);
