#include "read/perf/trace.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "base/text.h"
#include "read/perf/counters.h"
#include "read/perf/mappings.h"
#include "read/perf/order.h"
#include "read/perf/records.h"
#include "read/perf/stacks.h"

#define HOW_TO_RECORD "perf record -a -e sched:sched_switch -e sched:sched_waking -- COMMAND"

struct perf_reader {
	struct reader reader;
	struct perf_file file;
	const struct trace_info *info;
};

bool perf_recognise(const uint8_t *head, size_t size_bytes)
{
	return size_bytes >= 8 &&
	       (memcmp(head, "PERFILE2", 8) == 0 || memcmp(head, "2ELIFREP", 8) == 0);
}

struct event_census {
	size_t decoded, without_format, without_payload;
};

/* `analysed` has the index of an attribute for each format. */
static void describe_tracepoint(struct perf_file *file, struct perf_attribute *attribute,
				struct map *analysed, struct trace_info *info)
{
	const struct tracepoint_format *format = attribute->format;
	uint32_t earlier = map_get(analysed, format->id, 0);

	if (attribute->is_sampled) {
		attribute->is_set_aside = true;
		warn_of_damage(
			&info->warnings, "sampled_events",
			"only a sample of the %s events was recorded, so they are not analysed; "
			"record with -c 1",
			format->name);
		return;
	}
	coverage_declare(&info->coverage, tracepoint_kind(&file->formats, format));
	if (tracepoint_kind(&file->formats, format) == EV_SWITCH &&
	    attribute->sample_type & PERF_SAMPLE_CALLCHAIN)
		coverage_declare(&info->coverage, EV_SLEEP_SITE);
	if (earlier != MAP_MISSING) {
		struct perf_attribute *other = &file->attributes.items[earlier];
		/* It may have stacks or counters. */
		bool says_more = attribute->sample_type & ~other->sample_type;

		(says_more ? other : attribute)->is_set_aside = true;
		warn_about(&info->warnings, "repeated_event",
			   "%s was enabled more than once, and only one of those is analysed%s",
			   format->name, file->has_filter ? "; join their filters with ||" : "");
	}
	if (!attribute->is_set_aside)
		map_set(analysed, format->id, 0, (uint32_t)(attribute - file->attributes.items));
}

static struct event_census bind_formats(struct perf_file *file, struct trace_info *info)
{
	CLEANUP(map_deinit) struct map seen = { 0 };
	struct event_census census = { 0 };

	VEC_FOR_EACH(attribute, &file->attributes) {
		if (perf_attribute_has_faults(attribute))
			coverage_declare(&info->coverage, EV_MAJOR_FAULT);
		if (attribute->type != PERF_TYPE_TRACEPOINT)
			continue;

		CLEANUP(freep)
		char *by_id = memory_format("tracepoint_%" PRIu64, attribute->config);
		const struct tracepoint_format *format =
			tracepoint_formats_find(&file->formats, (uint32_t)attribute->config);
		perf_file_name_attribute(file, (size_t)(attribute - file->attributes.items),
					 format ? format->name : by_id);
		if (!(attribute->sample_type & PERF_SAMPLE_RAW)) {
			census.without_payload++;
		} else if (!format) {
			census.without_format++;
		} else {
			census.decoded++;
			attribute->format = format;
			describe_tracepoint(file, attribute, &seen, info);
		}
	}
	return census;
}

static struct error *refuse_profile(const struct perf_file *file, struct event_census census)
{
	const char *name = file->attributes.items->name;

	return error_new(
		"%s: this is a sampling profile%s%s, %s; record one that has them with '%s'",
		file->parts.items->path, name ? " of " : "", name ?: "",
		census.without_payload ? "whose tracepoint events lack their fields"
				       : "with no tracepoint events",
		HOW_TO_RECORD);
}

/* Only `profile` and the commands that list events can use it. */
static struct error *accept_profile(const struct perf_file *file, struct event_census census,
				    struct trace_info *info)
{
	struct error *refusal = refuse_profile(file, census);

	if (!info->coverage.declared.has[EV_CPU_SAMPLE])
		return refusal;
	info->coverage.mere_profile =
		memory_format("%s, or give this one to 'kblame profile'", refusal->message);
	error_free(refusal);
	return NULL;
}

static void find_cached_kallsyms(struct symbol_sources *symbols)
{
	VEC_FOR_EACH(listed, &symbols->build_ids) {
		if (!text_equal(listed->path, "[kernel.kallsyms]"))
			continue;

		CLEANUP(freep) char *path = perf_cache_path(&listed->id, "kallsyms");
		/* It may be of another boot, and only the anchor tells by how much it is off. */
		if (path && symbols->anchor_symbol && path_is_file(path))
			text_replace(&symbols->cached_kallsyms_path, path);
	}
}

static void warn_of_missing_formats(const struct perf_file *file, struct event_census census,
				    struct trace_info *info)
{
	const struct perf_part *part = file->parts.items;

	warn_of_damage(
		&info->warnings, "missing_formats",
		"%s: the formats of %zu of its %zu tracepoints are missing%s, so only the time, "
		"CPU and task of their events can be read%s",
		part->path, census.without_format, census.without_format + census.decoded,
		part->is_unfinished ? " (perf writes them last, and this file is unfinished)" : "",
		part->is_unfinished ? "; 'perf record -o - ... > FILE' writes them first" : "");
}

static struct error *check_ids(const struct perf_file *file)
{
	uint32_t id_at = file->attributes.items->id_at;

	VEC_FOR_EACH(attribute, &file->attributes)
		if (attribute->id_at != id_at ||
		    (id_at == PERF_ABSENT && file->attributes.count > 1))
			return error_new("%s: its samples do not say which event they belong to",
					 file->parts.items->path);
	return NULL;
}

static void warn_of_selection(const struct perf_file *file, struct trace_info *info)
{
	info->coverage.omits_tasks = file->follows_tasks;
	if (file->follows_tasks && !info->coverage.mere_profile)
		warn_about(
			&info->warnings, "partial_recording",
			"only the events of some tasks were recorded, so most times on a CPU and "
			"waits "
			"are unknown, and memory that others freed counts as live; record with -a");
	if (file->has_filter)
		warn_about(&info->warnings, "filtered_events",
			   "the events were recorded through a --filter, so the results leave out "
			   "whatever it rejected");
}

static struct error *describe(struct perf_file *file, struct trace_info *info)
{
	const char *path = file->parts.items->path;

	if (!file->attributes.count)
		return error_new("%s: this perf.data describes no events", path);
	if (file->is_directory && !text_equal(basename(path), "data"))
		return error_new(
			"%s: this is the header of a perf.data directory, without the files "
			"that hold its events",
			path);

	struct event_census census = bind_formats(file, info);
	TRY(perf_stacks_describe(file, info));
	if (info->coverage.declared.has[EV_CPU_SAMPLE])
		find_cached_kallsyms(&info->symbols);
	file->uses_switch_records &= !info->coverage.declared.has[EV_SWITCH];
	if (file->uses_switch_records)
		info->coverage.declared.has[EV_SWITCH] = true;
	else if (!census.decoded && !census.without_format)
		TRY(accept_profile(file, census, info));
	TRY(check_ids(file));
	info->coverage.lacks_formats = census.without_format;
	if (info->coverage.lacks_formats)
		warn_of_missing_formats(file, census, info);
	warn_of_selection(file, info);
	VEC_FOR_EACH(attribute, &file->attributes)
		if (perf_attribute_tells_cgroup(attribute))
			coverage_declare(&info->coverage, EV_KNOWN_CGROUP);
	perf_counters_describe(file, &info->coverage);

	info->format = "perf";
	info->dialect.events_name_task = true;
	info->machine.page_size_bytes = file->formats.page_size_bytes;
	if (file->is_from_simpleperf)
		text_replace(&info->tracer, "simpleperf");
	tracepoint_formats_describe(&file->formats, &info->dialect);
	return perf_find_order(file, info);
}

static struct error *start(struct reader *reader, const struct read_request *request,
			   struct producer_set *ret)
{
	struct perf_reader *perf = (struct perf_reader *)reader;

	ret->shared = perf_classes_new(&perf->file, perf->info, request);
	ret->free_shared = perf_classes_free;
	VEC_FOR_EACH(part, &perf->file.parts)
		VEC_PUSH(&ret->producers, perf_records_new(ret->shared, part));
	return NULL;
}

static void go_on(struct reader *reader, const struct installment *installment)
{
	struct perf_part *part = ((struct perf_reader *)reader)->file.parts.items;

	VEC_FREE(&part->milestones);
	*part = (struct perf_part){ part->path, 0, installment->records.size,
				    .installment = installment };
}

static void free_reader(struct reader *reader)
{
	struct perf_reader *perf = (struct perf_reader *)reader;

	perf_file_deinit(&perf->file);
	free(perf);
}

struct error *perf_open(const char *path, struct trace_info *info, struct reader **into)
{
	struct perf_reader *perf = NEW(struct perf_reader);

	perf->reader = (struct reader){ start, free_reader, .go_on = go_on };
	perf->info = info;
	*into = &perf->reader;
	return perf_file_load(path, &perf->file, info) ?: describe(&perf->file, info);
}
