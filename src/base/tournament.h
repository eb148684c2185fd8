/*
 * Which of some numbered entrants has the least key, as keys change and entrants come and go.
 * Of equal keys the lowest number wins. A change takes logarithmic time.
 */
#pragma once

#include "base/macros.h"

#define NO_ENTRANT SIZE_MAX

struct standing {
	uint64_t key;
	size_t entrant;
};

struct tournament {
	struct standing *nodes; /* node n is the better of 2n and 2n + 1 */
	size_t count;
};

/* It starts with all of them out. */
void tournament_init(struct tournament *tournament, size_t count);
void tournament_deinit(struct tournament *tournament);
void tournament_set(struct tournament *tournament, size_t entrant, bool is_in, uint64_t key);

static inline struct standing standing_better(struct standing a, struct standing b)
{
	return a.key < b.key || (a.key == b.key && a.entrant < b.entrant) ? a : b;
}

/* NO_ENTRANT if all are out. */
static inline struct standing tournament_winner(const struct tournament *tournament)
{
	return tournament->nodes[1];
}
