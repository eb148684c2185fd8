#include "base/tournament.h"

#include "base/memory.h"

static const struct standing out = { UINT64_MAX, NO_ENTRANT };

void tournament_init(struct tournament *tournament, size_t count)
{
	tournament->count = MAX(count, 1);
	tournament->nodes = memory_new(tournament->count, 2 * sizeof(*tournament->nodes));
	for (size_t at = 0; at < 2 * tournament->count; at++)
		tournament->nodes[at] = out;
}

void tournament_deinit(struct tournament *tournament)
{
	free(tournament->nodes);
}

void tournament_set(struct tournament *tournament, size_t entrant, bool is_in, uint64_t key)
{
	struct standing *nodes = tournament->nodes;
	size_t at = tournament->count + entrant;

	nodes[at] = is_in ? (struct standing){ key, entrant } : out;
	while (at /= 2)
		nodes[at] = standing_better(nodes[2 * at], nodes[2 * at + 1]);
}
