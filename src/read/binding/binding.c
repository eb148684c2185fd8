#include "read/binding/binding.h"

void binding_epilogue(const struct binding *binding, struct draft *draft, struct chunk *chunk,
		      const struct buffer *fields)
{
	if (binding->has_cpu_field)
		draft->event.cpu = (uint16_t)MIN(draft->cpu, NO_CPU);
	if (binding->has_flags_field)
		draft->event.flags |= event_flags_from_kernel(draft->common_flags);
	if (!binding->has_extra || !(draft->comm || draft->stack || binding->has_counters ||
				     binding->wants_name || binding->keeps_empty_extra))
		return;

	struct event_extra extra = { binding->name, draft->comm, draft->stack, 0, 0 };
	if (binding->has_counters) {
		size_t count = binding->info->coverage.counter_names.count;

		memcpy(chunk_add_array(chunk, count, &extra.counters), draft->counters,
		       count * sizeof(uint64_t));
	}
	if (binding->wants_fields && fields->size)
		memcpy(chunk_alloc(chunk, fields->size, &extra.fields), fields->data, fields->size);
	*(struct event_extra *)chunk_alloc(chunk, sizeof(extra), &draft->event.extra) = extra;
}
