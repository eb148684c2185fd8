#include "record/aliases.h"

#include "base/bytes.h"
#include "read/perf/counters.h"
#include "record/sideband.h"

/* Samples with counters have an instruction pointer too. */
#define MEMBER_COUNT_AT (sizeof(struct sample_head) + 8)

void aliases_add(struct aliases *aliases, uint64_t id, const struct perf_event_attr *attribute,
		 uint64_t listed_id)
{
	uint32_t member_bytes = attribute->read_format & PERF_READS_LOSSES ? 24 : 16;

	map_set(&aliases->by_id, id, 0, (uint32_t)aliases->list.count);
	VEC_PUSH(&aliases->list,
		 (struct alias){ listed_id,
				 attribute->sample_type & PERF_SAMPLE_READ ? member_bytes : 0 });
}

/* NULL if the id is a listed one. */
static const struct alias *replace_id(const struct aliases *aliases, char *id)
{
	uint32_t found = map_get(&aliases->by_id, load_u64(id, false), 0);

	if (found == MAP_MISSING)
		return NULL;
	memcpy(id, &aliases->list.items[found].listed_id, sizeof(uint64_t));
	return &aliases->list.items[found];
}

static void replace_in_sample(const struct aliases *aliases, char *body)
{
	const struct alias *alias = replace_id(aliases, body);

	if (!alias || !alias->member_bytes)
		return;

	/* Each member has a value, and then its id. */
	char *members = body + MEMBER_COUNT_AT + 8;
	for (uint64_t i = 0, count = load_u64(body + MEMBER_COUNT_AT, false); i < count; i++)
		replace_id(aliases, members + i * alias->member_bytes + 8);
}

void aliases_apply(const struct aliases *aliases, struct buffer *records)
{
	struct perf_event_header header;

	for (size_t at = 0; at < records->size; at += header.size) {
		char *record = records->data + at;

		memcpy(&header, record, sizeof(header));
		if (header.type == PERF_RECORD_SAMPLE)
			replace_in_sample(aliases, record + sizeof(header));
		else
			replace_id(aliases, record + header.size - sizeof(uint64_t));
		if (header.type == PERF_RECORD_LOST)
			replace_id(aliases, record + sizeof(header));
	}
}

void aliases_deinit(struct aliases *aliases)
{
	map_deinit(&aliases->by_id);
	VEC_FREE(&aliases->list);
}
