#include "record/sample/tails.h"

#include "record/sample/counters.h"

void ledger_inherit(struct ledger *ledger, struct ledger *from)
{
	ledger->known_ns += from->known_ns;
	VEC_FOR_EACH(tail, &from->tails)
		VEC_PUSH(&ledger->tails, *tail);
	ledger_deinit(from);
}

static double part_filled(uint64_t amount_ns, uint64_t room_ns)
{
	return amount_ns < room_ns ? (double)amount_ns / (double)room_ns : 1;
}

void ledger_settle(struct ledger *ledger, uint64_t actual_ns)
{
	uint64_t missing_ns = excess_over(actual_ns, ledger->known_ns);
	struct unseen_time room = { 0 };

	VEC_FOR_EACH(tail, &ledger->tails) {
		room.likely_ns += tail->unseen.likely_ns;
		room.possible_ns += tail->unseen.possible_ns;
	}

	double likely = part_filled(missing_ns, room.likely_ns);
	double possible = part_filled(excess_over(missing_ns, room.likely_ns), room.possible_ns);
	VEC_FOR_EACH(tail, &ledger->tails) {
		tail->cpu_ns = (uint64_t)((double)tail->unseen.likely_ns * likely +
					  (double)tail->unseen.possible_ns * possible);
		ledger->known_ns += tail->cpu_ns;
	}
}

void ledger_deinit(struct ledger *ledger)
{
	VEC_FREE(&ledger->tails);
	ledger->known_ns = 0;
}
