#include "analysis/io/file_usage.h"

/* clang-format off */
#define TYPE_COLUMN(level) { "type", "TYPE", UNIT_TEXT, RULE_KEY, level }
#define BYTES_COLUMN(name, heading, level) \
	{ name, heading, UNIT_BYTES, RULE_SUM, level, .is_lower_bound = true }
#define USAGE_COLUMNS(read_name, read_heading, written_name, written_heading) \
	BYTES_COLUMN(read_name, read_heading, LEVEL_TEXT), \
	BYTES_COLUMN(written_name, written_heading, LEVEL_TEXT), \
	BYTES_COLUMN("bytes", "BYTES", LEVEL_WIDE), \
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

const struct table_spec io_files_table = {
	"io_files", "I/O by task and file (times include sleep)", .order = "bytes,total_ns,calls",
	COLUMNS(TASK_COLUMNS, FILE_USAGE_COLUMNS, TYPE_COLUMN(LEVEL_WIDE), PATH_COLUMN,
		{ "fd", NULL, UNIT_ID, RULE_MIN, LEVEL_HIDDEN },
		{ "short_name", NULL, UNIT_TEXT, RULE_SAME, LEVEL_HIDDEN }),
};

const struct table_spec io_threads_table = {
	"io_threads", "I/O by task", .order = "bytes,total_ns,calls",
	COLUMNS(TASK_COLUMNS, FILE_USAGE_COLUMNS,
		BYTES_COLUMN("file_bytes", "FILES", LEVEL_TEXT),
		BYTES_COLUMN("socket_bytes", "SOCKETS", LEVEL_TEXT),
		BYTES_COLUMN("pipe_bytes", "PIPES", LEVEL_WIDE),
		BYTES_COLUMN("other_bytes", "OTHER", LEVEL_WIDE),
		{ "unknown_bytes", "UNKNOWN", UNIT_BYTES, RULE_SUM, LEVEL_WIDE }),
};

const struct table_spec io_paths_table = {
	"io_paths", "I/O by file", .order = "bytes,total_ns,calls",
	COLUMNS(FILE_USAGE_COLUMNS, TYPE_COLUMN(LEVEL_TEXT),
		{ "owner_pid", "OF PID", UNIT_ID, RULE_KEY, LEVEL_TEXT }, PATH_COLUMN),
};

const struct table_spec io_peers_table = {
	"io_peers", "Sockets by task and peer", .order = "bytes,calls", .hidden_when_empty = true,
	COLUMNS(TASK_COLUMNS, USAGE_COLUMNS("received_bytes", "RECEIVED", "sent_bytes", "SENT"),
		{ "peer", "PEER", UNIT_TEXT, RULE_KEY, LEVEL_TEXT }),
};

const struct table_spec io_calls_table = {
	"io_calls", "I/O by task, file and call", .order = "bytes,total_ns,calls",
	COLUMNS(TASK_COLUMNS, SYSCALL_COLUMN, { "kind", "KIND", UNIT_TEXT, RULE_KEY, LEVEL_WIDE },
		FILE_USAGE_COLUMNS, TYPE_COLUMN(LEVEL_WIDE), PATH_COLUMN),
};

const struct table_spec io_totals_table = {
	"io_totals", "All I/O calls", .shape = SHAPE_TOTALS, COLUMNS(FILE_USAGE_COLUMNS),
};
/* clang-format on */

static const char *const operation_names[] = FILE_OPERATION_NAMES;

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

/* With unsized calls it is a lower bound, and a bound of 0 says nothing. */
static struct cell cell_bytes(uint64_t bytes, bool has_unsized)
{
	return cell_if(bytes || !has_unsized, cell_unsigned(bytes));
}

#define USAGE_CELLS(usage)                                                                   \
	cell_bytes((usage)->bytes[READING], (usage)->has_unsized[READING]),                  \
		cell_bytes((usage)->bytes[WRITING], (usage)->has_unsized[WRITING]),          \
		cell_bytes(usage_bytes(usage), (usage)->unsized_calls),                      \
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

	TABLE_ADD(table, TASK_CELLS(all->scope, group->task), USAGE_CELLS(&group->usage),
		  cell_type(all, group->file), cell_text(file->path), group->fd,
		  cell_text(slash && slash[1] ? slash + 1 : file->path));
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

	TABLE_ADD(table, TASK_CELLS(all->scope, group->task), USAGE_CELLS(&group->usage),
		  cell_bytes(bytes[FILE_REGULAR], unknown), cell_bytes(bytes[FILE_SOCKET], unknown),
		  cell_bytes(bytes[FILE_PIPE], unknown),
		  cell_bytes(bytes[FILE_DEVICE] + bytes[FILE_KERNEL] + bytes[FILE_OTHER], unknown),
		  cell_unsigned(bytes[FILE_UNKNOWN]));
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
	TABLE_ADD(table, USAGE_CELLS(&group->usage), cell_type(all, group->file),
		  cell_id(owner_of(all, group->task, group->file)),
		  file_usage_path(all, group->file));
}

static bool key_of_peer(const struct file_usage *all, const struct file_row *row, struct key *ret)
{
	*ret = (struct key){ row->task, (uintptr_t)files_at(all->files, row->file)->peer };
	return ret->minor && row->operation >= FILE_READ && row->operation <= FILE_COPY;
}

static void add_peer(const struct file_usage *all, struct table *table, const struct group *group)
{
	TABLE_ADD(table, TASK_CELLS(all->scope, group->task), USAGE_CELLS(&group->usage),
		  cell_text(files_at(all->files, group->file)->peer));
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
		TABLE_ADD(table, TASK_CELLS(scope, row->task), cell_text(call_name(row->call)),
			  cell_text(operation_names[row->operation]), USAGE_CELLS(&row->usage),
			  cell_type(all, row->file), file_usage_path(all, row->file));
	table_merge_equal_rows(&VEC_LAST(&scope->tables));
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
	TABLE_ADD(scope_table(all->scope, &io_totals_table), USAGE_CELLS(ret_total));
}

void file_usage_deinit(struct file_usage *all)
{
	VEC_FOR_EACH(row, &all->rows)
		histogram_deinit(&row->usage.durations);
	KEYED_FREE(&all->rows);
}
