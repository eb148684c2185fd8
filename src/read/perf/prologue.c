/* The records before the first sample, which describe the recording. */
#include "base/text.h"
#include "read/perf/input.h"

#define EVENT_UPDATE_NAME 2
#define MOST_MODULES 16384
#define MOST_JOINED_BYTES (256 * MIB)
/* How far past the first sample to look for a switch record. */
#define MOST_RECORDS_FOR_SWITCH 100000

struct prologue {
	struct perf_file *perf;
	struct trace_info *info;
	struct perf_input input;
	struct buffer joined; /* simpleperf splits a large record over several */
	bool has_seen_switch;
};

static void prologue_deinit(struct prologue *prologue)
{
	perf_input_deinit(&prologue->input);
	buffer_deinit(&prologue->joined);
}

static struct error *read_attribute(struct perf_file *perf, struct cursor in)
{
	struct cursor head = in;

	cursor_u32(&head); /* its type */

	struct cursor attribute = cursor_take(&in, cursor_u32(&head) ?: PERF_ATTR_SIZE_VER0);
	return perf_file_add_attribute(perf, attribute, in);
}

/* From "/lib/modules/6.1/kernel/dm-mod.ko.xz" or "[dm_mod]". */
static char *module_name(const char *file)
{
	const char *start = *file == '[' ? file + 1 : strrchr(file, '/') + 1;
	char *name = memory_format("%.*s", (int)strcspn(start, ".]"), start);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static void read_mapping(struct symbol_sources *symbols, uint32_t type, struct cursor in)
{
	int32_t pid = (int32_t)cursor_u32(&in);

	cursor_u32(&in);
	uint64_t address = cursor_u64(&in), size_bytes = cursor_u64(&in);
	uint64_t symbol_address = cursor_u64(&in);
	if (type == PERF_RECORD_MMAP2)
		cursor_bytes(&in, 32); /* the file's identity, the protection and flags */

	const char *file = cursor_text(&in), *symbol = text_after(file, "[kernel.kallsyms]");
	if (pid != -1)
		return;
	/* Addresses are 0 if the recorder was not allowed to see them. */
	if (symbol && *symbol && symbol_address && !symbols->anchor_symbol) {
		text_replace(&symbols->anchor_symbol, symbol);
		symbols->anchor_address = symbol_address;
	} else if (!symbol && address && (*file == '/' || *file == '[') &&
		   symbols->modules.count < MOST_MODULES) {
		VEC_PUSH(&symbols->modules,
			 (struct module_range){ address, size_bytes, module_name(file),
						*file == '/' ? memory_copy_text(file) : NULL });
	}
}

static void read_event_update(struct perf_file *perf, struct cursor in)
{
	uint64_t what = cursor_u64(&in), id = cursor_u64(&in);

	if (what == EVENT_UPDATE_NAME)
		perf_file_name_attribute(perf, map_get(&perf->attributes_by_id, id, 0),
					 cursor_text(&in));
}

/* A recording of whole CPUs has one thread, -1. */
static void read_thread_map(struct perf_file *perf, struct cursor in)
{
	uint64_t count = cursor_u64(&in);
	int32_t tid = (int32_t)cursor_u64(&in);

	perf->follows_tasks = count && tid > 0;
}

static struct error *read_tracing_data(struct perf_file *perf, struct cursor in)
{
	cursor_u32(&in); /* its size */
	/* perf 6.1 pads the record to 16 bytes. */
	if (in.left_bytes && !*in.at)
		cursor_u32(&in);
	return tracing_data_read(&perf->formats, &in);
}

static struct error *read_simpleperf_record(struct prologue *prologue, uint32_t type,
					    struct cursor in)
{
	if (type == SIMPLEPERF_TRACING_DATA)
		return read_tracing_data(prologue->perf, in);
	if (type == SIMPLEPERF_KALLSYMS) {
		struct cursor text = cursor_take(&in, cursor_u32(&in));

		prologue->info->symbols.kallsyms.size = 0;
		buffer_add(&prologue->info->symbols.kallsyms, text.at, text.left_bytes);
	}
	return NULL;
}

static struct error *read_joined_record(struct prologue *prologue, uint64_t offset)
{
	struct cursor in = cursor_over(prologue->joined.data, prologue->joined.size, offset,
				       prologue->perf->swap);
	uint32_t type = cursor_u32(&in);

	cursor_u32(&in); /* its size */
	prologue->joined.size = 0;
	return read_simpleperf_record(prologue, type, in);
}

static struct error *read_record(struct prologue *prologue, uint32_t type, struct cursor in)
{
	struct perf_file *perf = prologue->perf;
	uint64_t feature;

	switch (type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		read_mapping(&prologue->info->symbols, type, in);
		return NULL;
	case PERF_USER_ATTRIBUTE:
		return perf->is_pipe ? read_attribute(perf, in) : NULL;
	case PERF_USER_FEATURE:
		feature = cursor_u64(&in);
		return perf_file_add_feature(perf, feature, in, prologue->info);
	case PERF_USER_TRACING_DATA:
		return read_tracing_data(perf, in);
	case PERF_USER_THREAD_MAP:
		read_thread_map(perf, in);
		return NULL;
	case PERF_USER_EVENT_UPDATE:
		read_event_update(perf, in);
		return NULL;
	case SIMPLEPERF_SPLIT:
		if (prologue->joined.size < MOST_JOINED_BYTES)
			buffer_add(&prologue->joined, in.at, in.left_bytes);
		return NULL;
	case SIMPLEPERF_SPLIT_END:
		return read_joined_record(prologue, in.file_offset);
	default:
		return read_simpleperf_record(prologue, type, in);
	}
}

static bool awaits_switch(const struct prologue *prologue)
{
	VEC_FOR_EACH(attribute, &prologue->perf->attributes)
		if (attribute->has_switch_records)
			return !prologue->has_seen_switch;
	return false;
}

/* Stops before a sample, at the end, or at damage, which the pass over the events will report. */
static struct error *read_records(struct prologue *prologue, bool past_samples)
{
	struct perf_input *input = &prologue->input;

	for (size_t count = 0; !past_samples || count < MOST_RECORDS_FOR_SWITCH; count++) {
		struct cursor body;

		TRY(perf_input_peek(input));
		if (input->state == PERF_INPUT_DAMAGED && !past_samples) {
			TRY(perf_input_skip_damage(input));
			continue;
		}
		if (input->state != PERF_INPUT_RECORD ||
		    (past_samples ? prologue->has_seen_switch : input->type == PERF_RECORD_SAMPLE))
			break;
		prologue->perf->uses_switch_records |= input->type == PERF_RECORD_SWITCH_CPU_WIDE;
		prologue->has_seen_switch |= input->type == PERF_RECORD_SWITCH_CPU_WIDE ||
					     input->type == PERF_RECORD_SWITCH;
		if (!past_samples && input->type != PERF_USER_AUXTRACE) {
			TRY(perf_input_body(input, &body));
			TRY(error_wrap(read_record(prologue, input->type, body), "%s",
				       input->part->path));
		}
		perf_input_advance(input, input->record_bytes);
	}
	return NULL;
}

struct error *perf_file_read_prologue(struct perf_file *perf, struct trace_info *info)
{
	CLEANUP(prologue_deinit) struct prologue prologue = { perf, info };

	perf_input_init(&prologue.input, perf, perf->parts.items);
	TRY(read_records(&prologue, false));
	if (perf->is_pipe && prologue.input.state == PERF_INPUT_CUT && !perf->formats.list.count)
		return error_new("%s: the file is cut short in its header, before any event",
				 perf->parts.items->path);
	if (!awaits_switch(&prologue))
		return NULL;
	if (perf->parts.count > 1) {
		perf_input_deinit(&prologue.input);
		perf_input_init(&prologue.input, perf, &perf->parts.items[1]);
	}
	return read_records(&prologue, true);
}
