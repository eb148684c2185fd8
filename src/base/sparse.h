/*
 * An array of zeroed items that holds only the pages that have been touched. One that is indexed
 * by task costs a short scope little, however many tasks came before. A zeroed one is empty.
 */
#pragma once

#include "base/vec.h"

#define SPARSE_PAGE_ITEMS 64

#define SPARSE(type) VEC(__typeof__(type) *)

/* Items do not move. */
#define SPARSE_AT(sparse, index)                                                                   \
	({                                                                                         \
		size_t index_ = (index);                                                           \
		__typeof__((sparse)->items) page_ = VEC_REACH(sparse, index_ / SPARSE_PAGE_ITEMS); \
		if (UNLIKELY(!*page_))                                                             \
			*page_ = memory_new(SPARSE_PAGE_ITEMS, sizeof(**page_));                   \
		&(*page_)[index_ % SPARSE_PAGE_ITEMS];                                             \
	})

/* In rising order, every index that has been touched, and some of their neighbours. */
#define SPARSE_FOR_EACH(index, sparse)                                                     \
	for (uint32_t index = 0; (index) / SPARSE_PAGE_ITEMS < (sparse)->count; (index)++) \
		if (!(sparse)->items[(index) / SPARSE_PAGE_ITEMS])                         \
			(index) += SPARSE_PAGE_ITEMS - 1;                                  \
		else

#define SPARSE_FREE(sparse)                 \
	do {                                \
		VEC_FOR_EACH(page_, sparse) \
			free(*page_);       \
		VEC_FREE(sparse);           \
	} while (0)
