#include "read/container/translated.h"

struct translated_reader {
	struct reader reader;
	struct reader *inner;
	const struct scratch *scratch;
};

struct translated_producer {
	struct producer producer;
	struct producer *inner;
	const struct scratch *scratch;
};

struct error *translate_error(const struct scratch *scratch, struct error *error)
{
	if (error)
		scratch_translate(scratch, &error->message);
	return error;
}

void translate_warnings(const struct scratch *scratch, warning_list *warnings)
{
	VEC_FOR_EACH(warning, warnings)
		scratch_translate(scratch, &warning->message);
}

static struct error *fill(struct producer *producer, struct chunk *chunk)
{
	struct translated_producer *outer = (struct translated_producer *)producer;
	struct error *error = outer->inner->fill(outer->inner, chunk);

	translate_warnings(outer->scratch, &chunk->warnings);
	return translate_error(outer->scratch, error);
}

static void free_producer(struct producer *producer)
{
	struct translated_producer *outer = (struct translated_producer *)producer;

	outer->inner->free(outer->inner);
	free(outer);
}

static struct error *start(struct reader *reader, const struct read_request *request,
			   struct producer_set *ret)
{
	struct translated_reader *outer = (struct translated_reader *)reader;

	TRY(translate_error(outer->scratch, outer->inner->start(outer->inner, request, ret)));
	VEC_FOR_EACH(producer, &ret->producers) {
		struct translated_producer *wrapper = NEW(struct translated_producer);

		*wrapper = (struct translated_producer){ **producer, *producer, outer->scratch };
		wrapper->producer.fill = fill;
		wrapper->producer.free = free_producer;
		*producer = &wrapper->producer;
	}
	return NULL;
}

static void free_reader(struct reader *reader)
{
	struct translated_reader *outer = (struct translated_reader *)reader;

	outer->inner->free(outer->inner);
	free(outer);
}

struct reader *translated_reader_new(struct reader *inner, const struct scratch *scratch)
{
	struct translated_reader *outer = NEW(struct translated_reader);

	*outer = (struct translated_reader){ { start, free_reader }, inner, scratch };
	return &outer->reader;
}
