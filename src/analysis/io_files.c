/* Bytes and time in the system calls on files, pipes and sockets. */
#include "analysis/errors.h"
#include "analysis/latency.h"
#include "base/text.h"
#include "model/call_memory.h"
#include "model/file_calls.h"

/* clang-format off */
#define PATH_COLUMN { "path", "PATH", UNIT_TEXT, RULE_KEY, LEVEL_TEXT }
#define TYPE_COLUMN(level) { "type", "TYPE", UNIT_TEXT, RULE_KEY, level }
#define SYSCALL_COLUMN { "syscall", "SYSCALL", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, .width = 10 }
#define USAGE_COLUMNS(read_name, read_heading, written_name, written_heading) \
	{ read_name, read_heading, UNIT_BYTES, RULE_SUM, LEVEL_TEXT }, \
	{ written_name, written_heading, UNIT_BYTES, RULE_SUM, LEVEL_TEXT }, \
	{ "bytes", "BYTES", UNIT_BYTES, RULE_SUM, LEVEL_WIDE }, \
	{ "calls", "CALLS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT }, \
	{ "reads", "READS", UNIT_COUNT, RULE_SUM, LEVEL_WIDE }, \
	{ "writes", "WRITES", UNIT_COUNT, RULE_SUM, LEVEL_WIDE }, \
	{ "errors", "ERRORS", UNIT_COUNT, RULE_SUM, LEVEL_WIDE }, \
	{ "unsized_calls", "UNSIZED", UNIT_COUNT, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true }, \
	{ "unsure_calls", "UNSURE", UNIT_COUNT, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true }, \
	{ "untimed_calls", "UNTIMED", UNIT_COUNT, RULE_SUM, LEVEL_WIDE }, \
	HISTOGRAM_COLUMN("durations"), \
	{ "total_ns", "TIME", UNIT_NS, RULE_SUM_OF, LEVEL_TEXT, "durations" }, \
	{ "mean_ns", "MEAN", UNIT_NS, RULE_MEAN_OF, LEVEL_WIDE, "durations" }, \
	{ "p50_ns", "P50", UNIT_NS, RULE_P50_OF, LEVEL_WIDE, "durations" }, \
	{ "p99_ns", "P99", UNIT_NS, RULE_P99_OF, LEVEL_WIDE, "durations" }, \
	{ "max_ns", "MAX", UNIT_NS, RULE_MAX_OF, LEVEL_WIDE, "durations" }
#define FILE_USAGE_COLUMNS USAGE_COLUMNS("read_bytes", "READ", "written_bytes", "WRITTEN")

static const struct table_spec files_table = {
	"io_files", "I/O by task and file (times include sleep)", .order = "bytes,total_ns,calls",
	COLUMNS(TASK_COLUMNS, FILE_USAGE_COLUMNS, TYPE_COLUMN(LEVEL_WIDE), PATH_COLUMN,
		{ "fd", NULL, UNIT_ID, RULE_MIN, LEVEL_HIDDEN },
		{ "short_name", NULL, UNIT_TEXT, RULE_SAME, LEVEL_HIDDEN }),
};

static const struct table_spec threads_table = {
	"io_threads", "I/O by task", .order = "bytes,total_ns,calls",
	COLUMNS(TASK_COLUMNS, FILE_USAGE_COLUMNS,
		{ "file_bytes", "FILES", UNIT_BYTES, RULE_SUM, LEVEL_TEXT },
		{ "socket_bytes", "SOCKETS", UNIT_BYTES, RULE_SUM, LEVEL_TEXT },
		{ "pipe_bytes", "PIPES", UNIT_BYTES, RULE_SUM, LEVEL_WIDE },
		{ "other_bytes", "OTHER", UNIT_BYTES, RULE_SUM, LEVEL_WIDE },
		{ "unknown_bytes", "UNKNOWN", UNIT_BYTES, RULE_SUM, LEVEL_WIDE }),
};

static const struct table_spec paths_table = {
	"io_paths", "I/O by file", .order = "bytes,total_ns,calls",
	COLUMNS(FILE_USAGE_COLUMNS, TYPE_COLUMN(LEVEL_TEXT),
		{ "owner_pid", "OF PID", UNIT_ID, RULE_KEY, LEVEL_TEXT }, PATH_COLUMN),
};

static const struct table_spec peers_table = {
	"io_peers", "Sockets by task and peer", .order = "bytes,calls", .hidden_when_empty = true,
	COLUMNS(TASK_COLUMNS, USAGE_COLUMNS("received_bytes", "RECEIVED", "sent_bytes", "SENT"),
		{ "peer", "PEER", UNIT_TEXT, RULE_KEY, LEVEL_TEXT }),
};

static const struct table_spec calls_table = {
	"io_calls", "I/O by task, file and call", .order = "bytes,total_ns,calls",
	COLUMNS(TASK_COLUMNS, SYSCALL_COLUMN, { "kind", "KIND", UNIT_TEXT, RULE_KEY, LEVEL_WIDE },
		FILE_USAGE_COLUMNS, TYPE_COLUMN(LEVEL_WIDE), PATH_COLUMN),
};

static const struct table_spec totals_table = {
	"io_totals", "All I/O calls", .shape = SHAPE_TOTALS, COLUMNS(FILE_USAGE_COLUMNS),
};

static const struct table_spec unseen_table = {
	"io_unseen", "I/O that makes no calls to count", .order = "calls",
	COLUMNS(TASK_COLUMNS, { "means", "MEANS", UNIT_TEXT, RULE_KEY, LEVEL_TEXT },
		{ "calls", "CALLS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT }, PATH_COLUMN),
};

/* A log cannot leave out the columns that turn out to be all 0, so it has fewer in text. */
#define CALL_COLUMNS(memory_level) \
	COLUMNS({ "begin_ns", "BEGAN", UNIT_TIMESTAMP, RULE_KEY, LEVEL_TEXT }, \
		{ "duration_ns", "TOOK", UNIT_NS, RULE_SUM, LEVEL_TEXT }, \
		{ "kind", "KIND", UNIT_TEXT, RULE_KEY, LEVEL_WIDE, .width = 8 }, \
		LOG_TASK_COLUMNS, \
		{ "cpu", "CPU", UNIT_ID, RULE_KEY, LEVEL_WIDE }, \
		SYSCALL_COLUMN, \
		{ "fd", "FD", UNIT_ID, RULE_KEY, LEVEL_WIDE }, \
		{ "bytes", "BYTES", UNIT_BYTES, RULE_SUM, LEVEL_TEXT }, \
		{ "errno", "ERRNO", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, .width = 6 }, \
		MEMORY_COLUMN("allocated_pages", "+PG", UNIT_PAGES, memory_level), \
		MEMORY_COLUMN("freed_pages", "-PG", UNIT_PAGES, memory_level), \
		MEMORY_COLUMN("written_back_pages", "WB", UNIT_PAGES, memory_level), \
		MEMORY_COLUMN("kswapd_wakeups", "KSWAPD", UNIT_COUNT, memory_level), \
		PATH_COLUMN, \
		{ "destination", "DESTINATION", UNIT_TEXT, RULE_KEY, LEVEL_WIDE })
#define MEMORY_COLUMN(name, heading, unit, level) \
	{ name, heading, unit, RULE_SUM, level, .shown_unless_zero = true }

static const struct latency_spec latencies = {
	.classes = { "open", "read", "write", "copy", "sync", "metadata", "close" },
	LATENCY_CLASS_TABLES("io", "Time in an I/O call"),
	.top = { "io_top", "Longest I/O calls (pages: +PG allocated, -PG freed, WB written back)",
		 .order = "duration_ns,begin_ns", CALL_COLUMNS(LEVEL_TEXT) },
	.log = { "io_log", "All I/O calls, as they end", .shape = SHAPE_LOG,
		 CALL_COLUMNS(LEVEL_WIDE) },
};
/* clang-format on */

enum direction {
	READING,
	WRITING,
	DIRECTION_COUNT
};

struct usage {
	uint64_t bytes[DIRECTION_COUNT], transfers[DIRECTION_COUNT];
	bool has_unsized[DIRECTION_COUNT];
	uint64_t calls, errors, unsized_calls, unsure_calls;
	struct histogram durations;
};

/* A copy between two files has a row for each, and its call and time count in both. */
struct file_row {
	struct key key;
	task_id task;
	file_id file;
	uint32_t call;
	enum file_operation operation;
	bool is_destination;
	struct usage usage;
	int32_t fd; /* of its first call; negative if unknown */
};

struct unseen_row {
	struct key key; /* the task and the file; the means */
	uint64_t calls;
};

struct files_state {
	struct scope *scope;
	const struct files *files;
	struct call_memory *memory; /* NULL unless calls are listed */
	struct latency_views views;
	KEYED(struct file_row) rows;
	KEYED(struct unseen_row) unseen;
};

/* Page events can be most of a trace, so they are read only for the lists of calls. */
static bool lists_calls(const struct request *request)
{
	return request_wants(request, &latencies.top) || request_wants(request, &latencies.log);
}

static void adjust_reading(const struct request *request, struct read_request *reading)
{
	if (lists_calls(request))
		reading->kinds |= model_parts_kinds(PARTS(&call_memory_part));
}

static struct error *prepare(struct model *model, const struct request *request,
			     warning_list *warnings)
{
	if (lists_calls(request))
		model_use(model, &call_memory_part);
	return NULL;
}

static void begin(void *opaque)
{
	struct files_state *state = opaque;

	state->files = file_calls_files(model_use(state->scope->model, &file_calls_part));
	if (lists_calls(state->scope->request))
		state->memory = model_use(state->scope->model, &call_memory_part);
	latency_open(&state->views, state->scope, &latencies);
}

static struct usage *count_call(struct files_state *state, const struct file_call_notice *io,
				bool is_destination)
{
	const struct call_notice *call = io->call;
	file_id file = is_destination ? io->destination : io->file;
	struct file_row *row =
		KEYED_AT(&state->rows, (uint64_t)call->task << 32 | file,
			 (uint64_t)call->call << 32 | io->operation << 1 | is_destination);

	if (UNLIKELY(!row->usage.calls))
		*row = (struct file_row){ row->key,
					  call->task,
					  file,
					  call->call,
					  io->operation,
					  is_destination,
					  .fd = is_destination ? -1 : io->fd };
	row->usage.calls++;
	row->usage.errors += call_errno(call) != 0;
	row->usage.unsized_calls += io->is_unsized;
	row->usage.unsure_calls += io->is_unsure;
	if (call->is_timed)
		histogram_add(&row->usage.durations, state->scope->model->now_ns - call->begin_ns);
	return &row->usage;
}

static void count_bytes(struct usage *usage, const struct file_call_notice *io,
			enum direction direction)
{
	usage->bytes[direction] += io->size_bytes;
	usage->transfers[direction] += !call_errno(io->call);
	usage->has_unsized[direction] |= io->is_unsized;
}

static struct cell cell_path(const struct files_state *state, file_id file)
{
	return cell_text(files_at(state->files, file)->path);
}

static struct cell cell_type(const struct files_state *state, file_id file)
{
	return cell_text(file_type_name(files_at(state->files, file)->type));
}

static struct cell cell_memory(const struct memory_activity *memory, enum event_kind kind,
			       uint64_t count)
{
	return cell_if(memory->recorded & EVENT_BIT(kind), cell_unsigned(count));
}

static void list_call(struct files_state *state, const struct file_call_notice *io, bool has_size)
{
	struct model *model = state->scope->model;
	const struct call_notice *call = io->call;
	struct memory_activity memory = call_memory_activity(state->memory, call->task);

	LATENCY_ROW(&state->views, io->operation, call->begin_ns, model->now_ns - call->begin_ns,
		    LOG_TASK_CELLS(model, call->task), cell_cpu(call->cpu),
		    cell_text(call_name(call->call)), cell_id(io->fd),
		    cell_if(has_size, cell_unsigned(io->size_bytes)),
		    cell_errno(model, call_errno(call)),
		    cell_memory(&memory, EV_PAGE_ALLOC, memory.allocated_pages),
		    cell_memory(&memory, EV_PAGE_FREE, memory.freed_pages),
		    cell_memory(&memory, EV_WRITEBACK, memory.written_back_pages),
		    cell_memory(&memory, EV_KSWAPD_REQUEST, memory.kswapd_wakeups),
		    cell_path(state, io->file), cell_path(state, io->destination));
}

static void on_file_call(void *opaque, const void *notice)
{
	struct files_state *state = opaque;
	struct model *model = state->scope->model;
	const struct file_call_notice *io = notice;
	const struct call_notice *call = io->call;
	uint64_t ns = model->now_ns - call->begin_ns;
	bool reads = io->operation == FILE_READ || io->operation == FILE_COPY;
	bool writes = io->operation == FILE_WRITE || io->operation == FILE_COPY;

	if (!scope_selects(state->scope, call->task, call->cpu) ||
	    !request_selects_size(state->scope->request, io->size_bytes) ||
	    (call->call == CALL_connect && state->scope->request->omits_connects) ||
	    (call->is_timed ? !latency_selects(&state->views, ns)
			    : latency_is_bounded(&state->views)))
		return;

	struct usage *usage = count_call(state, io, false);
	if (reads)
		count_bytes(usage, io, READING);
	if (reads && writes && io->destination != io->file)
		usage = count_call(state, io, true);
	if (writes)
		count_bytes(usage, io, WRITING);
	if (call->is_timed && UNLIKELY(ns >= state->views.row_from_ns))
		list_call(state, io, (reads || writes) && !io->is_unsized && !call_errno(call));
	else if (call->is_timed)
		latency_tell(&state->views, io->operation, ns);
}

static void on_unseen(void *opaque, const void *notice)
{
	struct files_state *state = opaque;
	const struct unseen_io_notice *unseen = notice;
	task_id task = unseen->call->task;

	if (scope_selects(state->scope, task, unseen->call->cpu))
		KEYED_AT(&state->unseen, (uint64_t)task << 32 | unseen->file, unseen->means)
			->calls++;
}

static void add_usage(struct usage *sum, const struct usage *part, bool with_calls)
{
	for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
		sum->bytes[direction] += part->bytes[direction];
		sum->transfers[direction] += part->transfers[direction];
		sum->has_unsized[direction] |= part->has_unsized[direction];
	}
	if (!with_calls)
		return;
	sum->calls += part->calls;
	sum->errors += part->errors;
	sum->unsized_calls += part->unsized_calls;
	sum->unsure_calls += part->unsure_calls;
	histogram_merge(&sum->durations, &part->durations);
}

static uint64_t all_bytes(const struct usage *usage)
{
	return usage->bytes[READING] + usage->bytes[WRITING];
}

/* With unsized calls it is a lower bound, and a bound of 0 says nothing. */
static struct cell cell_bytes(uint64_t bytes, bool has_unsized)
{
	return cell_if(bytes || !has_unsized, cell_unsigned(bytes));
}

#define USAGE_CELLS(usage)                                                                   \
	cell_bytes((usage)->bytes[READING], (usage)->has_unsized[READING]),                  \
		cell_bytes((usage)->bytes[WRITING], (usage)->has_unsized[WRITING]),          \
		cell_bytes(all_bytes(usage), (usage)->unsized_calls),                        \
		cell_unsigned((usage)->calls), cell_unsigned((usage)->transfers[READING]),   \
		cell_unsigned((usage)->transfers[WRITING]), cell_unsigned((usage)->errors),  \
		cell_unsigned((usage)->unsized_calls), cell_unsigned((usage)->unsure_calls), \
		cell_unsigned((usage)->calls - (usage)->durations.count),                    \
		cell_histogram(&(usage)->durations)

/* Some rows, added up. */
struct group {
	struct key key;
	task_id task; /* of the first */
	file_id file;
	struct cell fd;
	struct usage usage;
	uint64_t bytes_by_type[FILE_OTHER + 1];
};

struct view_of_rows {
	const struct table_spec *table;
	/* False leaves the row out. */
	bool (*key_of)(const struct files_state *state, const struct file_row *row,
		       struct key *ret);
	void (*add_row)(const struct files_state *state, struct table *table,
			const struct group *group);
	bool spans_files; /* so that a copy is one call, not one for each file */
};

static bool key_of_file(const struct files_state *state, const struct file_row *row,
			struct key *ret)
{
	*ret = (struct key){ row->task, row->file };
	return true;
}

static void add_file(const struct files_state *state, struct table *table,
		     const struct group *group)
{
	const struct file *file = files_at(state->files, group->file);
	const char *slash = file->type == FILE_REGULAR ? strrchr(file->path, '/') : NULL;

	TABLE_ADD(table, TASK_CELLS(state->scope, group->task), USAGE_CELLS(&group->usage),
		  cell_type(state, group->file), cell_text(file->path), group->fd,
		  cell_text(slash && slash[1] ? slash + 1 : file->path));
}

static bool key_of_thread(const struct files_state *state, const struct file_row *row,
			  struct key *ret)
{
	*ret = (struct key){ row->task };
	return true;
}

/* Bytes of an unknown type may be of any, so none of those is known to be 0. */
static void add_thread(const struct files_state *state, struct table *table,
		       const struct group *group)
{
	const uint64_t *bytes = group->bytes_by_type;
	bool unknown = bytes[FILE_UNKNOWN] || group->usage.unsized_calls;

	TABLE_ADD(table, TASK_CELLS(state->scope, group->task), USAGE_CELLS(&group->usage),
		  cell_bytes(bytes[FILE_REGULAR], unknown), cell_bytes(bytes[FILE_SOCKET], unknown),
		  cell_bytes(bytes[FILE_PIPE], unknown),
		  cell_bytes(bytes[FILE_DEVICE] + bytes[FILE_KERNEL] + bytes[FILE_OTHER], unknown),
		  cell_unsigned(bytes[FILE_UNKNOWN]));
}

static int32_t owner_of(const struct files_state *state, task_id id, file_id file)
{
	const struct task *task = scope_task(state->scope, id);

	if (!files_at(state->files, file)->is_local)
		return NO_TID;
	return task->pid == NO_TID ? task->tid : task->pid;
}

static bool key_of_path(const struct files_state *state, const struct file_row *row,
			struct key *ret)
{
	*ret = (struct key){ row->file, (uint32_t)owner_of(state, row->task, row->file) };
	return true;
}

static void add_path(const struct files_state *state, struct table *table,
		     const struct group *group)
{
	TABLE_ADD(table, USAGE_CELLS(&group->usage), cell_type(state, group->file),
		  cell_id(owner_of(state, group->task, group->file)),
		  cell_path(state, group->file));
}

static bool key_of_peer(const struct files_state *state, const struct file_row *row,
			struct key *ret)
{
	*ret = (struct key){ row->task, (uintptr_t)files_at(state->files, row->file)->peer };
	return ret->minor && row->operation >= FILE_READ && row->operation <= FILE_COPY;
}

static void add_peer(const struct files_state *state, struct table *table,
		     const struct group *group)
{
	TABLE_ADD(table, TASK_CELLS(state->scope, group->task), USAGE_CELLS(&group->usage),
		  cell_text(files_at(state->files, group->file)->peer));
}

static void report_view(struct files_state *state, const struct view_of_rows *view)
{
	struct table *table = scope_table(state->scope, view->table);
	KEYED(struct group) groups = { 0 };

	VEC_FOR_EACH(row, &state->rows) {
		struct key key;

		if (!view->key_of(state, row, &key))
			continue;

		struct group *group = KEYED_AT(&groups, key.major, key.minor);
		group->task = row->task;
		group->file = row->file;
		if (group->fd.type == CELL_UNKNOWN && row->operation != FILE_METADATA)
			group->fd = cell_id(row->fd);
		group->bytes_by_type[files_at(state->files, row->file)->type] +=
			all_bytes(&row->usage);
		add_usage(&group->usage, &row->usage, !(view->spans_files && row->is_destination));
	}
	VEC_FOR_EACH(group, &groups) {
		view->add_row(state, table, group);
		histogram_deinit(&group->usage.durations);
	}
	KEYED_FREE(&groups);
}

static void report_calls(struct files_state *state)
{
	struct scope *scope = state->scope;
	struct table *table = scope_table(scope, &calls_table);

	VEC_FOR_EACH(row, &state->rows)
		TABLE_ADD(table, TASK_CELLS(scope, row->task), cell_text(call_name(row->call)),
			  cell_text(latencies.classes[row->operation]), USAGE_CELLS(&row->usage),
			  cell_type(state, row->file), cell_path(state, row->file));
	table_merge_equal_rows(&VEC_LAST(&scope->tables));
}

/* Nearly every program maps its locale or some cache privately. */
static bool is_worth_a_warning(enum unseen_io means, const struct file *file)
{
	return means != UNSEEN_PRIVATE_MAPPING ||
	       (file->type == FILE_REGULAR && !text_after(file->path, "/usr/") &&
		!text_after(file->path, "/lib") && !text_after(file->path, "/etc/"));
}

static void report_unseen(struct files_state *state)
{
	static const char *const means[] = { "io_uring", "aio", "shared_mapping",
					     "private_mapping" };
	struct scope *scope = state->scope;
	struct table *table = scope_table(scope, &unseen_table);
	bool is_used[ARRAY_SIZE(means)] = { false };

	VEC_FOR_EACH(row, &state->unseen) {
		file_id file = (file_id)row->key.major;

		TABLE_ADD(table, TASK_CELLS(scope, (task_id)(row->key.major >> 32)),
			  cell_text(means[row->key.minor]), cell_unsigned(row->calls),
			  cell_path(state, file));
		is_used[row->key.minor] |= is_worth_a_warning((enum unseen_io)row->key.minor,
							      files_at(state->files, file));
	}
	if (is_used[UNSEEN_IO_URING] || is_used[UNSEEN_AIO])
		warn_about(
			scope->warnings, "asynchronous_io",
			"some tasks use io_uring or aio, whose reads and writes make no calls and "
			"count only at the disks; 'kblame io --table io_unseen' lists them");
	if ((is_used[UNSEEN_SHARED_MAPPING] || is_used[UNSEEN_PRIVATE_MAPPING]) &&
	    !scope->request->is_summary)
		warn_about(
			scope->warnings, "mapped_files",
			"some tasks map files, whose reads and writes make no calls and count only "
			"at the disks; 'kblame io --table io_unseen' lists them");
}

static void explain_shortfalls(struct files_state *state, const struct usage *total)
{
	struct scope *scope = state->scope;
	bool lacks_opened = false, lacks_earlier = false;

	VEC_FOR_EACH(row, &state->rows) {
		if (!row->file || files_at(state->files, row->file)->type != FILE_UNKNOWN)
			continue;
		lacks_opened |= row->call == CALL_open || row->call == CALL_openat;
		lacks_earlier |= all_bytes(&row->usage) > 0;
	}
	if (lacks_opened && !scope->model->info->lttng_version)
		scope_warn_not_recorded(scope, "io", "names of opened files",
					"rows are per descriptor, as [fd N]");
	else if (lacks_earlier && !scope_recorded(scope, EV_KNOWN_FD))
		scope_warn_not_recorded(scope, "io", "names of the files that were already open",
					"their rows are per descriptor, as [fd N]");
	else if (lacks_earlier && !scope->request->is_summary)
		warn_about(scope->warnings, "unnamed_descriptors",
			   "a descriptor is shown as [fd N] if it came from an ioctl or over a "
			   "socket, "
			   "or was used before the state dump listed it");
	if (total->unsure_calls)
		warn_about(
			scope->warnings, "unsure_file_names",
			"a lost event may have closed a descriptor or changed a directory, so the "
			"calls counted as unsure may have been on another file");
	if (file_calls_may_miss_some(model_use(scope->model, &file_calls_part)))
		warn_about(
			scope->warnings, "unknown_architecture",
			"the trace does not name its architecture, so the system calls that have "
			"only numbers are left out; give it with --arch");
	if (total->unsized_calls)
		warn_about(
			scope->warnings, "unsized_calls",
			"the trace does not say how many bytes sendmmsg, recvmmsg or a call with "
			"no recorded result moved; they are counted as unsized");
}

static void report(void *opaque)
{
	static const struct view_of_rows views[] = {
		{ &files_table, key_of_file, add_file },
		{ &threads_table, key_of_thread, add_thread, .spans_files = true },
		{ &paths_table, key_of_path, add_path },
		{ &peers_table, key_of_peer, add_peer },
	};
	struct files_state *state = opaque;
	struct usage total = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(views); i++)
		if (scope_wants(state->scope, views[i].table))
			report_view(state, &views[i]);
	if (scope_wants(state->scope, &calls_table))
		report_calls(state);
	VEC_FOR_EACH(row, &state->rows) {
		add_usage(&total, &row->usage, !row->is_destination);
		if (!row->is_destination)
			latency_include(&state->views, row->operation, &row->usage.durations);
	}
	TABLE_ADD(scope_table(state->scope, &totals_table), USAGE_CELLS(&total));
	latency_report(&state->views);
	report_unseen(state);
	explain_shortfalls(state, &total);
	histogram_deinit(&total.durations);
}

static void deinit(void *opaque)
{
	struct files_state *state = opaque;

	VEC_FOR_EACH(row, &state->rows)
		histogram_deinit(&row->usage.durations);
	KEYED_FREE(&state->rows);
	KEYED_FREE(&state->unseen);
	latency_deinit(&state->views);
}

const struct analysis io_files_analysis = {
	.command = "io",
	.events = "system-call events",
	.needs = EVENT_BIT(EV_SYSCALL_EXIT),
	.reads = EVENT_BIT(EV_WRITEBACK) | EVENT_BIT(EV_KSWAPD_REQUEST),
	.parts = PARTS(&file_calls_part),
	.tables = TABLES({ &files_table, VIEW_MAIN, true }, { &threads_table, VIEW_MAIN },
			 { &paths_table, VIEW_MAIN }, { &peers_table, VIEW_MAIN },
			 LATENCY_OFFERS(latencies, false), { &totals_table, VIEW_DETAIL, true },
			 { &unseen_table, VIEW_DETAIL }, { &calls_table, VIEW_BY_NAME }),
	.panels = PANELS({ "Files", &totals_table, "{read_bytes} read, {written_bytes} written",
			   &files_table, "{comm}[: {short_name}]", "bytes" }),
	.adjust_reading = adjust_reading,
	.prepare = prepare,
	.state_size = sizeof(struct files_state),
	.open = begin,
	.on[NOTICE_FILE_CALL] = on_file_call,
	.on[NOTICE_UNSEEN_IO] = on_unseen,
	.report = report,
	.deinit = deinit,
};
