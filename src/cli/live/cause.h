/* Explains a few seconds of one task: for the key Enter in `top`, and for the texts of `watch`. */
#pragma once

#include "analysis/engine/run.h"
#include "output/text/human.h"

/* Whom and what a row of a table is about. What is unknown matches any. The texts are its own. */
struct party {
	int32_t tid, pid;
	char *comm, *cgroup;
	bool has_descendants;	       /* of the cgroup */
	const struct filters *filters; /* under which the row was made, or NULL */
	char *disk;
	char *limits; /* globs */
};

static inline bool party_names_tasks(const struct party *party)
{
	return party->tid != NO_TID || party->pid != NO_TID || party->comm || party->cgroup;
}

struct party party_of_row(const struct table *table, const struct cell *row);
void party_deinit(struct party *party);
/* NULL unless the row has such a column, with a text. */
const char *text_in_row(const struct table *table, const struct cell *row, const char *column);

/* The source must be the recording's only user. Its info's path is that of suggested commands. */
struct inquiry {
	struct source *source;
	uint64_t begin_ns, end_ns;
	struct style style;
};

/* The tables that the request plans, of the inquiry's window. It frees the plan. */
struct error *inquiry_gather(const struct inquiry *inquiry, struct request *request,
			     struct report *ret, struct outcome *outcome);

struct victim {
	int32_t tid;		    /* NO_TID if none of the party ran or waited */
	uint64_t first_ns, last_ns; /* of that loss, or else the inquiry's window */
};

/*
 * Finds the party's thread that lost most to one culprit, of these CAUSE_BIT()s, and says so in
 * `words`. If none lost any, it is the one that ran most.
 */
struct error *inquiry_find_victim(const struct inquiry *inquiry, const struct party *party,
				  unsigned causes, struct victim *ret, struct buffer *words);

/* The tables of `why` as text, and its command. `first_step`, unless NULL, gets the longest. */
struct error *inquiry_add_why(const struct inquiry *inquiry, int32_t tid, size_t rows,
			      struct buffer *text, struct buffer *first_step);
