#include "read/dat/classes.h"

#include "base/text.h"

struct dat_classes *dat_classes_new(const struct dat_file *file, const struct trace_info *info,
				    const struct read_request *request)
{
	struct dat_classes *classes = NEW(struct dat_classes);

	classes->file = file;
	classes->info = info;
	classes->request = request;
	classes->request_for_repeats = *request;
	classes->request_for_repeats.kinds = NO_KINDS;
	pthread_mutex_init(&classes->lock, NULL);
	return classes;
}

void dat_classes_free(void *shared)
{
	struct dat_classes *classes = shared;

	pthread_mutex_destroy(&classes->lock);
	arena_deinit(&classes->arena);
	free(classes);
}

/* The format declares eight frames, but a record holds as many as there were. */
static void prepare_stack(struct dat_class *class, struct tracepoint_decoder *decoder)
{
	for (size_t i = 0; i < decoder->field_count; i++) {
		struct tracepoint_field *field = (struct tracepoint_field *)&decoder->fields[i];

		if (!text_equal(field->name, "caller") || !field->is_array)
			continue;
		field->place = PLACE_TO_END;
		field->is_pointer = true;
		class->is_stack = true;
		class->frames_offset_bytes = field->offset_bytes;
	}
}

static const struct dat_class *make_class(struct dat_classes *classes, uint16_t type)
{
	static const struct tracepoint_format unknown = { .name = "unknown", .text = "" };
	const struct tracepoint_formats *formats = &classes->file->formats;
	const struct tracepoint_format *format = tracepoint_formats_find(formats, type);

	if (!format && classes->undescribed)
		return classes->undescribed;

	struct dat_class *class = ARENA_NEW(&classes->arena, struct dat_class);
	class->is_described = format;
	if (!format) {
		format = &unknown;
		classes->undescribed = class;
	}

	struct tracepoint_decoder *decoder = tracepoint_decoder_new(
		formats, format, classes->info, classes->request, &classes->arena);
	enum event_kind kind = decoder->binding.blank.kind;

	class->decoder = class->repeat_decoder = decoder;
	if (kind != EV_OTHER && classes->file->instances.count > 1)
		class->repeat_decoder =
			tracepoint_decoder_new(formats, format, classes->info,
					       &classes->request_for_repeats, &classes->arena);
	class->keeps_stack = read_request_keeps_stack(classes->request, kind);
	if (class->keeps_stack)
		binding_expect_extra(&decoder->binding);
	if (text_equal(format->name, "kernel_stack"))
		prepare_stack(class, decoder);
	return class;
}

COLD const struct dat_class *dat_classes_add(struct dat_classes *classes, uint16_t type)
{
	pthread_mutex_lock(&classes->lock);

	const struct dat_class *class = classes->by_type[type] ?: make_class(classes, type);
	__atomic_store_n(&classes->by_type[type], class, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&classes->lock);
	return class;
}
