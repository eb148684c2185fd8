/* One value in a period expression. Integers are exact over the whole of both 64-bit ranges. */
#pragma once

#include "base/value.h"

enum datum_kind {
	DATUM_MISSING,
	DATUM_TEXT,
	DATUM_NEGATIVE, /* two's complement */
	DATUM_UNSIGNED,
	DATUM_REAL,
};

struct datum {
	enum datum_kind kind;
	bool is_hex;
	union {
		uint64_t integer;
		double real;
	};
	const char *text; /* beside a number, an enumeration's label; not owned */
};

/* Each is the set of outcomes that satisfy it. */
enum relation {
	IS_BELOW = 1,
	IS_EQUAL = 2,
	IS_ABOVE = 4,
	IS_APART = 8, /* a text and a number, or a NaN */
	IS_UNEQUAL = IS_BELOW | IS_ABOVE | IS_APART,
	IS_LIKE = 16, /* a glob */
};

/* NULL is missing. */
static inline struct datum datum_text(const char *text)
{
	return (struct datum){ text ? DATUM_TEXT : DATUM_MISSING, .text = text };
}

static inline struct datum datum_signed(int64_t number)
{
	return (struct datum){ number < 0 ? DATUM_NEGATIVE : DATUM_UNSIGNED,
			       .integer = (uint64_t)number };
}

/* Structures and lists are missing. */
struct datum datum_from_value(const struct value *value);

/* Nothing holds for what is missing. An enumeration counts as its number. */
bool datum_relates(const struct datum *left, enum relation relation, const struct datum *right);

/* The same for data that are equal. */
uint64_t datum_hash(const struct datum *datum, uint64_t seed);

/* An enumeration is given by its label. What is missing adds nothing. */
void datum_add_value(const struct datum *datum, const char *name, struct buffer *values);

/* With the fewest digits that give the same number back. */
void datum_add_real(struct buffer *text, double real);
/* What is missing is "-". */
void datum_add_text(struct buffer *text, const struct datum *datum);
