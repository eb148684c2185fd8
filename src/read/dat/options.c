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
	text_replace(&info->machine.hostname, strsep(&text, " "));
	machine_set_release(&info->machine, strsep(&text, " "));
	info->machine.arch = arch_from_name(text ?: "");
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
		info->wall_clock.is_known = true;
		info->wall_clock.offset_ns =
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
				info->machine.cpu_count = MAX(info->machine.cpu_count, count);
		}
		break;
	case DAT_OPTION_TSC_TO_NS:
		file->ticks.multiplier = cursor_u32(&body);
		file->ticks.shift = cursor_u32(&body) & 63;
		break;
	default:
		break;
	}
}

/* The global clock is the local one, kept from going back. */
static bool clocks_agree(const char *one, const char *other)
{
	return text_equal(one, other) ||
	       (text_in_words(one, "local global") && text_in_words(other, "local global"));
}

/* Times on two clocks cannot be put in order. Gives the clock that is kept, if it is known. */
static const char *keep_one_clock(struct dat_file *file, struct trace_info *info)
{
	const char *first = NULL;
	size_t kept = 0;

	VEC_FOR_EACH(stream, &file->streams) {
		const struct dat_instance *instance = &file->instances.items[stream->instance];
		const char *clock = instance->clock ?: file->clock;

		first = first ?: clock;
		if (!clock || clocks_agree(clock, first))
			file->streams.items[kept++] = *stream;
		else
			warn_of_damage(
				&info->warnings, "mixed_clocks",
				"%s: instance '%s' is left out, as its clock is %s and not %s",
				file->input.path, instance->name, clock, first);
	}
	file->streams.count = kept;
	return first;
}

struct error *dat_apply_options(struct dat_file *file, struct trace_info *info)
{
	const char *clock = keep_one_clock(file, info) ?: "";

	if (!file->ticks.multiplier && text_equal(clock, "uptime"))
		file->ticks = (struct tick_scale){ UPTIME_TICK_NS };
	else if (!file->ticks.multiplier && text_in_words(clock, "counter x86-tsc ppc-tb"))
		TRY(tick_scale_from_user(clock, &file->ticks));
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
	return NULL;
}
