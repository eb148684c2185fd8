#include "read/boot/archive.h"

#include <inttypes.h>

#include "base/outputs.h"
#include "base/text.h"
#include "read/boot/log.h"

#define OUR_FORMAT 1
/*
 * Other collectors do not say whether they saw a boot. They stamp samples with the uptime, or
 * count from 0 if they were started later, so the first stamp tells.
 */
#define EARLIEST_BOOT_SAMPLE_NS (100 * NS_PER_MS)
#define LATEST_BOOT_SAMPLE_NS (300 * NS_PER_SECOND)

const char *const boot_file_names[BOOT_FILE_COUNT] = {
	[BOOT_HEADER] = "header",
	[BOOT_JOURNAL] = "kblame.log",
	[BOOT_TASKSTATS] = "taskstats.log",
	[BOOT_PS] = "proc_ps.log",
	[BOOT_STAT] = "proc_stat.log",
	[BOOT_DISKSTATS] = "proc_diskstats.log",
	[BOOT_MEMINFO] = "proc_meminfo.log",
	[BOOT_PRESSURE] = "kblame_pressure.log",
	[BOOT_PATERNITY] = "paternity.log",
	[BOOT_CMDLINES] = "cmdline2.log",
	[BOOT_PACCT] = "kernel_pacct",
	[BOOT_DMESG] = "dmesg",
};

static enum boot_file boot_file_of(const char *path)
{
	enum boot_file which = 0;

	while (which < BOOT_FILE_COUNT && !text_equal(boot_file_names[which], basename(path)))
		which++;
	return which;
}

bool boot_file_has_samples(const char *path)
{
	enum boot_file which = boot_file_of(path);

	return which >= BOOT_JOURNAL && which <= BOOT_PRESSURE;
}

struct boot_archive *boot_archive_new(void)
{
	return NEW(struct boot_archive);
}

struct error *boot_archive_add_file(struct boot_archive *archive, const char *path)
{
	enum boot_file which = boot_file_of(path);

	if (!path_is_file(path) || (which < BOOT_FILE_COUNT && archive->paths[which]))
		return error_new("%s: expected one archive, or the single logs of one", path);
	input_at_path(path);
	/* As in an archive, other names are of no use and do no harm. */
	if (which < BOOT_FILE_COUNT)
		archive->paths[which] = memory_copy_text(path);
	return NULL;
}

void boot_archive_find_files(struct boot_archive *archive, const char *directory)
{
	for (int which = 0; which < BOOT_FILE_COUNT; which++) {
		CLEANUP(freep)
		char *path = memory_format("%s/%s", directory, boot_file_names[which]);

		input_at_path(path);
		if (path_is_file(path))
			archive->paths[which] = TAKE(path);
	}
}

struct header {
	const char *version, *format, *mode;
	const char *cpu_count, *collector_pid, *origin_realtime_ns;
};

static const char **place_of_key(struct machine_facts *machine, struct header *header,
				 const char *key)
{
	const struct {
		const char *key;
		const char **place;
	} places[] = {
		{ "version", &header->version },
		{ "title", &machine->title },
		{ "system.uname", &machine->uname },
		{ "system.release", &machine->release },
		{ "system.cpu", &machine->cpu },
		{ "system.cpu.num", &header->cpu_count },
		{ "system.kernel.options", &machine->kernel_options },
		{ "profile.process", &machine->subject },
		{ "kblame.format", &header->format },
		{ "kblame.mode", &header->mode },
		{ "kblame.collector_pid", &header->collector_pid },
		{ "kblame.origin_realtime_ns", &header->origin_realtime_ns },
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (text_equal(places[i].key, key))
			return places[i].place;
	return NULL;
}

static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && (text[length - 1] == ' ' || text[length - 1] == '\t'))
		text[--length] = '\0';
	return text + strspn(text, " \t");
}

/* The first bootchart copies each "model name : ..." line of /proc/cpuinfo, and adds " (N)". */
static void take_cpu_line(struct boot_archive *archive, char *text)
{
	char *colon = text_after(text, "model name") ? strchr(text, ':') : NULL;
	char *count = strrchr(text, '(');
	uint64_t cpus;

	if (count) {
		const char *rest = count + 1;

		if (text_scan_decimal(&rest, 1, &cpus) && text_equal(rest, ")")) {
			archive->machine.cpu_count = (uint32_t)MIN(cpus, MOST_CPUS);
			*count = '\0';
		}
	}
	if (!archive->machine.cpu)
		archive->machine.cpu = keep_text(archive, trim(colon ? colon + 1 : text));
}

static struct error *read_header(const struct boot_reading *reading, struct header *header)
{
	struct boot_archive *archive = reading->archive;
	const char **place = NULL;
	struct log log;

	log_open(&log, reading, BOOT_HEADER);
	while (log_next_line(&log)) {
		char *equals = strchr(log.line, '='), *value = trim(equals ? equals + 1 : log.line);

		if (equals) {
			*equals = '\0';
			place = place_of_key(&archive->machine, header, trim(log.line));
		}
		if (place == &archive->machine.cpu && *value)
			take_cpu_line(archive, value);
		else if (place && equals && *value)
			*place = keep_text(archive, header->format ? unescape_text(value) : value);
	}
	return log_close(&log);
}

/* Lowers *first_ns to the first stamp of a timed log. */
static struct error *find_first_stamp(const struct boot_reading *reading, enum boot_file which,
				      uint64_t *first_ns)
{
	struct log log;
	uint64_t ticks;

	log_open(&log, reading, which);
	while (log_next_line(&log)) {
		if (text_to_unsigned(log.line, &ticks) && ticks <= LATEST_NS / NS_PER_TICK) {
			*first_ns = MIN(*first_ns, ticks * NS_PER_TICK);
			break;
		}
	}
	return log_close(&log);
}

static struct error *place_origin(const struct boot_reading *reading, const struct header *header,
				  const char *name)
{
	struct boot_archive *archive = reading->archive;
	uint64_t first_ns = UINT64_MAX;

	if (archive->is_ours) {
		archive->machine.is_boot = header->mode && text_equal(header->mode, "boot");
		return NULL;
	}
	for (enum boot_file which = BOOT_TASKSTATS; which <= BOOT_PRESSURE; which++)
		TRY(find_first_stamp(reading, which, &first_ns));
	if (first_ns == UINT64_MAX)
		return error_new("%s: the boot archive's logs hold no samples", name);
	archive->machine.is_boot = first_ns >= EARLIEST_BOOT_SAMPLE_NS &&
				   first_ns <= LATEST_BOOT_SAMPLE_NS && !archive->machine.subject;
	archive->begin_ns = archive->machine.is_boot ? 0 : first_ns;
	return NULL;
}

static void describe(struct boot_archive *archive, const struct header *header,
		     struct trace_info *info)
{
	const char *release = text_after(archive->machine.uname ?: "", "Linux ");
	const char *version = header->version ?: "";
	bool is_bare = *version >= '0' && *version <= '9';
	uint64_t number;

	info->format = "bootchart";
	if (*version)
		info->tracer = memory_format("%s%s", is_bare ? "bootchart " : "", version);
	if (release)
		info->machine.kernel_release =
			memory_format("%.*s", (int)strcspn(release, " "), release);
	if (header->cpu_count && text_to_unsigned(header->cpu_count, &number))
		archive->machine.cpu_count = (uint32_t)MIN(number, MOST_CPUS);
	if (header->collector_pid)
		word_to_pid(header->collector_pid, &archive->collector_pid);
	if (header->origin_realtime_ns && text_to_unsigned(header->origin_realtime_ns, &number) &&
	    number <= LATEST_NS) {
		info->wall_clock.is_known = true;
		info->wall_clock.offset_ns = (int64_t)number;
	}
}

struct error *boot_archive_open(struct boot_archive *archive, struct trace_info *info)
{
	struct boot_reading reading = { archive, NULL, &info->warnings };
	struct header header = { 0 };
	uint64_t format = OUR_FORMAT;

	TRY(read_header(&reading, &header));
	if (header.format && (!text_to_unsigned(header.format, &format) || format != OUR_FORMAT))
		return error_new("%s: kblame.format is '%.20s', and this release reads only %d",
				 archive->paths[BOOT_HEADER], header.format, OUR_FORMAT);
	archive->is_ours = archive->paths[BOOT_JOURNAL];
	TRY(place_origin(&reading, &header, info->path));
	describe(archive, &header, info);
	archive->records = 0;
	archive->end_ns = archive->begin_ns;
	return NULL;
}

static bool has_process_log(const struct boot_archive *archive)
{
	return archive->paths[BOOT_JOURNAL] || archive->paths[BOOT_TASKSTATS] ||
	       archive->paths[BOOT_PS];
}

static void warn_of_missing_logs(const struct boot_archive *archive, warning_list *warnings)
{
	char *const *paths = archive->paths;

	if (!has_process_log(archive))
		warn_about(warnings, "not_recorded",
			   "the archive has no proc_ps.log or taskstats.log, so nothing is known "
			   "of processes");
	if (!paths[BOOT_STAT])
		warn_about(warnings, "not_recorded",
			   "the archive has no proc_stat.log, so the use of the CPUs is unknown");
	if (!paths[BOOT_DISKSTATS])
		warn_about(warnings, "not_recorded",
			   "the archive has no proc_diskstats.log, so the use of disks is unknown");
}

struct error *boot_archive_read(struct boot_archive *archive, const struct boot_sink *sink,
				warning_list *warnings)
{
	struct boot_reading reading = { archive, sink, warnings };

	warn_of_missing_logs(archive, warnings);
	TRY(read_system_logs(&reading));
	TRY(archive->is_ours ? read_journal(&reading) : read_sampled_processes(&reading));
	/* Our collector always has one, unless its log is damaged. */
	if (!archive->processes.count && has_process_log(archive) &&
	    (!archive->is_ours || warning_list_has_damage(warnings)))
		warn_about(warnings, "not_recorded",
			   "the archive has no samples of processes, so nothing is known of them");
	if (archive->machine.is_boot)
		TRY(read_dmesg(&reading));
	VEC_FOR_EACH(life, &archive->processes) {
		if (life->ending == ENDING_ALIVE)
			life->end_ns = archive->end_ns;
		life->end_ns = MAX(life->end_ns, life->start_ns);
	}
	return NULL;
}

void boot_archive_free(struct boot_archive *archive)
{
	if (!archive)
		return;
	for (int which = 0; which < BOOT_FILE_COUNT; which++)
		free(archive->paths[which]);
	VEC_FREE(&archive->processes);
	VEC_FREE(&archive->namings);
	VEC_FREE(&archive->initcalls);
	intern_pool_deinit(&archive->texts);
	free(archive);
}
