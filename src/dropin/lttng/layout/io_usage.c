/* lttng-iousagetop */
#include <inttypes.h>

#include "analysis/io/disks.h"
#include "analysis/io/files.h"
#include "analysis/io/network.h"
#include "base/text.h"
#include "dropin/lttng/layout/charts.h"
#include "dropin/lttng/layout/io.h"
#include "dropin/lttng/layout/rows.h"
#include "model/devices/block.h"

/* clang-format off */
const struct lami_class io_processes_class = { "per-process-top", "Per-process top I/O operations", LAMI_COLUMNS(
	{ "Process", "process" },
	{ "Total operations size", "size" },
	{ "Disk operations size", "size" },
	{ "Network operations size", "size" },
	{ "Unknown operations size", "size" }) };

const struct lami_class io_files_class = { "per-file-top", "Per-file top I/O operations", LAMI_COLUMNS(
	{ "File path/info", "path" },
	{ "Operations size", "size" },
	{ "File descriptor owners", "string" }) };

const struct lami_class io_block_class = { "per-process-top-block", "Per-process top block I/O operations", LAMI_COLUMNS(
	{ "Process", "process" },
	{ "Operations size", "size" }) };

const struct lami_class io_sectors_class = { "per-disk-top-sector", "Per-disk top sector I/O operations", LAMI_COLUMNS(
	{ "Disk", "disk" },
	{ "Sector count", "number", "sectors" }) };

const struct lami_class io_requests_class = { "per-disk-top-request", "Per-disk top I/O requests", LAMI_COLUMNS(
	{ "Disk", "disk" },
	{ "Request count", "number", "I/O requests" }) };

const struct lami_class io_service_class = { "per-disk-top-rps", "Per-disk top I/O request time/sector", LAMI_COLUMNS(
	{ "Disk", "disk" },
	{ "Request time/sector", "duration" }) };

const struct lami_class io_interfaces_class = { "per-netif-top", "Per-network interface top I/O operations", LAMI_COLUMNS(
	{ "Network interface", "netif" },
	{ "Operations size", "size" }) };
/* clang-format on */

struct direction {
	const char *title, *subtitle;
	bool is_write;
};

#define BYTES_MOVED(row, direction) \
	((direction)->is_write ? (row)->written_bytes : (row)->read_bytes).integer

enum medium {
	ON_DISK,
	ON_NETWORK,
	ON_OTHER,
	MEDIUM_COUNT
};

/* A line of a ranking: one or more rows of a table, added up. */
struct entry {
	struct key key;
	size_t place; /* settles ties */
	const void *first;
	uint64_t amount, parts[MEDIUM_COUNT];
};

typedef KEYED(struct entry) ranking;

void io_usage_plan(struct plan *plan)
{
	plan_add_table(plan, &io_files_table);
	plan_add_table(plan, &disk_threads_table);
	plan_add_table(plan, &disks_table);
	plan_add_table(plan, &interfaces_table);
}

const char *io_file_name(const char *path)
{
	if (!path || (text_after(path, "[fd ") && path[strcspn(path, "]") + 1] == '\0'))
		return "unknown";
	return text_after(path, "[cwd]/") ?: path;
}

struct word io_disk_word(const char *device)
{
	int major_digits = (int)strspn(device, "0123456789");

	if (major_digits && device[major_digits] == ':')
		return format_word("(%.*s,%s)", major_digits, device, device + major_digits + 1);
	return format_word("%s", device);
}

static struct entry *count(ranking *entries, struct key key, const void *row, uint64_t amount)
{
	struct entry *entry = KEYED_AT(entries, key.major, key.minor);

	if (!entry->first) {
		entry->first = row;
		entry->place = entries->count;
	}
	entry->amount += amount;
	return entry;
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(b->amount, a->amount) ?: COMPARE(a->place, b->place);
}

/* None can be looked up afterwards. */
static void rank(const struct lttng_output *output, ranking *entries)
{
	VEC_SORT(entries, compare_entries);
	entries->count = lttng_limit(output, entries->count);
}

static struct buffer *add_size_bar(struct bar_chart *chart, uint64_t bytes)
{
	return bar_chart_add(chart, (double)bytes, size_word(bytes));
}

/* A thread stands for its process when that is unknown. */
static int64_t process_id(const struct task_row *row)
{
	return id_of(is_known(row->pid) ? row->pid : row->tid);
}

static struct word pid_word(const struct task_row *row)
{
	if (is_known(row->pid) || !is_known(row->tid))
		return cell_word(row->pid);
	return format_word("unknown (tid=%s)", cell_word(row->tid).text);
}

static void begin_process_row(struct lami_rows *rows, const struct entry *entry)
{
	const struct task_row *task = entry->first;

	lami_begin_row(rows);
	lami_process(rows, task->comm.text, id_of(task->pid), process_id(task));
	lami_integer(rows, "size", entry->amount);
}

static enum medium medium_of(const struct io_file_row *file)
{
	const char *type = file->type.text ?: "";

	return text_equal(type, "file")	    ? ON_DISK
	       : text_equal(type, "socket") ? ON_NETWORK
					    : ON_OTHER;
}

static void put_processes(struct lttng_output *output, const struct table *files,
			  const struct direction *direction)
{
	struct bar_chart chart = { 0 };
	ranking processes = { 0 };

	TABLE_FOR_EACH(io_file_row, file, files) {
		uint64_t bytes = BYTES_MOVED(file, direction);

		count(&processes, (struct key){ file->task.integer }, file, bytes)
			->parts[medium_of(file)] += bytes;
	}
	rank(output, &processes);
	VEC_FOR_EACH(process, &processes) {
		const struct task_row *task = process->first;

		if (output->options->is_mi) {
			begin_process_row(&output->rows, process);
			for (int medium = 0; medium < MEDIUM_COUNT; medium++)
				lami_integer(&output->rows, "size", process->parts[medium]);
			continue;
		}
		add_layout(add_size_bar(&chart, process->amount), "{<25} {>10} {>10} {>10}",
			   format_word("%s (%s)", task->comm.text ?: "", pid_word(task).text).text,
			   size_word(process->parts[ON_DISK]).text,
			   size_word(process->parts[ON_NETWORK]).text,
			   size_word(process->parts[ON_OTHER]).text);
	}
	put_chart(output, &chart, format_word("Per-process I/O %s", direction->title).text,
		  "Process                   Disk       Net        Unknown   ", &io_processes_class,
		  direction->subtitle);
	KEYED_FREE(&processes);
}

/* The same name is another thing in another process. */
static bool is_generic(const char *name)
{
	return *name != '/' &&
	       (strchr(name, '[') || text_after(name, "pipe") || text_after(name, "socket") ||
		text_after(name, "anon_inode") || text_after(name, "unknown"));
}

static struct key key_of_file(const struct io_file_row *file, struct intern_pool *names,
			      struct buffer *scratch)
{
	const char *path = file->path.text, *name = io_file_name(path);
	bool is_relative = path && text_after(path, "[cwd]/");

	scratch->size = 0;
	buffer_add_text(scratch, name);
	if (is_generic(name) && !is_relative)
		buffer_format(scratch, " (%s)", file->comm.text ?: "");
	return (struct key){ intern_text(names, buffer_text(scratch)),
			     is_relative ? file->task.integer + 1 : 0 };
}

/* "fd 3 in cat (100) ", for each process. */
static void list_owners(const struct table *files, const struct key *keys, const ranking *shown,
			struct buffer *owners)
{
	CLEANUP(map_deinit) struct map places = { 0 }, listed = { 0 };

	for (size_t i = 0; i < shown->count; i++)
		map_set(&places, shown->items[i].key.major, shown->items[i].key.minor, (uint32_t)i);
	for (size_t row = 0; row < files->row_count; row++) {
		const struct io_file_row *file = TABLE_ROW(files, io_file_row, row);
		uint32_t place = map_get(&places, keys[row].major, keys[row].minor);
		uint64_t task = file->task.integer;

		if (place == MAP_MISSING || !is_known(file->fd) ||
		    map_get(&listed, place, task) != MAP_MISSING)
			continue;
		map_set(&listed, place, task, 0);
		buffer_format(&owners[place], "fd %" PRId64 " in %s (%s) ", id_of(file->fd),
			      file->comm.text ?: "",
			      id_word(process_id((const struct task_row *)file)).text);
	}
}

static void put_files(struct lttng_output *output, const struct table *files,
		      const struct direction *direction)
{
	CLEANUP(intern_pool_deinit) struct intern_pool names = { 0 };
	CLEANUP(buffer_deinit) struct buffer scratch = { 0 };
	CLEANUP(freep) struct key *keys = memory_new(files->row_count + 1, sizeof(*keys));
	struct bar_chart chart = { 0 };
	ranking ranked = { 0 };

	for (size_t row = 0; row < files->row_count; row++) {
		const struct io_file_row *file = TABLE_ROW(files, io_file_row, row);
		uint64_t bytes = BYTES_MOVED(file, direction);

		if (bytes || output->options->is_mi)
			keys[row] = key_of_file(file, &names, &scratch);
		if (bytes)
			count(&ranked, keys[row], file, bytes);
	}
	rank(output, &ranked);

	CLEANUP(freep) struct buffer *owners = memory_new(ranked.count + 1, sizeof(*owners));
	if (output->options->is_mi)
		list_owners(files, keys, &ranked, owners);
	for (size_t i = 0; i < ranked.count; i++) {
		const char *name = interned_text(&names, (intern_id)ranked.items[i].key.major);

		if (!output->options->is_mi) {
			add_layout(add_size_bar(&chart, ranked.items[i].amount), "{}", name);
			continue;
		}
		lami_begin_row(&output->rows);
		lami_text(&output->rows, "path", name);
		lami_integer(&output->rows, "size", ranked.items[i].amount);
		lami_text(&output->rows, "string", buffer_text(&owners[i]));
		buffer_deinit(&owners[i]);
	}
	put_chart(output, &chart, format_word("Per-file I/O %s", direction->title).text, "Path",
		  &io_files_class, direction->subtitle);
	KEYED_FREE(&ranked);
}

static void put_submitters(struct lttng_output *output, const struct table *submitters,
			   const struct direction *direction)
{
	struct bar_chart chart = { 0 };
	ranking processes = { 0 };

	TABLE_FOR_EACH(disk_thread_row, share, submitters) {
		uint64_t bytes = BYTES_MOVED(share, direction);

		if (bytes)
			count(&processes, (struct key){ share->task.integer }, share, bytes);
	}
	rank(output, &processes);
	VEC_FOR_EACH(process, &processes) {
		const struct task_row *task = process->first;

		if (output->options->is_mi)
			begin_process_row(&output->rows, process);
		else
			add_layout(add_size_bar(&chart, process->amount), "{} (pid={})",
				   task->comm.text ?: "unknown", pid_word(task).text);
	}
	put_chart(output, &chart, format_word("Block I/O %s", direction->title).text, "Process",
		  &io_block_class, direction->subtitle);
	KEYED_FREE(&processes);
}

static void put_disk_counts(struct lttng_output *output, const struct table *disks, bool in_sectors)
{
	struct bar_chart chart = { 0 };
	ranking ranked = { 0 };

	TABLE_FOR_EACH(disk_row, disk, disks) {
		uint64_t bytes = disk->bytes.integer + disk->discarded_bytes.integer;
		uint64_t amount = in_sectors ? bytes / SECTOR_BYTES : disk->requests.integer;

		if (amount)
			count(&ranked, (struct key){ ranked.count }, disk, amount);
	}
	rank(output, &ranked);
	VEC_FOR_EACH(disk, &ranked) {
		struct word name =
			io_disk_word(((const struct disk_row *)disk->first)->device.text);
		struct word shown = format_word("%" PRIu64 " %s", disk->amount,
						in_sectors ? "sectors" : "requests");

		if (!output->options->is_mi) {
			add_layout(bar_chart_add(&chart, (double)disk->amount, shown), "{}",
				   name.text);
			continue;
		}
		lami_begin_row(&output->rows);
		lami_text(&output->rows, "disk", name.text);
		lami_integer(&output->rows, "number", disk->amount);
	}
	put_chart(output, &chart, in_sectors ? "Disk Requests Sector Count" : "Disk Request Count",
		  "Disk", in_sectors ? &io_sectors_class : &io_requests_class, NULL);
	KEYED_FREE(&ranked);
}

static void put_disk_latencies(struct lttng_output *output, const struct table *disks)
{
	size_t left = lttng_limit(output, disks->row_count);
	struct bar_chart chart = { 0 };

	TABLE_FOR_EACH(disk_row, disk, disks) {
		struct statistics times = statistics_of(disk->service_times.histogram);
		struct word name = io_disk_word(disk->device.text);
		double mean_ms = times.mean / (double)NS_PER_MS;

		if (!times.count)
			continue;
		if (!left--)
			break;
		if (!output->options->is_mi) {
			add_layout(bar_chart_add(&chart, mean_ms, format_word("%.2f ms", mean_ms)),
				   "{}", name.text);
			continue;
		}
		lami_begin_row(&output->rows);
		lami_text(&output->rows, "disk", name.text);
		lami_real(&output->rows, "duration", times.mean);
	}
	put_chart(output, &chart, "Disk Request Average Latency", "Disk", &io_service_class, NULL);
}

static void put_interfaces(struct lttng_output *output, const struct table *interfaces,
			   bool is_sent)
{
	struct bar_chart chart = { 0 };
	ranking ranked = { 0 };

	TABLE_FOR_EACH(interface_row, interface, interfaces) {
		struct cell bytes = is_sent ? interface->sent_bytes : interface->received_bytes;

		/* lttng-analyses' own expected output counts a contended transmit as sent. */
		if (is_known(bytes))
			count(&ranked, (struct key){ ranked.count }, interface,
			      bytes.integer + (is_sent ? interface->contended_bytes.integer : 0));
	}
	rank(output, &ranked);
	VEC_FOR_EACH(interface, &ranked) {
		const char *name = ((const struct interface_row *)interface->first)->name.text;

		if (!output->options->is_mi) {
			add_layout(add_size_bar(&chart, interface->amount), "{}", name);
			continue;
		}
		lami_begin_row(&output->rows);
		lami_text(&output->rows, "netif", name);
		lami_integer(&output->rows, "size", interface->amount);
	}
	put_chart(output, &chart, is_sent ? "Network Sent Bytes" : "Network Received Bytes",
		  "Interface", &io_interfaces_class, is_sent ? "sent" : "received");
	KEYED_FREE(&ranked);
}

void io_usage_report(struct lttng_output *output, struct report *report)
{
	static const struct direction directions[] = { { "Read", "read" },
						       { "Write", "written", true } };
	struct table *files = report_find(report, &io_files_table);
	const struct table *disks = report_find(report, &disks_table);

	table_sort(files, COLUMN(task));
	for (size_t i = 0; i < ARRAY_SIZE(directions); i++)
		put_processes(output, files, &directions[i]);
	for (size_t i = 0; i < ARRAY_SIZE(directions); i++)
		put_files(output, files, &directions[i]);
	for (size_t i = 0; i < ARRAY_SIZE(directions); i++)
		put_submitters(output, report_find(report, &disk_threads_table), &directions[i]);
	put_disk_counts(output, disks, true);
	put_disk_counts(output, disks, false);
	put_disk_latencies(output, disks);
	put_interfaces(output, report_find(report, &interfaces_table), false);
	put_interfaces(output, report_find(report, &interfaces_table), true);
}
