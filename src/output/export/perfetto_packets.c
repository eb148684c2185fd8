#include "output/export/perfetto_packets.h"

#include "output/escape.h"
#include "output/export/protobuf.h"

/* The field numbers of Perfetto's protos/perfetto/trace, by message. */
/* clang-format off */
enum { TRACE_PACKET = 1 };
enum { PACKET_FTRACE_EVENTS = 1, PACKET_PROCESS_TREE = 2, PACKET_TIMESTAMP = 8, PACKET_SEQUENCE_ID = 10,
       PACKET_TRACK_EVENT = 11, PACKET_SEQUENCE_FLAGS = 13, PACKET_TRACK_DESCRIPTOR = 60 };
enum { BUNDLE_CPU = 1, BUNDLE_EVENT = 2 };
enum { FTRACE_TIMESTAMP = 1, FTRACE_PID = 2, FTRACE_SCHED_SWITCH = 4, FTRACE_SCHED_WAKING = 20 };
enum { SWITCH_PREV_COMM = 1, SWITCH_PREV_STATE = 4, SWITCH_NEXT_COMM = 5 };
enum { WAKING_COMM = 1, WAKING_SUCCESS = 4, WAKING_TARGET_CPU = 5 };
enum { TREE_PROCESS = 1, TREE_THREAD = 2 };
enum { PROCESS_PID = 1, PROCESS_PPID = 2, PROCESS_CMDLINE = 3 };
enum { THREAD_TID = 1, THREAD_NAME = 2, THREAD_TGID = 3 };
enum { TRACK_UUID = 1, TRACK_NAME = 2, TRACK_THREAD = 4, TRACK_PARENT_UUID = 5, TRACK_COUNTER = 8 };
enum { TRACK_THREAD_PID = 1, TRACK_THREAD_TID = 2 };
enum { COUNTER_UNIT = 3 };
enum { EVENT_ANNOTATION = 4, EVENT_TYPE = 9, EVENT_TRACK_UUID = 11, EVENT_CATEGORY = 22,
       EVENT_NAME = 23, EVENT_COUNTER_VALUE = 30 };
enum { ANNOTATION_INT = 4, ANNOTATION_STRING = 6, ANNOTATION_NAME = 10 };

enum { INCREMENTAL_STATE_CLEARED = 1 };
enum { COUNTS_THINGS = 2, COUNTS_BYTES = 3 };
enum event_type { SLICE_BEGIN = 1, SLICE_END = 2, INSTANT = 3, COUNTER = 4 };
/* clang-format on */

#define DEEPEST_NESTING 4

/* A packet being written, and the messages that are open in it. */
struct packet {
	struct packets *packets;
	struct buffer *bytes;
	size_t opened[DEEPEST_NESTING];
	size_t depth;
};

void packets_deinit(struct packets *packets)
{
	stream_deinit(&packets->out);
	buffer_deinit(&packets->name);
}

static void enter(struct packet *packet, unsigned field)
{
	packet->opened[packet->depth++] = proto_open(packet->bytes, field);
}

static void leave(struct packet *packet)
{
	proto_close(packet->bytes, packet->opened[--packet->depth]);
}

static void number(struct packet *packet, unsigned field, int64_t value)
{
	proto_add_number(packet->bytes, field, (uint64_t)value);
}

static void text(struct packet *packet, unsigned field, const char *bytes)
{
	struct buffer *name = &packet->packets->name;

	if (!bytes)
		return;
	name->size = 0;
	add_printable(name, bytes);
	proto_add_text(packet->bytes, field, buffer_text(name));
}

static struct packet start(struct packets *packets)
{
	struct packet packet = { packets, &packets->out.pending };

	enter(&packet, TRACE_PACKET);
	number(&packet, PACKET_SEQUENCE_ID, 1);
	if (!packets->has_any)
		number(&packet, PACKET_SEQUENCE_FLAGS, INCREMENTAL_STATE_CLEARED);
	packets->has_any = true;
	return packet;
}

static void finish(struct packet *packet)
{
	while (packet->depth)
		leave(packet);
	stream_flush_if_full(&packet->packets->out);
}

static struct packet start_ftrace(struct packets *packets, uint64_t time_ns, uint32_t cpu,
				  int32_t tid, unsigned event)
{
	struct packet packet = start(packets);

	enter(&packet, PACKET_FTRACE_EVENTS);
	number(&packet, BUNDLE_CPU, cpu);
	enter(&packet, BUNDLE_EVENT);
	number(&packet, FTRACE_TIMESTAMP, (int64_t)time_ns);
	number(&packet, FTRACE_PID, tid);
	enter(&packet, event);
	return packet;
}

/* The fields of the name, the tid and the priority follow each other. */
static void task_fields(struct packet *packet, unsigned first, struct packet_task task)
{
	text(packet, first, task.comm);
	number(packet, first + 1, task.tid);
	number(packet, first + 2, task.prio);
}

void packet_switch(struct packets *packets, uint64_t time_ns, uint32_t cpu, struct packet_task prev,
		   unsigned prev_state, struct packet_task next)
{
	struct packet packet = start_ftrace(packets, time_ns, cpu, prev.tid, FTRACE_SCHED_SWITCH);

	task_fields(&packet, SWITCH_PREV_COMM, prev);
	number(&packet, SWITCH_PREV_STATE, prev_state);
	task_fields(&packet, SWITCH_NEXT_COMM, next);
	finish(&packet);
}

void packet_waking(struct packets *packets, uint64_t time_ns, uint32_t cpu, int32_t waker_tid,
		   struct packet_task woken)
{
	struct packet packet = start_ftrace(packets, time_ns, cpu, waker_tid, FTRACE_SCHED_WAKING);

	task_fields(&packet, WAKING_COMM, woken);
	number(&packet, WAKING_SUCCESS, 1);
	number(&packet, WAKING_TARGET_CPU, cpu);
	finish(&packet);
}

void packet_process(struct packets *packets, int32_t pid, int32_t ppid, const char *comm)
{
	struct packet packet = start(packets);

	enter(&packet, PACKET_PROCESS_TREE);
	enter(&packet, TREE_PROCESS);
	number(&packet, PROCESS_PID, pid);
	number(&packet, PROCESS_PPID, ppid);
	text(&packet, PROCESS_CMDLINE, comm);
	finish(&packet);
}

void packet_thread(struct packets *packets, int32_t tid, int32_t pid, const char *comm)
{
	struct packet packet = start(packets);

	enter(&packet, PACKET_PROCESS_TREE);
	enter(&packet, TREE_THREAD);
	number(&packet, THREAD_TID, tid);
	text(&packet, THREAD_NAME, comm);
	number(&packet, THREAD_TGID, pid);
	finish(&packet);
}

static struct packet start_track(struct packets *packets, uint64_t track, const char *name)
{
	struct packet packet = start(packets);

	enter(&packet, PACKET_TRACK_DESCRIPTOR);
	number(&packet, TRACK_UUID, (int64_t)track);
	text(&packet, TRACK_NAME, name);
	return packet;
}

void packet_track(struct packets *packets, uint64_t track, uint64_t parent, const char *name)
{
	struct packet packet = start_track(packets, track, name);

	if (parent)
		number(&packet, TRACK_PARENT_UUID, (int64_t)parent);
	finish(&packet);
}

void packet_thread_track(struct packets *packets, uint64_t track, int32_t tid, int32_t pid)
{
	struct packet packet = start_track(packets, track, NULL);

	enter(&packet, TRACK_THREAD);
	number(&packet, TRACK_THREAD_PID, pid);
	number(&packet, TRACK_THREAD_TID, tid);
	finish(&packet);
}

void packet_counter_track(struct packets *packets, uint64_t track, const char *name, bool is_bytes)
{
	struct packet packet = start_track(packets, track, name);

	enter(&packet, TRACK_COUNTER);
	number(&packet, COUNTER_UNIT, is_bytes ? COUNTS_BYTES : COUNTS_THINGS);
	finish(&packet);
}

static struct packet start_event(struct packets *packets, uint64_t track, uint64_t time_ns,
				 enum event_type type)
{
	struct packet packet = start(packets);

	number(&packet, PACKET_TIMESTAMP, (int64_t)time_ns);
	enter(&packet, PACKET_TRACK_EVENT);
	number(&packet, EVENT_TYPE, type);
	number(&packet, EVENT_TRACK_UUID, (int64_t)track);
	return packet;
}

void packet_slice(struct packets *packets, const struct packet_slice *slice)
{
	bool lasts = slice->end_ns > slice->begin_ns;
	struct packet packet =
		start_event(packets, slice->track, slice->begin_ns, lasts ? SLICE_BEGIN : INSTANT);

	text(&packet, EVENT_CATEGORY, slice->category);
	text(&packet, EVENT_NAME, slice->name ?: slice->category);
	for (size_t i = 0; i < slice->count; i++) {
		struct cell cell = slice->cells[i];

		if (cell.type == CELL_UNKNOWN ||
		    (cell.type == CELL_TEXT && cell.text == slice->name))
			continue;
		enter(&packet, EVENT_ANNOTATION);
		text(&packet, ANNOTATION_NAME, slice->columns[i].name);
		if (cell.type == CELL_TEXT)
			text(&packet, ANNOTATION_STRING, cell.text);
		else
			number(&packet, ANNOTATION_INT, (int64_t)cell.integer);
		leave(&packet);
	}
	finish(&packet);
	if (!lasts || slice->end_ns == SLICE_HAS_NO_END)
		return;
	packet = start_event(packets, slice->track, slice->end_ns, SLICE_END);
	finish(&packet);
}

void packet_counter(struct packets *packets, uint64_t track, uint64_t time_ns, uint64_t value)
{
	struct packet packet = start_event(packets, track, time_ns, COUNTER);

	number(&packet, EVENT_COUNTER_VALUE, (int64_t)value);
	finish(&packet);
}
