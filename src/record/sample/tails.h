/*
 * The CPU time that exit records leave out. They are written before a process's memory is freed,
 * from a count that is up to a timer tick old. The kernel does tell a parent the exact sum of the
 * children that it waited for, so a ledger holds what we know of that sum, and who may have used
 * the rest. When the parent ends, its ledger passes to the grandparent, as the kernel's sum does.
 */
#pragma once

#include "base/vec.h"

/* The time for which a process ran without its exit records counting it. */
struct unseen_time {
	uint64_t likely_ns;
	uint64_t possible_ns; /* on top of that, at most */
};

struct tail {
	uint64_t id;
	uint64_t exit_ns;
	struct unseen_time unseen;
	uint64_t cpu_ns; /* its share, once settled */
};

struct ledger {
	uint64_t known_ns;
	VEC(struct tail) tails;
};

/* Empties `from`. */
void ledger_inherit(struct ledger *ledger, struct ledger *from);
/* Shares out what `actual_ns` has over the known sum: the likely time first. */
void ledger_settle(struct ledger *ledger, uint64_t actual_ns);
void ledger_deinit(struct ledger *ledger);
