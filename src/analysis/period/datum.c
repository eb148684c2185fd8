#include "analysis/period/datum.h"

#include <float.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

struct datum datum_from_value(const struct value *value)
{
	switch (value->type) {
	case VALUE_UNSIGNED:
	case VALUE_HEX:
		return (struct datum){ DATUM_UNSIGNED, value->type == VALUE_HEX,
				       .integer = value->integer };
	case VALUE_SIGNED:
		return datum_signed((int64_t)value->integer);
	case VALUE_REAL:
		return (struct datum){ DATUM_REAL, .real = value->real };
	case VALUE_TEXT:
		return datum_text(value->text);
	default:
		return datum_text(NULL);
	}
}

/* A real that stays one has a fraction, or lies beyond all integers. */
static struct datum as_integer_if_whole(struct datum datum)
{
	if (datum.kind != DATUM_REAL || datum.real != floor(datum.real) || datum.real < -0x1p63 ||
	    datum.real >= 0x1p64)
		return datum;
	if (datum.real < 0)
		return datum_signed((int64_t)datum.real);
	return (struct datum){ DATUM_UNSIGNED, .integer = (uint64_t)datum.real };
}

/* An integer is capped where rounding could carry it up to a real that it is below. */
static double as_real(struct datum datum)
{
	if (datum.kind == DATUM_REAL)
		return datum.real;
	return datum.kind == DATUM_NEGATIVE ? (double)(int64_t)datum.integer
					    : (double)MIN(datum.integer, UINT64_C(1) << 63);
}

static enum relation outcome_of(int order)
{
	return order < 0 ? IS_BELOW : order > 0 ? IS_ABOVE : IS_EQUAL;
}

static enum relation compare_numbers(struct datum left, struct datum right)
{
	left = as_integer_if_whole(left);
	right = as_integer_if_whole(right);
	if (left.kind != DATUM_REAL && right.kind != DATUM_REAL)
		return outcome_of(COMPARE(left.kind, right.kind)
					  ?: COMPARE(left.integer, right.integer));

	double a = as_real(left), b = as_real(right);
	return isunordered(a, b) ? IS_APART : outcome_of(COMPARE(a, b));
}

bool datum_relates(const struct datum *left, enum relation relation, const struct datum *right)
{
	if (!left->kind || !right->kind)
		return false;
	if (left->kind != DATUM_TEXT && right->kind != DATUM_TEXT)
		return relation & compare_numbers(*left, *right);
	if (left->kind != right->kind)
		return relation & IS_APART;
	if (relation == IS_LIKE)
		return fnmatch(right->text, left->text, FNM_NOESCAPE) == 0;
	return relation & outcome_of(strcmp(left->text, right->text));
}

uint64_t datum_hash(const struct datum *datum, uint64_t seed)
{
	if (datum->kind == DATUM_TEXT)
		return XXH3_64bits_withSeed(datum->text, strlen(datum->text), seed);

	uint64_t mixed =
		(seed ^ as_integer_if_whole(*datum).integer) * UINT64_C(0x9e3779b97f4a7c15);
	return mixed ^ mixed >> 29;
}

void datum_add_value(const struct datum *datum, const char *name, struct buffer *values)
{
	static const enum value_type types[] = { [DATUM_NEGATIVE] = VALUE_SIGNED,
						 [DATUM_UNSIGNED] = VALUE_UNSIGNED,
						 [DATUM_REAL] = VALUE_REAL };

	if (datum->text)
		value_add_text(values, name, datum->text, strlen(datum->text));
	else if (datum->kind)
		value_add(values, name, datum->is_hex ? VALUE_HEX : types[datum->kind],
			  datum->integer);
}

void datum_add_real(struct buffer *text, double real)
{
	size_t before = text->size;

	for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		text->size = before;
		buffer_format(text, "%.*g", digits, real);
		if (strtod(buffer_text(text) + before, NULL) == real)
			break;
	}
}

void datum_add_text(struct buffer *text, const struct datum *datum)
{
	if (datum->text || !datum->kind)
		buffer_add_text(text, datum->text ?: "-");
	else if (datum->kind == DATUM_REAL)
		datum_add_real(text, datum->real);
	else if (datum->kind == DATUM_NEGATIVE)
		buffer_add_signed(text, (int64_t)datum->integer);
	else if (datum->is_hex)
		buffer_format(text, "0x%" PRIx64, datum->integer);
	else
		buffer_add_unsigned(text, datum->integer);
}
