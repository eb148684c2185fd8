#include "read/reader.h"

#define READ_BUDGET_BYTES (16 * MIB)

const char *const field_scope_names[FIELD_SCOPE_COUNT] = {
	"$payload", "$ctx", "$stream_ctx", "$header", "$pkt_ctx", "$pkt_header",
};

void producer_set_deinit(struct producer_set *set)
{
	VEC_FOR_EACH(producer, &set->producers)
		(*producer)->free(*producer);
	VEC_FREE(&set->producers);
	if (set->free_shared)
		set->free_shared(set->shared);
	*set = (struct producer_set){ 0 };
}

size_t read_window_bytes(size_t producer_count)
{
	size_t share_bytes = READ_BUDGET_BYTES / MAX(producer_count, 1);

	/* Small enough to be decoded while it is still in the second-level cache. */
	return MAX(MIN(share_bytes, 128 * KIB), 8 * KIB);
}
