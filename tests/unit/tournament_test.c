#include "unit.h"

#include "base/tournament.h"

#define MOST_ENTRANTS 40

static void agrees_with_a_scan(void **unused)
{
	for (size_t count = 1; count <= MOST_ENTRANTS; count++) {
		struct tournament tournament;
		uint64_t keys[MOST_ENTRANTS], random = count;
		bool is_in[MOST_ENTRANTS] = { false };

		tournament_init(&tournament, count);
		for (int step = 0; step < 2000; step++) {
			size_t at = next_random(&random) % count, winner = NO_ENTRANT;

			is_in[at] = next_random(&random) % 2;
			keys[at] = UINT64_MAX - next_random(&random) % 8;
			tournament_set(&tournament, at, is_in[at], keys[at]);
			for (size_t i = 0; i < count; i++)
				if (is_in[i] && (winner == NO_ENTRANT || keys[i] < keys[winner]))
					winner = i;
			assert_int_equal(tournament_winner(&tournament).entrant, winner);
		}
		tournament_deinit(&tournament);
	}
}

RUN_TESTS(cmocka_unit_test(agrees_with_a_scan))
