#include "analysis/io/file_usage.h"

/* clang-format off */
const struct table_spec io_files_table = {
	"io_files", "I/O by task and file (times include sleep)", ROWS_OF(io_file_row),
	.order = COLUMNS(bytes, total_ns, calls), .diff.moved = COLUMNS(read_bytes, written_bytes),
};

const struct table_spec io_threads_table = {
	"io_threads", "I/O by task", ROWS_OF(io_thread_row),
	.order = COLUMNS(bytes, total_ns, calls),
};

const struct table_spec io_paths_table = {
	"io_paths", "I/O by file", ROWS_OF(io_path_row), .order = COLUMNS(bytes, total_ns, calls),
};

const struct table_spec io_peers_table = {
	"io_peers", "Sockets by task and peer", ROWS_OF(io_peer_row),
	.order = COLUMNS(bytes, calls), .hidden_when_empty = true,
};

const struct table_spec io_calls_table = {
	"io_calls", "I/O by task, file and call", ROWS_OF(io_call_row),
	.order = COLUMNS(bytes, total_ns, calls),
};

const struct table_spec io_totals_table = {
	"io_totals", "All I/O calls", ROWS_OF(io_totals_row), .shape = SHAPE_TOTALS,
	.diff.moved = COLUMNS(read_bytes, written_bytes),
};
/* clang-format on */

static struct cell cell_type(const struct file_usage *all, file_id file)
{
	return cell_text(file_type_name(files_at(all->files, file)->type));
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

/* clang-format off */
#define USAGE_CELLS(usage) USAGE_CELLS_AS(read_bytes, written_bytes, usage)
#define USAGE_CELLS_AS(read_name, written_name, usage) \
	.read_name = cell_at_least((usage)->bytes[READING], (usage)->has_unsized[READING]), \
	.written_name = cell_at_least((usage)->bytes[WRITING], (usage)->has_unsized[WRITING]), \
	.bytes = cell_at_least(usage_bytes(usage), (usage)->unsized_calls), \
	.calls = cell_unsigned((usage)->calls), \
	.reads = cell_unsigned((usage)->transfers[READING]), \
	.writes = cell_unsigned((usage)->transfers[WRITING]), \
	.errors = cell_unsigned((usage)->errors), \
	.unsized_calls = cell_unsigned((usage)->unsized_calls), \
	.unsure_calls = cell_unsigned((usage)->unsure_calls), \
	.untimed_calls = cell_unsigned((usage)->calls - (usage)->durations.count), \
	.durations = cell_histogram(&(usage)->durations)
/* clang-format on */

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
	bool (*key_of)(const struct file_usage *all, const struct file_row *row, struct key *ret);
	void (*add_row)(const struct file_usage *all, struct table *table,
			const struct group *group);
	bool spans_files; /* so that a copy is one call, not one for each file */
};

static bool key_of_file(const struct file_usage *all, const struct file_row *row, struct key *ret)
{
	*ret = (struct key){ row->task, row->file };
	return true;
}

static void add_file(const struct file_usage *all, struct table *table, const struct group *group)
{
	const struct file *file = files_at(all->files, group->file);
	const char *slash = file->type == FILE_REGULAR ? strrchr(file->path, '/') : NULL;

	TABLE_ADD(table, io_file_row, TASK_CELLS(all->scope, group->task),
		  USAGE_CELLS(&group->usage), .type = cell_type(all, group->file),
		  .path = cell_text(file->path), .fd = group->fd,
		  .short_name = cell_text(slash && slash[1] ? slash + 1 : file->path));
}

static bool key_of_thread(const struct file_usage *all, const struct file_row *row, struct key *ret)
{
	*ret = (struct key){ row->task };
	return true;
}

/* Bytes of an unknown type may be of any, so none of those is known to be 0. */
static void add_thread(const struct file_usage *all, struct table *table, const struct group *group)
{
	const uint64_t *bytes = group->bytes_by_type;
	bool unknown = bytes[FILE_UNKNOWN] || group->usage.unsized_calls;

	TABLE_ADD(table, io_thread_row, TASK_CELLS(all->scope, group->task),
		  USAGE_CELLS(&group->usage),
		  .file_bytes = cell_at_least(bytes[FILE_REGULAR], unknown),
		  .socket_bytes = cell_at_least(bytes[FILE_SOCKET], unknown),
		  .pipe_bytes = cell_at_least(bytes[FILE_PIPE], unknown),
		  .other_bytes = cell_at_least(
			  bytes[FILE_DEVICE] + bytes[FILE_KERNEL] + bytes[FILE_OTHER], unknown),
		  .unknown_bytes = cell_unsigned(bytes[FILE_UNKNOWN]));
}

static int32_t owner_of(const struct file_usage *all, task_id id, file_id file)
{
	const struct task *task = scope_task(all->scope, id);

	if (!files_at(all->files, file)->is_local)
		return NO_TID;
	return task->pid == NO_TID ? task->tid : task->pid;
}

static bool key_of_path(const struct file_usage *all, const struct file_row *row, struct key *ret)
{
	*ret = (struct key){ row->file, (uint32_t)owner_of(all, row->task, row->file) };
	return true;
}

static void add_path(const struct file_usage *all, struct table *table, const struct group *group)
{
	TABLE_ADD(table, io_path_row, USAGE_CELLS(&group->usage),
		  .type = cell_type(all, group->file),
		  .owner_pid = cell_id(owner_of(all, group->task, group->file)),
		  .path = file_usage_path(all, group->file));
}

static bool key_of_peer(const struct file_usage *all, const struct file_row *row, struct key *ret)
{
	*ret = (struct key){ row->task, (uintptr_t)files_at(all->files, row->file)->peer };
	return ret->minor && row->operation >= FILE_READ && row->operation <= FILE_COPY;
}

static void add_peer(const struct file_usage *all, struct table *table, const struct group *group)
{
	TABLE_ADD(table, io_peer_row, TASK_CELLS(all->scope, group->task),
		  USAGE_CELLS_AS(received_bytes, sent_bytes, &group->usage),
		  .peer = cell_text(files_at(all->files, group->file)->peer));
}

static void report_view(const struct file_usage *all, const struct view_of_rows *view)
{
	struct table *table = scope_table(all->scope, view->table);
	KEYED(struct group) groups = { 0 };

	VEC_FOR_EACH(row, &all->rows) {
		struct key key;

		if (!view->key_of(all, row, &key))
			continue;

		struct group *group = KEYED_AT(&groups, key.major, key.minor);
		group->task = row->task;
		group->file = row->file;
		if (group->fd.type == CELL_UNKNOWN && row->operation != FILE_METADATA)
			group->fd = cell_id(row->fd);
		group->bytes_by_type[files_at(all->files, row->file)->type] +=
			usage_bytes(&row->usage);
		add_usage(&group->usage, &row->usage, !(view->spans_files && row->is_destination));
	}
	VEC_FOR_EACH(group, &groups) {
		view->add_row(all, table, group);
		histogram_deinit(&group->usage.durations);
	}
	KEYED_FREE(&groups);
}

static void report_calls(const struct file_usage *all)
{
	struct scope *scope = all->scope;
	struct table *table = scope_table(scope, &io_calls_table);

	VEC_FOR_EACH(row, &all->rows)
		TABLE_ADD(table, io_call_row, TASK_CELLS(scope, row->task),
			  .syscall = cell_text(call_name(row->call)),
			  .kind = cell_text(io_latencies.classes[row->operation]),
			  USAGE_CELLS(&row->usage), .type = cell_type(all, row->file),
			  .path = file_usage_path(all, row->file));
	scope_merge_last_table(scope);
}

void file_usage_report(const struct file_usage *all, struct usage *ret_total)
{
	static const struct view_of_rows views[] = {
		{ &io_files_table, key_of_file, add_file },
		{ &io_threads_table, key_of_thread, add_thread, .spans_files = true },
		{ &io_paths_table, key_of_path, add_path },
		{ &io_peers_table, key_of_peer, add_peer },
	};

	for (size_t i = 0; i < ARRAY_SIZE(views); i++)
		if (scope_wants(all->scope, views[i].table))
			report_view(all, &views[i]);
	if (scope_wants(all->scope, &io_calls_table))
		report_calls(all);
	*ret_total = (struct usage){ 0 };
	VEC_FOR_EACH(row, &all->rows)
		add_usage(ret_total, &row->usage, !row->is_destination);

	struct table *totals = scope_table(all->scope, &io_totals_table);
	if (file_calls_may_miss_some(model_use(all->scope->model, &file_calls_part)))
		table_add_unknown_row(totals);
	else
		TABLE_ADD(totals, io_totals_row, USAGE_CELLS(ret_total));
}

void file_usage_deinit(struct file_usage *all)
{
	VEC_FOR_EACH(row, &all->rows)
		histogram_deinit(&row->usage.durations);
	KEYED_FREE(&all->rows);
}
