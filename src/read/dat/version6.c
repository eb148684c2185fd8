#include <inttypes.h>

#include "read/dat/layouts.h"
#include "read/dat/options.h"

#define FIRST_TRY_BYTES (256 * KIB)
#define MOST_FORMATS_BYTES (256 * MIB)
#define MOST_OPTION_BYTES (16 * MIB)
#define MOST_OPTIONS 65536
#define MOST_CLOCK_LIST_BYTES 1024
#define TAG_BYTES 10

struct further_instance {
	uint64_t offset;
	const char *name;
};

struct loader {
	struct dat_file *file;
	struct trace_info *info;
	uint64_t offset;
	struct buffer bytes;
	bool has_clock_lists;
	VEC(struct further_instance) further;
};

static void loader_deinit(struct loader *loader)
{
	buffer_deinit(&loader->bytes);
	VEC_FREE(&loader->further);
}

/* The cursor holds until the next call. */
static struct error *take(struct loader *loader, uint64_t size_bytes, const char *what,
			  struct cursor *ret)
{
	uint64_t file_bytes = loader->file->input.size_bytes;

	if (size_bytes > file_bytes - MIN(loader->offset, file_bytes))
		return error_new("byte %" PRIu64 ": %s is cut short", loader->offset, what);
	TRY(dat_read_part(loader->file, loader->offset, size_bytes, &loader->bytes, ret));
	loader->offset += size_bytes;
	return NULL;
}

/* A size of size_width bytes, then that much text. */
static struct error *take_text(struct loader *loader, size_t size_width, const char *what,
			       struct buffer *into)
{
	struct cursor in;

	TRY(take(loader, size_width, what, &in));
	TRY(take(loader, size_width == 4 ? cursor_u32(&in) : cursor_u64(&in), what, &in));
	if (into) {
		*into = loader->bytes;
		loader->bytes = (struct buffer){ 0 };
	}
	return NULL;
}

static void skip_format_list(struct cursor *in)
{
	for (uint32_t left = cursor_u32(in); left && !in->overrun; left--)
		cursor_bytes(in, cursor_u64(in));
}

static bool holds_all_formats(struct cursor in)
{
	for (int header = 0; header < 2; header++) {
		cursor_text(&in);
		cursor_bytes(&in, cursor_u64(&in));
	}
	skip_format_list(&in);
	for (uint32_t left = cursor_u32(&in); left && !in.overrun; left--) {
		cursor_text(&in);
		skip_format_list(&in);
	}
	return !in.overrun;
}

/* Nothing says how long the formats are together, so read more until they fit. */
static struct error *load_formats(struct loader *loader)
{
	struct tracepoint_formats *formats = &loader->file->formats;
	struct cursor in;

	for (size_t size_bytes = FIRST_TRY_BYTES;; size_bytes *= 4) {
		TRY(dat_read_part(loader->file, loader->offset, size_bytes, &loader->bytes, &in));
		if (in.left_bytes < size_bytes || size_bytes >= MOST_FORMATS_BYTES ||
		    holds_all_formats(in))
			break;
	}
	TRY(tracing_data_headers(formats, &in));
	TRY(tracing_data_format_list(formats, &in));
	TRY(tracing_data_subsystems(formats, &in));
	loader->offset = in.file_offset;
	return NULL;
}

static struct error *load_options(struct loader *loader)
{
	for (size_t count = 0; count < MOST_OPTIONS; count++) {
		uint64_t offset = loader->offset;
		struct cursor in;

		TRY(take(loader, 2, "the list of options", &in));
		uint16_t id = cursor_u16(&in);
		if (id == DAT_OPTION_DONE)
			return NULL;
		TRY(take(loader, 4, "an option", &in));
		uint32_t size_bytes = cursor_u32(&in);
		if (size_bytes > MOST_OPTION_BYTES)
			return error_new("byte %" PRIu64 ": an option is damaged", offset);
		TRY(take(loader, size_bytes, "an option", &in));

		loader->has_clock_lists |= id == DAT_OPTION_CLOCK;
		if (id == DAT_OPTION_BUFFER) {
			struct further_instance *instance = VEC_ADD(&loader->further);

			instance->offset = cursor_u64(&in);
			instance->name =
				arena_copy_text(&loader->file->formats.arena, cursor_text(&in));
		} else {
			dat_take_option(loader->file, id, in, loader->info);
		}
	}
	return error_new("it has more than the limit of %d options", MOST_OPTIONS);
}

static bool is_tag(struct cursor in, const char *tag)
{
	return in.left_bytes == TAG_BYTES && memcmp(in.at, tag, TAG_BYTES) == 0;
}

static struct error *load_table(struct loader *loader, struct cursor tag, const char *name,
				uint32_t cpu_count)
{
	struct dat_file *file = loader->file;
	struct cursor in;

	if (is_tag(tag, "latency  ")) {
		file->has_text_buffer = true;
		return NULL;
	}
	if (!is_tag(tag, "flyrecord"))
		return error_new("byte %" PRIu64 ": the table of CPUs is damaged", tag.file_offset);
	TRY(dat_file_add_instance(file, name, file->formats.page_size_bytes));
	TRY(take(loader, (uint64_t)cpu_count * 16, "the table of CPUs", &in));
	for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
		uint64_t offset = cursor_u64(&in);

		TRY(dat_file_add_stream(file, cpu, offset, cursor_u64(&in)));
	}
	if (loader->has_clock_lists) {
		TRY(dat_read_part(file, loader->offset, MOST_CLOCK_LIST_BYTES, &loader->bytes,
				  &in));
		VEC_LAST(&file->instances).clock =
			dat_chosen_clock(file, cursor_take(&in, cursor_u64(&in)));
	}
	return NULL;
}

static struct error *load_further_instances(struct loader *loader, uint32_t cpu_count)
{
	VEC_FOR_EACH(instance, &loader->further) {
		struct cursor tag;

		/* The offset is filled in when the instance's data is written. */
		if (!instance->offset ||
		    add_saturating(instance->offset, TAG_BYTES + (uint64_t)cpu_count * 16) >
			    loader->file->input.size_bytes) {
			warn_of_damage(&loader->info->warnings, "cut_trace",
				       "%s: the file is cut short before instance %s, whose events "
				       "are missing",
				       loader->file->input.path, instance->name);
			continue;
		}
		loader->offset = instance->offset;
		TRY(take(loader, TAG_BYTES, "the table of CPUs", &tag));
		TRY(load_table(loader, tag, instance->name, cpu_count));
	}
	return NULL;
}

struct error *dat_load_version_6(struct dat_file *file, uint64_t offset, struct trace_info *info)
{
	CLEANUP(loader_deinit) struct loader loader = { file, info, offset };
	struct cursor in;

	TRY(load_formats(&loader));
	TRY(take_text(&loader, 4, "the list of kernel symbols", &info->symbols.kallsyms));
	TRY(take_text(&loader, 4, "the list of printk formats", NULL));
	TRY(take_text(&loader, 8, "the list of task names", &file->saved_names));
	TRY(take(&loader, 4, "the number of CPUs", &in));

	uint32_t cpu_count = cursor_u32(&in);
	if (cpu_count > MOST_CPUS)
		return error_new("it claims %" PRIu32 " CPUs, past the limit of %d", cpu_count,
				 MOST_CPUS);
	info->machine.cpu_count = cpu_count;

	TRY(take(&loader, TAG_BYTES, "the table of CPUs", &in));
	if (is_tag(in, "options  ")) {
		TRY(load_options(&loader));
		TRY(take(&loader, TAG_BYTES, "the table of CPUs", &in));
	}
	TRY(load_table(&loader, in, "", cpu_count));
	return load_further_instances(&loader, cpu_count);
}
