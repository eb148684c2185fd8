#include "output/export/perfetto.h"

#include <stdio.h>

#include "analysis/spans/spans.h"
#include "base/text.h"
#include "output/export/perfetto_packets.h"

#define USUAL_PRIORITY 120

enum track_kind {
	TRACK_OF_THREAD,
	TRACK_OF_GROUP,
	TRACK_OF_INTERRUPTS,
	TRACK_OF_REQUESTS,
	TRACK_OF_MEMORY,
	TRACK_OF_PATH,
};

struct track {
	struct key key;
	uint64_t busy_until_ns;
};

/* The slice that a CPU's next switch ends. */
struct last_slice {
	struct packet_task task;
	uint64_t end_ns;
	unsigned end_state;
};

struct perfetto {
	struct exporter exporter;
	struct packets packets;
	KEYED(struct track) tracks; /* a track's uuid is its place plus one */
	VEC(struct last_slice) cpus;
	struct intern_pool names;
};

static const struct packet_task idle = { 0, USUAL_PRIORITY, "swapper" };

static const char *text_of(struct cell cell)
{
	return cell.type == CELL_TEXT ? cell.text : NULL;
}

static struct cell cell_named(const struct table_spec *table, const struct cell *cells,
			      const char *name)
{
	int at = spec_find_column(table, name);

	return at < 0 ? cell_unknown() : cells[at];
}

static uint64_t find_track(struct perfetto *perfetto, enum track_kind kind, uint64_t number,
			   bool *ret_is_new)
{
	size_t before = perfetto->tracks.count;
	const struct track *track = KEYED_AT(&perfetto->tracks, kind, number);

	*ret_is_new = perfetto->tracks.count > before;
	return (uint64_t)(track - perfetto->tracks.items) + 1;
}

static uint64_t named_track(struct perfetto *perfetto, enum track_kind kind, uint64_t number,
			    const char *group, const char *name)
{
	bool is_new;
	uint64_t parent = group ? named_track(perfetto, TRACK_OF_GROUP, kind, NULL, group) : 0;
	uint64_t track = find_track(perfetto, kind, number, &is_new);

	if (is_new)
		packet_track(&perfetto->packets, track, parent, name);
	return track;
}

static struct packet_task task_of(struct perfetto *perfetto, const struct cell *cells)
{
	struct cell prio = cells[SPAN_OWN];

	return (struct packet_task){ (int32_t)cells[SPAN_TID].integer,
				     prio.type ? (int32_t)prio.integer : USUAL_PRIORITY,
				     intern_keep(&perfetto->names, text_of(cells[SPAN_COMM])) };
}

static unsigned kernel_state(const char *end_state)
{
	static const struct {
		const char *name;
		unsigned bits;
	} states[] = { { "sleeping", 1 }, { "uninterruptible", 2 }, { "dead", 16 } };

	for (size_t i = 0; end_state && i < ARRAY_SIZE(states); i++)
		if (text_equal(end_state, states[i].name))
			return states[i].bits;
	return 0;
}

static void go_idle(struct perfetto *perfetto, uint32_t cpu)
{
	struct last_slice *last = &perfetto->cpus.items[cpu];

	if (last->task.tid)
		packet_switch(&perfetto->packets, last->end_ns, cpu, last->task, last->end_state,
			      idle);
	*last = (struct last_slice){ idle };
}

/* Perfetto derives slices and thread states from switches, so the slices become switches again. */
static void add_slice(struct perfetto *perfetto, const struct cell *cells)
{
	uint32_t cpu = (uint32_t)cells[SPAN_CPU].integer;
	struct last_slice *last = VEC_REACH(&perfetto->cpus, cpu);
	struct packet_task task = task_of(perfetto, cells);

	if (!last->task.tid || last->end_ns < cells[SPAN_BEGIN].integer)
		go_idle(perfetto, cpu);
	packet_switch(&perfetto->packets, cells[SPAN_BEGIN].integer, cpu, last->task,
		      last->end_state, task);
	*last = (struct last_slice){ task, cells[SPAN_END].integer,
				     kernel_state(text_of(cells[SPAN_OWN + 1])) };
}

static void add_wakeup(struct perfetto *perfetto, const struct cell *cells)
{
	packet_waking(&perfetto->packets, cells[SPAN_BEGIN].integer,
		      (uint32_t)cells[SPAN_CPU].integer,
		      (int32_t)cell_named(&span_wakeups, cells, "waker_tid").integer,
		      task_of(perfetto, cells));
}

/* With its own columns as arguments. What has no beginning is an instant. */
static struct packet_slice slice_of(const struct table_spec *table, const struct cell *cells,
				    const char *category, const char *name_column)
{
	return (struct packet_slice){
		.category = category,
		.name = text_of(cell_named(table, cells, name_column)),
		.begin_ns = cells[cells[SPAN_BEGIN].type ? SPAN_BEGIN : SPAN_END].integer,
		.end_ns = cells[SPAN_END].type ? cells[SPAN_END].integer : SLICE_HAS_NO_END,
		.columns = table->columns + SPAN_OWN,
		.cells = cells + SPAN_OWN,
		.count = table->column_count - SPAN_OWN,
	};
}

static void add_call(struct perfetto *perfetto, const struct cell *cells)
{
	struct packet_slice slice = slice_of(&span_calls, cells, "syscall", "syscall");
	struct cell tid = cells[SPAN_TID], pid = cells[SPAN_PID].type ? cells[SPAN_PID] : tid;
	bool is_new;

	slice.track =
		find_track(perfetto, TRACK_OF_THREAD, tid.integer << 32 | pid.integer, &is_new);
	if (is_new && tid.type)
		packet_thread_track(&perfetto->packets, slice.track, (int32_t)tid.integer,
				    (int32_t)pid.integer);
	else if (is_new)
		packet_track(&perfetto->packets, slice.track, 0, "Calls of unknown tasks");
	packet_slice(&perfetto->packets, &slice);
}

/* Slices on a track must nest, and equal times could make a softirq seem to cross a handler. */
static void add_interrupt(struct perfetto *perfetto, const struct cell *cells)
{
	struct packet_slice slice = slice_of(&span_interrupts, cells, "interrupt", "name");
	uint64_t cpu = cells[SPAN_CPU].integer;
	bool is_soft = text_equal(cells[SPAN_OWN].text, "soft");
	char name[32];

	snprintf(name, sizeof(name), "CPU %u %s", (unsigned)cpu, is_soft ? "softirq" : "irq");
	slice.track =
		named_track(perfetto, TRACK_OF_INTERRUPTS, cpu * 2 + is_soft, "Interrupts", name);
	packet_slice(&perfetto->packets, &slice);
}

/* Requests overlap, so each takes its device's first free track. The viewer joins the tracks. */
static void add_request(struct perfetto *perfetto, const struct cell *cells)
{
	struct packet_slice slice = slice_of(&span_requests, cells, "block", "operation");
	const char *device = text_of(cells[SPAN_OWN]);
	uint64_t lane = (uint64_t)intern_text(&perfetto->names, device) << 32;

	do
		slice.track =
			named_track(perfetto, TRACK_OF_REQUESTS, lane++, "Block requests", device);
	while (perfetto->tracks.items[slice.track - 1].busy_until_ns > slice.begin_ns);
	perfetto->tracks.items[slice.track - 1].busy_until_ns = slice.end_ns;
	slice.columns -= SPAN_OWN - SPAN_TID;
	slice.cells -= SPAN_OWN - SPAN_TID;
	slice.count += SPAN_OWN - SPAN_TID;
	packet_slice(&perfetto->packets, &slice);
}

static void add_levels(struct perfetto *perfetto, const struct cell *cells)
{
	static const char *const names[] = { NULL, "Live slab", "Live pages (count)",
					     "Live pages" };

	for (size_t at = 1; at < ARRAY_SIZE(names); at++) {
		bool is_new, is_bytes = span_memory_levels.columns[at].unit == UNIT_BYTES;

		if (!cells[at].type || (!is_bytes && cells[at + 1].type))
			continue;

		uint64_t track = find_track(perfetto, TRACK_OF_MEMORY, at, &is_new);
		if (is_new)
			packet_counter_track(&perfetto->packets, track, names[at], is_bytes);
		packet_counter(&perfetto->packets, track, cells[0].integer, cells[at].integer);
	}
}

static void add_segment(struct perfetto *perfetto, const struct table_spec *table,
			const struct cell *cells)
{
	struct packet_slice slice = {
		named_track(perfetto, TRACK_OF_PATH, 0, NULL, "Critical path"),
		"critical_path",
		text_of(cell_named(table, cells, "explanation")),
		cells[0].integer,
		cells[0].integer + cells[1].integer,
		table->columns + 2,
		cells + 2,
		table->column_count - 2,
	};

	packet_slice(&perfetto->packets, &slice);
}

static void log_row(struct exporter *exporter, const struct table_spec *table,
		    const struct cell *cells)
{
	struct perfetto *perfetto = (struct perfetto *)exporter;

	if (table == &span_slices)
		add_slice(perfetto, cells);
	else if (table == &span_wakeups || table == &span_open_wakeups)
		add_wakeup(perfetto, cells);
	else if (table == &span_calls)
		add_call(perfetto, cells);
	else if (table == &span_interrupts || table == &span_open_interrupts)
		add_interrupt(perfetto, cells);
	else if (table == &span_requests)
		add_request(perfetto, cells);
	else if (table == &span_memory_levels)
		add_levels(perfetto, cells);
	else
		add_segment(perfetto, table, cells);
	if (UNLIKELY(perfetto->packets.out.failure) && !exporter->error)
		exporter->error = stream_error(&perfetto->packets.out);
}

static void add_tasks(struct exporter *exporter, const struct table *table)
{
	struct packets *packets = &((struct perfetto *)exporter)->packets;

	for (size_t row = 0; row < table->row_count; row++) {
		const struct cell *cells = table_row(table, row);
		int32_t tid = (int32_t)cell_named(table->spec, cells, "tid").integer;
		int32_t pid = (int32_t)cell_named(table->spec, cells, "pid").integer ?: tid;
		const char *comm = text_of(cell_named(table->spec, cells, "comm"));

		if (tid && tid == pid)
			packet_process(packets, pid,
				       (int32_t)cell_named(table->spec, cells, "ppid").integer,
				       comm);
		if (tid)
			packet_thread(packets, tid, pid, comm);
	}
}

static void finish(struct exporter *exporter, const struct outcome *outcome)
{
	struct perfetto *perfetto = (struct perfetto *)exporter;

	for (uint32_t cpu = 0; cpu < perfetto->cpus.count; cpu++)
		go_idle(perfetto, cpu);
	stream_flush(&perfetto->packets.out);
	exporter->error = exporter->error ?: stream_error(&perfetto->packets.out);
}

static void free_perfetto(struct exporter *exporter)
{
	struct perfetto *perfetto = (struct perfetto *)exporter;

	packets_deinit(&perfetto->packets);
	KEYED_FREE(&perfetto->tracks);
	VEC_FREE(&perfetto->cpus);
	intern_pool_deinit(&perfetto->names);
	free(perfetto);
}

struct exporter *perfetto_exporter_new(int fd)
{
	struct perfetto *perfetto = NEW(struct perfetto);

	perfetto->exporter = (struct exporter){ log_row, add_tasks, finish, free_perfetto };
	perfetto->packets.out.fd = fd;
	return &perfetto->exporter;
}
