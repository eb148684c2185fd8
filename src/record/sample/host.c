#include "record/sample/host.h"

#include <fcntl.h>
#include <sys/klog.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"

#define KERNEL_LOG_READ_ALL 3
#define KERNEL_LOG_SIZE 10

static const char *const paths[HOST_FILE_COUNT] = {
	"stat", "diskstats", "meminfo", "pressure/cpu", "pressure/io", "pressure/memory",
};

void host_open(struct host *host, struct procfs *procfs)
{
	*host = (struct host){ .procfs = procfs };
	for (size_t i = 0; i < HOST_FILE_COUNT; i++) {
		host->fds[i] = openat(procfs->fd, paths[i], O_RDONLY | O_CLOEXEC);
		/* The pressure files can exist and be turned off. */
		if (!procfs_reread(procfs, host->fds[i]))
			closep(&host->fds[i]);
	}
}

void host_deinit(struct host *host)
{
	for (size_t i = 0; host->procfs && i < HOST_FILE_COUNT; i++)
		closep(&host->fds[i]);
	free(host->last_log_line);
	*host = (struct host){ 0 };
}

static const char *read_file(struct host *host, enum host_file file)
{
	return host->fds[file] < 0 ? NULL : procfs_reread(host->procfs, host->fds[file]);
}

/* The line's text up to one of `ends`, without what is in `leads` before it. */
static void header_from_line(struct journal *journal, const char *key, const char *line,
			     const char *leads, const char *ends)
{
	line = line ? line + strspn(line, leads) : "";
	journal_header(journal, key, "%.*s", (int)strcspn(line, ends), line);
}

static unsigned count_cpus(const char *stat)
{
	unsigned count = 0;

	for (const char *at = stat; at && (at = strstr(at, "\ncpu")); at++)
		count++;
	return MAX(count, 1);
}

void host_describe(struct host *host, struct journal *journal)
{
	const char *model = procfs_find_line(procfs_read(host->procfs, "cpuinfo"), "model name");
	struct utsname name = { 0 };

	uname(&name);
	header_from_line(journal, "system.cpu", model ? model : name.machine, "\t :", "\n");
	journal_header(journal, "system.cpu.num", "%u", count_cpus(read_file(host, HOST_CPU)));
	journal_header(journal, "system.uname", "%s %s %s %s", name.sysname, name.release,
		       name.version, name.machine);
	header_from_line(journal, "system.kernel.options", procfs_read(host->procfs, "cmdline"), "",
			 "\n");
}

/* At the start of a boot the host has no name yet, and the root may be another. */
void host_describe_end(struct host *host, struct journal *journal)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	const char *load = procfs_read(host->procfs, "loadavg");
	struct utsname name = { 0 };
	char date[64] = "";
	struct tm parts;

	header_from_line(journal, "system.maxpid", load ? strrchr(load, ' ') : NULL, " ", "\n");
	header_from_line(journal, "system.release",
			 procfs_find_line(system_read(&storage, "/etc/os-release"), "PRETTY_NAME="),
			 "\"'", "\"'\n");
	uname(&name);
	if (gmtime_r(&(time_t){ time(NULL) }, &parts))
		strftime(date, sizeof(date), "%F %T UTC", &parts);
	journal_header(journal, "title", "Boot chart for %s (%s)", name.nodename, date);
}

static void copy_line(struct buffer *out, const char *line)
{
	buffer_add(out, line, (size_t)(strchrnul(line, '\n') - line));
	buffer_add_char(out, '\n');
}

/* The keys are in the order of the file. */
static void copy_lines(struct buffer *out, const char *text, const char *const *keys)
{
	for (; *keys; keys++) {
		const char *rest = procfs_find_line(text, *keys);

		if (rest) {
			text = rest - strlen(*keys);
			copy_line(out, text);
		}
	}
}

static void sample_cpu(struct host *host, struct buffer *out)
{
	static const char *const keys[] = { "cpu ",	      "ctxt ",		"processes ",
					    "procs_running ", "procs_blocked ", NULL };
	enum {
		IDLE_COLUMN = 3,
		STOLEN_COLUMN = 7
	};
	const char *text = read_file(host, HOST_CPU), *at = procfs_find_line(text, "cpu ");

	copy_lines(out, text, keys);
	host->fork_count = number_after_label(text, "\nprocesses ", 10);
	host->cpu_count = count_cpus(text);
	host->times = (struct cpu_times){ 0 };
	for (int column = 0; at && column <= STOLEN_COLUMN; column++) {
		char *end;
		uint64_t time_ns = strtoull(at, &end, 10) * host->procfs->tick_ns;

		host->times.total_ns += time_ns;
		if (column != IDLE_COLUMN && column != STOLEN_COLUMN)
			host->times.busy_ns += time_ns;
		at = end;
	}
}

static bool disk_was_used(const char *line)
{
	enum {
		READS_COLUMN = 3,
		WRITES_COLUMN = 7
	};

	for (int column = 0; column <= WRITES_COLUMN; column++) {
		line += strspn(line, " ");
		if ((column == READS_COLUMN || column == WRITES_COLUMN) && *line != '0')
			return true;
		line += strcspn(line, " \n");
	}
	return false;
}

static void sample_disks(struct host *host, struct buffer *out)
{
	const char *line = read_file(host, HOST_DISKS);

	for (const char *end; line && (end = strchr(line, '\n')); line = end + 1)
		if (disk_was_used(line))
			copy_line(out, line);
}

static void add_stall_total(struct buffer *out, const char *line)
{
	const char *total = line ? strstr(line, "total=") : NULL;

	buffer_add_char(out, ' ');
	if (total)
		buffer_add_unsigned(out, strtoull(total + strlen("total="), NULL, 10));
	else
		buffer_add_char(out, '-');
}

static void sample_pressure(struct host *host, struct buffer *out)
{
	for (enum host_file file = HOST_CPU_PRESSURE; file < HOST_FILE_COUNT; file++) {
		const char *text = read_file(host, file);

		if (!text)
			continue;
		buffer_add_text(out, text_after(paths[file], "pressure/"));
		add_stall_total(out, procfs_find_line(text, "some "));
		add_stall_total(out, procfs_find_line(text, "full "));
		buffer_add_char(out, '\n');
	}
}

void host_sample(struct host *host, struct journal *journal)
{
	static const char *const memory_keys[] = {
		"MemTotal:",  "MemFree:",  "MemAvailable:", "Buffers:", "Cached:",
		"SwapTotal:", "SwapFree:", "Dirty:",	    "Slab:",	NULL,
	};
	struct buffer *pending = journal->spool.pending;

	sample_cpu(host, &pending[SPOOL_CPU]);
	sample_disks(host, &pending[SPOOL_DISKS]);
	copy_lines(&pending[SPOOL_MEMORY], read_file(host, HOST_MEMORY), memory_keys);
	sample_pressure(host, &pending[SPOOL_PRESSURE]);
}

void host_copy_log(struct host *host, struct journal *journal)
{
	/* The text, with its prefixes, is larger than the ring that holds the messages. */
	int room_bytes = 2 * MIN(MAX(klogctl(KERNEL_LOG_SIZE, NULL, 0), 0), 1 << 25);
	CLEANUP(freep) char *text = memory_new((size_t)room_bytes + 1, 1);
	int size_bytes = klogctl(KERNEL_LOG_READ_ALL, text, room_bytes);

	if (size_bytes <= 0)
		return;
	text[size_bytes] = '\0';

	const char *line = host->last_log_line ? strstr(text, host->last_log_line) : NULL;
	const char *last = NULL;
	line = line ? line + strlen(host->last_log_line) : text;
	for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
		const char *level_end =
			*line == '<' ? memchr(line, '>', (size_t)(end - line)) : NULL;

		copy_line(&journal->spool.pending[SPOOL_KERNEL_LOG],
			  level_end ? level_end + 1 : line);
		last = line;
	}
	if (last) {
		free(host->last_log_line);
		host->last_log_line = memory_copy_text(last);
	}
}
