#include "output/export/perfetto.h"

#include <stdio.h>

#include "analysis/spans/spans.h"
#include "analysis/why/why.h"
#include "base/text.h"
#include "output/export/perfetto_packets.h"

#define USUAL_PRIORITY 120
/* Above every real tid. A thread runs on one CPU at a time, so each CPU has its own. */
#define FIRST_UNKNOWN_TID (1 << 22)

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

static struct packet_task task_of(struct perfetto *perfetto, struct cell tid, struct cell prio,
				  struct cell comm)
{
	return (struct packet_task){ (int32_t)tid.integer,
				     prio.type ? (int32_t)prio.integer : USUAL_PRIORITY,
				     intern_keep(&perfetto->names, cell_to_text(comm)) };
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
static void add_slice(struct perfetto *perfetto, const struct slice_span_row *row)
{
	uint32_t cpu = (uint32_t)row->cpu.integer;
	struct last_slice *last = VEC_REACH(&perfetto->cpus, cpu);
	struct packet_task task = task_of(perfetto, row->tid, row->prio, row->comm);

	if (!row->task_id.integer)
		task = (struct packet_task){ FIRST_UNKNOWN_TID + (int32_t)cpu, USUAL_PRIORITY,
					     "(unknown)" };
	if (!last->task.tid || last->end_ns < row->begin_ns.integer)
		go_idle(perfetto, cpu);
	packet_switch(&perfetto->packets, row->begin_ns.integer, cpu, last->task, last->end_state,
		      task);
	*last = (struct last_slice){ task, row->end_ns.integer,
				     kernel_state(cell_to_text(row->end_state)) };
}

static void add_wakeup(struct perfetto *perfetto, const struct wakeup_span_row *row)
{
	packet_waking(&perfetto->packets, row->begin_ns.integer, (uint32_t)row->cpu.integer,
		      (int32_t)row->waker_tid.integer,
		      task_of(perfetto, row->tid, row->prio, row->comm));
}

/* The columns from `first` on, which is a cell of `row`, are its arguments. */
static struct packet_slice with_arguments(struct packet_slice slice, const struct table_spec *table,
					  const void *row, const struct cell *first)
{
	size_t skipped = (size_t)(first - (const struct cell *)row);

	slice.columns = table->columns + skipped;
	slice.cells = first;
	slice.count = table->column_count - skipped;
	return slice;
}

/* What has no beginning is an instant. */
static struct packet_slice slice_of(const struct table_spec *table, const void *row,
				    const struct cell *first_argument, const char *category,
				    struct cell name)
{
	const struct span_row *span = row;
	struct packet_slice slice = {
		.category = category,
		.name = cell_to_text(name),
		.begin_ns = (span->begin_ns.type ? span->begin_ns : span->end_ns).integer,
		.end_ns = span->end_ns.type ? span->end_ns.integer : SLICE_HAS_NO_END,
	};

	return with_arguments(slice, table, row, first_argument);
}

static void add_call(struct perfetto *perfetto, const struct call_span_row *row)
{
	struct packet_slice slice =
		slice_of(&span_calls, row, &row->syscall, "syscall", row->syscall);
	struct cell tid = row->tid, pid = row->pid.type ? row->pid : tid;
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
static void add_interrupt(struct perfetto *perfetto, const struct interrupt_span_row *row)
{
	struct packet_slice slice =
		slice_of(&span_interrupts, row, &row->kind, "interrupt", row->name);
	uint64_t cpu = row->cpu.integer;
	bool is_soft = text_equal(row->kind.text, "soft");
	char name[32];

	snprintf(name, sizeof(name), "CPU %u %s", (unsigned)cpu, is_soft ? "softirq" : "irq");
	slice.track =
		named_track(perfetto, TRACK_OF_INTERRUPTS, cpu * 2 + is_soft, "Interrupts", name);
	packet_slice(&perfetto->packets, &slice);
}

/* Requests overlap, so each takes its device's first free track. The viewer joins the tracks. */
static void add_request(struct perfetto *perfetto, const struct request_span_row *row)
{
	struct packet_slice slice =
		slice_of(&span_requests, row, &row->tid, "block", row->operation);
	const char *device = cell_to_text(row->device);
	uint64_t lane = (uint64_t)intern_text(&perfetto->names, device) << 32;

	do
		slice.track =
			named_track(perfetto, TRACK_OF_REQUESTS, lane++, "Block requests", device);
	while (perfetto->tracks.items[slice.track - 1].busy_until_ns > slice.begin_ns);
	perfetto->tracks.items[slice.track - 1].busy_until_ns = slice.end_ns;
	packet_slice(&perfetto->packets, &slice);
}

static void add_level(struct perfetto *perfetto, uint64_t time_ns, struct cell level,
		      const char *name, bool is_bytes)
{
	bool is_new;

	if (!level.type)
		return;

	uint64_t track = find_track(perfetto, TRACK_OF_MEMORY, (uintptr_t)name, &is_new);
	if (is_new)
		packet_counter_track(&perfetto->packets, track, name, is_bytes);
	packet_counter(&perfetto->packets, track, time_ns, level.integer);
}

static void add_levels(struct perfetto *perfetto, const struct memory_level_row *row)
{
	add_level(perfetto, row->time_ns.integer, row->slab_bytes, "Live slab", true);
	add_level(perfetto, row->time_ns.integer, row->page_bytes, "Live pages", true);
	if (!row->page_bytes.type)
		add_level(perfetto, row->time_ns.integer, row->pages, "Live pages (count)", false);
}

static void add_segment(struct perfetto *perfetto, const struct why_log_row *row)
{
	struct packet_slice slice = {
		named_track(perfetto, TRACK_OF_PATH, 0, NULL, "Critical path"), "critical_path",
		cell_to_text(row->explanation), row->begin_ns.integer,
		row->begin_ns.integer + row->duration_ns.integer
	};

	slice = with_arguments(slice, &why_log_table, row, &row->cause);
	packet_slice(&perfetto->packets, &slice);
}

static void log_row(struct exporter *exporter, const struct table_spec *table,
		    const struct cell *cells)
{
	struct perfetto *perfetto = (struct perfetto *)exporter;
	const void *row = cells;

	if (table == &span_slices || table == &span_unknown_slices)
		add_slice(perfetto, row);
	else if (table == &span_wakeups || table == &span_open_wakeups)
		add_wakeup(perfetto, row);
	else if (table == &span_calls)
		add_call(perfetto, row);
	else if (table == &span_interrupts || table == &span_open_interrupts)
		add_interrupt(perfetto, row);
	else if (table == &span_requests)
		add_request(perfetto, row);
	else if (table == &span_memory_levels)
		add_levels(perfetto, row);
	else
		add_segment(perfetto, row);
	if (UNLIKELY(perfetto->packets.out.failure) && !exporter->error)
		exporter->error = stream_error(&perfetto->packets.out);
}

static void add_tasks(struct exporter *exporter, const struct table *table)
{
	struct packets *packets = &((struct perfetto *)exporter)->packets;

	TABLE_FOR_EACH(task_span_row, row, table) {
		int32_t tid = (int32_t)row->tid.integer;
		int32_t pid = (int32_t)row->pid.integer ?: tid;
		const char *comm = cell_to_text(row->comm);

		if (tid && tid == pid)
			packet_process(packets, pid, (int32_t)row->ppid.integer, comm);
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
