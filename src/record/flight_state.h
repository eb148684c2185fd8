/* What the two sources of record/flight.h share. */
#pragma once

#include "record/flight.h"
#include "record/recorder.h"

struct leg {
	struct installment installment;
	struct buffer checkpoint; /* notes, with their magic number; empty if it has none */
};

struct flight {
	struct recorder recorder;
	struct record_result result;
	uint64_t interval_ns, end_ns;
	VEC(struct leg) kept; /* the first has a checkpoint */
	struct leg filling;   /* its end is the next edge */
};

static inline uint64_t leg_bytes(const struct leg *leg)
{
	return leg->installment.records.size + leg->checkpoint.size;
}

typedef void note_visitor(void *context, const struct note *note);

static inline void checkpoint_visit(const struct buffer *notes, note_visitor *visit, void *context)
{
	struct cursor in = cursor_over(notes->data, notes->size, 0, false);

	cursor_u64(&in); /* the magic number */
	for (struct note note; note_next(&in, &note);)
		visit(context, &note);
}
