#include "base/nearest.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"

#define NOT_NEAR SIZE_MAX
#define SHORTEST_PART 4
#define RANK_COST (LONGEST_NEAR_WORD + 1)
#define LONGEST_LIST 100

/* Letters added, dropped, replaced, or swapped with the next. It keeps the last three rows. */
static size_t count_slips(const char *a, const char *b)
{
	size_t rows[3][LONGEST_NEAR_WORD + 1] = { 0 }, a_length = strlen(a), b_length = strlen(b);

	for (size_t i = 0; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *before = rows[(i + 1) % 3];

		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
				     above[j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], before[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

/* A word that was cut short ranks before one slip, and one with something added after two. */
static size_t cost_of(const char *given, const char *word)
{
	size_t slips = count_slips(given, word), length = strlen(given);
	size_t rank = slips <= MAX(length / 3, 1) && slips < length ? 2 * slips : NOT_NEAR;

	if (slips && (length >= SHORTEST_PART ? !!strstr(word, given)
					      : length > 1 && text_after(word, given)))
		rank = MIN(rank, length >= SHORTEST_PART ? 1 : 3);
	if (strlen(word) >= SHORTEST_PART && strstr(given, word))
		rank = MIN(rank, 5);
	return rank == NOT_NEAR ? NOT_NEAR : rank * RANK_COST + slips;
}

static bool fold(const char *text, char into[LONGEST_NEAR_WORD + 1])
{
	size_t length = strlen(text);

	for (size_t i = 0; i <= length && length <= LONGEST_NEAR_WORD; i++)
		into[i] = (char)tolower((unsigned char)text[i]);
	return length <= LONGEST_NEAR_WORD;
}

void nearest_offer(struct nearest *nearest, const char *word)
{
	char given[LONGEST_NEAR_WORD + 1], folded[LONGEST_NEAR_WORD + 1];

	if (!word || !fold(nearest->given, given) || !fold(word, folded))
		return;

	size_t cost = cost_of(given, folded), length = strlen(nearest->hint);
	/* Of words that were cut short, the shortest is no likelier than the others. */
	if (cost / RANK_COST == 1 && nearest->cost / RANK_COST == 1) {
		CLEANUP(freep) char *quoted = memory_format("'%s'", word);

		if (length + strlen(quoted) < LONGEST_LIST && !strstr(nearest->hint, quoted))
			snprintf(nearest->hint + length - 1, sizeof(nearest->hint) - length,
				 " or %s?", quoted);
		return;
	}
	if (cost == NOT_NEAR ||
	    (*nearest->word && cost >= nearest->cost && !text_equal(word, nearest->given)))
		return;
	nearest->cost = cost;
	nearest->is_same = !cost;
	snprintf(nearest->word, sizeof(nearest->word), "%s", word);
	snprintf(nearest->hint, sizeof(nearest->hint), "; did you mean '%s'?", word);
}

struct nearest nearest_in_list(const char *given, const text_list *words)
{
	struct nearest nearest = { given };

	VEC_FOR_EACH(word, words)
		nearest_offer(&nearest, *word);
	return nearest;
}

struct nearest nearest_in_words(const char *given, const char *words)
{
	CLEANUP(text_list_deinit) text_list list = { 0 };

	text_split(words, ' ', &list);
	return nearest_in_list(given, &list);
}
