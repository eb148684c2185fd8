/* Finds what a mistyped word was meant to be. Letter case does not count. */
#pragma once

#include "base/vec.h"

#define LONGEST_NEAR_WORD 127

/* Set `given`, and offer each word that it could have been. The first of equals stays. */
struct nearest {
	const char *given;
	char word[LONGEST_NEAR_WORD + 1];  /* "" while none is near */
	char hint[LONGEST_NEAR_WORD + 32]; /* "; did you mean 'word'?", or "" */
	bool is_same;			   /* but for letter case, at most */
	size_t cost;
};

void nearest_offer(struct nearest *nearest, const char *word);
struct nearest nearest_in_list(const char *given, const text_list *words);
/* Among space-separated words. */
struct nearest nearest_in_words(const char *given, const char *words);
