#include "read/perf/counters.h"

#include <linux/perf_event.h>

#include "base/text.h"

#define HARDWARE(name, trace_name, config)                                               \
	{                                                                                \
		name, "perf_cpu_" trace_name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config \
	}
#define SOFTWARE(name, trace_name, config)                                               \
	{                                                                                \
		name, "perf_cpu_" trace_name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config \
	}

const struct perf_counter perf_counters[] = {
	HARDWARE("cycles", "cycles", CPU_CYCLES),
	HARDWARE("instructions", "instructions", INSTRUCTIONS),
	HARDWARE("cache-references", "cache_references", CACHE_REFERENCES),
	HARDWARE("cache-misses", "cache_misses", CACHE_MISSES),
	HARDWARE("branches", "branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", "branch_misses", BRANCH_MISSES),
	HARDWARE("bus-cycles", "bus_cycles", BUS_CYCLES),
	HARDWARE("stalled-cycles-frontend", "stalled_cycles_frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", "stalled_cycles_backend", STALLED_CYCLES_BACKEND),
	SOFTWARE("cpu-clock", "cpu_clock", CPU_CLOCK),
	SOFTWARE("faults", "faults", PAGE_FAULTS),
	SOFTWARE("page-faults", "faults", PAGE_FAULTS),
	SOFTWARE("minor-faults", "minor_faults", PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", "major_faults", PAGE_FAULTS_MAJ),
	SOFTWARE("alignment-faults", "alignment_faults", ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", "emulation_faults", EMULATION_FAULTS),
	{ 0 },
};

const struct perf_counter *perf_counter_by_name(const char *name)
{
	for (const struct perf_counter *counter = perf_counters; counter->name; counter++)
		if (text_equal(counter->name, name))
			return counter;
	return NULL;
}

const struct perf_counter *perf_counter_by_config(uint32_t type, uint64_t config)
{
	for (const struct perf_counter *counter = perf_counters; counter->name; counter++)
		if (counter->type == type && counter->config == config)
			return counter;
	return NULL;
}

bool perf_attribute_reads_counters(const struct perf_attribute *attribute)
{
	return attribute->format && text_equal(attribute->format->name, "sched_switch") &&
	       attribute->sample_type & PERF_SAMPLE_READ &&
	       attribute->read_format & PERF_FORMAT_GROUP;
}

/* A group's members follow their leader. */
void perf_counters_describe(const struct perf_file *file, struct coverage *coverage)
{
	bool in_group = false;

	VEC_FOR_EACH(attribute, &file->attributes) {
		if (!in_group) {
			in_group = perf_attribute_reads_counters(attribute);
			continue;
		}

		const struct perf_counter *counter =
			perf_counter_by_config(attribute->type, attribute->config);
		if (!counter || !(attribute->read_format & PERF_FORMAT_GROUP) ||
		    coverage->counter_names.count == MOST_COUNTERS)
			return;
		VEC_PUSH(&coverage->counter_names, memory_copy_text(counter->trace_name));
	}
}

void perf_counters_load(const struct perf_attribute *attribute, struct cursor in, size_t count,
			uint64_t *ret_values)
{
	uint64_t format = attribute->read_format, members = cursor_u64(&in);
	unsigned times = !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
			 !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	unsigned after_value = !!(format & PERF_FORMAT_ID) + !!(format & PERF_READS_LOSSES);

	cursor_bytes(&in, (times + 1) * 8); /* up to the end of the leader's own value */
	for (size_t i = 0; i < count; i++) {
		cursor_bytes(&in, after_value * 8);
		ret_values[i] = i + 1 < members ? cursor_u64(&in) : 0;
	}
}
