#include "record/brief.h"

#include "base/bytes.h"
#include "record/sideband.h"
#include "record/system.h"

#define UNKNOWN_PID (-1)
#define LACKING_BYTES (sizeof(struct sample_head) - sizeof(uint64_t))

struct whole_sample {
	struct perf_event_header header;
	struct sample_head head;
};

struct brief_sample {
	struct perf_event_header header;
	uint64_t time_ns;
	struct {
		uint32_t size_bytes;
		uint16_t type;
		uint8_t flags, preempt_count;
		int32_t tid;
	} payload;
};

void brevity_add_whole(struct brevity *brevity, uint64_t id)
{
	brevity->highest_id = MAX(brevity->highest_id, id);
}

void brevity_add_brief(struct brevity *brevity, uint16_t type, struct brief_event event)
{
	*VEC_REACH(&brevity->events, type) = event;
}

void brevity_deinit(struct brevity *brevity)
{
	VEC_FREE(&brevity->events);
}

static const void *word_at(const struct unread *ring, uint64_t position)
{
	return ring->data + (position & (ring->size_bytes - 1));
}

static int32_t pid_of_live_task(int32_t tid)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	const char *status = system_read(&storage, "/proc/%d/status", tid);

	return (int32_t)number_after_label(status, "\nTgid:", 10) ?: UNKNOWN_PID;
}

/* The next whole sample is the same task's, unless that is still running or its switch was lost. */
static int32_t find_pid(const struct brevity *brevity, const struct unread *ring, int32_t tid,
			uint64_t at)
{
	for (const struct perf_event_header *header; at != ring->head; at += header->size) {
		header = word_at(ring, at);
		if (brevity_is_time(brevity,
				    load_u64(word_at(ring, at + sizeof(*header)), false)) ||
		    header->type != PERF_RECORD_SAMPLE)
			continue;

		const int32_t *ids = word_at(ring, at + offsetof(struct whole_sample, head.pid));
		if (ids[1] == tid)
			return ids[0];
		break;
	}
	return pid_of_live_task(tid);
}

/* Gives the copy's end. */
static char *copy_other(struct brevity *brevity, uint32_t cpu,
			const struct perf_event_header *record, char *to)
{
	char *end = mempcpy(to, record, record->size), *last_word = end - sizeof(uint64_t);

	if (record->type == PERF_RECORD_SAMPLE) {
		brevity->pid = ((const struct whole_sample *)record)->head.pid;
		brevity->tid = ((const struct whole_sample *)record)->head.tid;
		return end;
	}
	if (!brevity_is_time(brevity, load_u64(last_word, false)))
		return end;

	/* The kernel tells of a loss with whichever event comes next, and in that one's manner. */
	struct record_trailer trailer = { UNKNOWN_PID, UNKNOWN_PID, load_u64(last_word, false), cpu,
					  .id = VEC_LAST(&brevity->events).id };
	((struct perf_event_header *)to)->size += LACKING_BYTES;
	return mempcpy(last_word, &trailer, sizeof(trailer));
}

void brevity_complete(struct brevity *brevity, const char *records, size_t size_bytes,
		      const struct unread *ring, struct buffer *into)
{
	/* Every record is longer than what it lacks. */
	char *to = buffer_reserve(into, 2 * size_bytes);

	for (const char *at = records, *end = records + size_bytes; at != end;) {
		const struct brief_sample *brief = (const void *)at;
		struct whole_sample *whole = (void *)to;
		size_t brief_bytes = brief->header.size;

		at += brief_bytes;
		if (brief->header.type != PERF_RECORD_SAMPLE ||
		    !brevity_is_time(brevity, brief->time_ns)) {
			to = copy_other(brevity, ring->cpu, &brief->header, to);
			continue;
		}

		const struct brief_event *event = &brevity->events.items[brief->payload.type];
		if (UNLIKELY(brief->payload.tid == event->omitted_tid))
			continue;
		if (UNLIKELY(brief->payload.tid != brevity->tid)) {
			int32_t tid = brevity->tid = brief->payload.tid;

			brevity->pid =
				tid ? find_pid(brevity, ring, tid, ring->tail + (at - records)) : 0;
		}
		*whole = (struct whole_sample){
			brief->header,
			{ event->id, brevity->pid, brevity->tid, brief->time_ns, ring->cpu },
		};
		whole->header.size = (uint16_t)(brief_bytes + LACKING_BYTES);
		to = mempcpy(whole + 1, &brief->payload,
			     brief_bytes - offsetof(struct brief_sample, payload));
	}
	into->size = (size_t)(to - into->data);
}
