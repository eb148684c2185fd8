/*
 * Boot archives, from their logs to the tables and the SVG. The input is the archive's files, each
 * after a form feed and a letter for its enum boot_file, from 'a'. What comes before the first is
 * the list of names for --crop-after and --annotate; its length chooses the other options.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/boot/tables.h"
#include "output/chart/chart.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);

static void add_files(struct boot_archive *archive, int *fds, const uint8_t *at, const uint8_t *end)
{
	while (end - at >= 2) {
		const uint8_t *next = memchr(at + 2, '\f', (size_t)(end - at - 2)) ?: end;
		unsigned which = (unsigned)(at[1] - 'a') % BOOT_FILE_COUNT;

		if (!archive->paths[which]) {
			fds[which] = memfd_create(boot_file_names[which], 0);
			archive->paths[which] = memory_format("/proc/self/fd/%d", fds[which]);
		}
		if (write(fds[which], at + 2, (size_t)(next - at - 2)) < 0)
			abort();
		at = next;
	}
}

static void present(struct timeline *timeline, char *names, warning_list *warnings)
{
	static const struct table_spec *const specs[] = {
		&boot_totals_table,    &boot_processes_table, &boot_commands_table,
		&boot_cpu_waits_table, &boot_io_table,	      &boot_disks_table,
		&boot_initcalls_table, &boot_marks_table,
	};
	const struct chart_style style = { CHART_SVG, NARROWEST_CHART,
					   .shows_arguments = strlen(names) & 2 };
	CLEANUP(buffer_deinit) struct buffer svg = { 0 };
	struct landmarks landmarks = { 0 };

	landmarks_find(&landmarks, timeline, names, &(text_list){ &names, 1 }, warnings);
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++) {
		CLEANUP(table_freep) struct table *table = table_new(specs[i]);

		boot_fill_table(table, timeline, &landmarks);
		table_derive(table);
	}

	CLEANUP(boot_chart_freep)
	struct boot_chart *chart = boot_chart_new(timeline, &landmarks, !(strlen(names) & 1));
	chart->input_name = memory_copy_text("input");
	chart->tracer = memory_copy_text("fuzzer");
	if (chart_render(chart, &style, &svg) || strlen(buffer_text(&svg)) != svg.size)
		abort();
}

static struct error *analyse(struct boot_archive *archive, struct trace_info *info, char *names,
			     bool presents)
{
	bool has_window = strlen(names) & 8;

	TRY(boot_archive_open(archive, info));

	CLEANUP(timeline_freep)
	struct timeline *timeline =
		timeline_new(archive->begin_ns + (has_window ? NS_PER_SECOND : 0),
			     has_window ? archive->begin_ns + 3 * NS_PER_SECOND : UINT64_MAX);
	TRY(timeline_read_archive(timeline, archive, &info->warnings));
	if (presents)
		present(TAKE(timeline), names, &info->warnings);
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	const uint8_t *first = size_bytes ? memchr(data, '\f', size_bytes) : NULL;

	if (!first)
		return 0;

	CLEANUP(boot_archive_freep) struct boot_archive *archive = boot_archive_new();
	CLEANUP(trace_info_deinit) struct trace_info info = { .path = memory_copy_text("input") };
	CLEANUP(freep) char *names = memory_format("%.*s", (int)(first - data), (const char *)data);
	int fds[BOOT_FILE_COUNT] = { 0 };

	add_files(archive, fds, first, data + size_bytes);
	/* Drawing takes far longer than parsing, so only some inputs are drawn. */
	error_free(analyse(archive, &info, names, size_bytes % 16 == 0));
	for (int which = 0; which < BOOT_FILE_COUNT; which++)
		if (archive->paths[which])
			close(fds[which]);
	return 0;
}
