#include "read/dat/options.h"

#include "base/text.h"

/* The uptime clock counts in the unit of times(2). */
#define UPTIME_TICK_NS 10000000

static char *copy_text(struct dat_file *file, struct cursor body)
{
	return arena_copy(&file->formats.arena, body.at, body.left_bytes);
}

const char *dat_chosen_clock(struct dat_file *file, struct cursor list)
{
	char *name = strchr(copy_text(file, list), '[');

	if (!name)
		return NULL;
	*strchrnul(name, ']') = '\0';
	return name + 1;
}

static uint64_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* An option that names an instance comes before the options for that instance's CPUs. */
static void take_statistics(struct dat_file *file, char *text)
{
	char *name = strstr(text, "Buffer: ");
	uint64_t cpu = number_after(text, "CPU: ");

	if (name) {
		*strchrnul(name, '\n') = '\0';
		file->statistics_instance = name + strlen("Buffer: ");
	} else if (text_after(text, "CPU: ") && cpu < MOST_CPUS &&
		   file->statistics.count < DAT_MOST_STREAMS) {
		VEC_PUSH(&file->statistics,
			 (struct dat_statistics){
				 .instance = file->statistics_instance ?: "",
				 .cpu = (uint32_t)cpu,
				 .overwritten = number_after(text, "\noverrun: "),
				 .dropped = number_after(text, "\ndropped events: "),
				 .had_events = number_after(text, "\nentries: ") ||
					       number_after(text, "\nread events: ") });
	}
}

/* "Linux HOST RELEASE MACHINE" */
static void take_uname(char *text, struct trace_info *info)
{
	strsep(&text, " ");
	trace_info_set_text(&info->hostname, strsep(&text, " "));
	trace_info_set_release(info, strsep(&text, " "));
	info->arch = arch_from_name(text ?: "");
}

static void take_version(char *text, struct trace_info *info)
{
	free(info->tracer);
	info->tracer = memory_format("trace-cmd %s", strsep(&text, " "));
}

void dat_take_option(struct dat_file *file, uint16_t id, struct cursor body,
		     struct trace_info *info)
{
	switch (id) {
	case DAT_OPTION_DATE:
		info->has_wall_clock = true;
		info->wall_offset_ns =
			(int64_t)(strtoull(copy_text(file, body), NULL, 0) * NS_PER_US);
		break;
	case DAT_OPTION_OFFSET:
		file->offset_ns += strtoull(copy_text(file, body), NULL, 0);
		break;
	case DAT_OPTION_CPU_STATISTICS:
		take_statistics(file, copy_text(file, body));
		break;
	case DAT_OPTION_CLOCK:
		file->clock = file->clock ?: dat_chosen_clock(file, body);
		break;
	case DAT_OPTION_UNAME:
		take_uname(copy_text(file, body), info);
		break;
	case DAT_OPTION_VERSION:
		take_version(copy_text(file, body), info);
		break;
	case DAT_OPTION_CPU_COUNT:
		/* gpuvis's fork of trace-cmd uses this number for a text. */
		if (body.left_bytes == 4) {
			uint32_t count = cursor_u32(&body);

			if (count <= MOST_CPUS)
				info->cpu_count = MAX(info->cpu_count, count);
		}
		break;
	case DAT_OPTION_TSC_TO_NS:
		file->tick_multiplier = cursor_u32(&body);
		file->tick_shift = cursor_u32(&body) & 63;
		break;
	default:
		break;
	}
}

static void choose_time_scale(struct dat_file *file, struct trace_info *info)
{
	const char *first = NULL;

	VEC_FOR_EACH(stream, &file->streams) {
		const char *clock = file->instances.items[stream->instance].clock ?: file->clock;

		first = first ?: clock;
		if (clock && !text_equal(clock, first))
			warn_of_damage(&info->warnings, "mixed_clocks",
				       "%s: its instances use different clocks (%s and %s), so the "
				       "order and the times of their events may not agree",
				       file->input.path, first, clock);
	}
	if (!first || file->tick_multiplier)
		return;
	if (text_equal(first, "uptime")) {
		file->tick_multiplier = UPTIME_TICK_NS;
		file->tick_shift = 0;
	} else if (text_in_words(first, "counter x86-tsc ppc-tb")) {
		warn_of_damage(
			&info->warnings, "clock_without_unit",
			"%s: the %s clock does not count nanoseconds, so every time shown is "
			"in its ticks; record with 'trace-cmd record -C mono'",
			file->input.path, first);
	}
}

void dat_apply_options(struct dat_file *file, struct trace_info *info)
{
	choose_time_scale(file, info);
	VEC_FOR_EACH(statistics, &file->statistics) {
		if (!statistics->overwritten && !statistics->dropped)
			continue;
		VEC_FOR_EACH(stream, &file->streams) {
			if (stream->cpu != statistics->cpu ||
			    !text_equal(file->instances.items[stream->instance].name,
					statistics->instance))
				continue;
			stream->overwritten = statistics->overwritten;
			stream->dropped = statistics->dropped;
		}
	}
}
