/* Text of the form "name=value name=value", or a system call's "name: value, name: value". */
#pragma once

#include "read/text/pattern.h"

/* Whether the text starts with such a pair. */
bool pairs_start(struct slice text);

/* Makes a pattern that matches this text and others like it. */
struct pattern pairs_learn(struct slice text, bool is_call, struct arena *arena);

/* Appends the pairs as values, or else all of it as "text". Names go into the pool. */
void pairs_list(struct slice text, struct intern_pool *names, struct buffer *into);

/* Appends a number that was printed as `text`, signed or hexadecimal as that shows. */
void pairs_list_number(const char *name, struct slice text, uint64_t number, struct buffer *into);
