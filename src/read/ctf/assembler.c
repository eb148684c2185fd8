#include "read/ctf/assembler.h"

void ctf_assembler_deinit(struct ctf_assembler *code)
{
	VEC_FREE(&code->steps);
	VEC_FREE(&code->loads);
}

struct ctf_step *ctf_add_step(struct ctf_assembler *code, enum ctf_step_kind kind,
			      uint32_t align_bits)
{
	struct open_step *open = VEC_ADD(&code->steps);

	open->step.kind = kind;
	open->step.align_bits = align_bits;
	open->step.from_register = CTF_NO_REGISTER;
	open->first_load = (uint32_t)code->loads.count;
	code->block_is_open = kind == CTF_STEP_BLOCK;
	return &open->step;
}

struct ctf_step *ctf_block_aligned_to(struct ctf_assembler *code, uint32_t align_bits)
{
	struct ctf_step *block = code->block_is_open ? &VEC_LAST(&code->steps).step : NULL;

	if (!block || (block->size_bits && align_bits > block->align_bits) ||
	    block->size_bits > UINT32_MAX)
		return ctf_add_step(code, CTF_STEP_BLOCK, align_bits);
	block->align_bits = MAX(block->align_bits, align_bits);
	block->size_bits = align_up(block->size_bits, align_bits);
	return block;
}

struct ctf_load *ctf_add_load(struct ctf_assembler *code, const struct ctf_type *type,
			      uint64_t offset_bits, enum ctf_action action, uint32_t target)
{
	bool big_endian = type->byte_order == CTF_TRACE_ORDER ? code->big_endian
							      : type->byte_order == CTF_BIG_ENDIAN;
	struct ctf_load *load = VEC_ADD(&code->loads);

	*load = (struct ctf_load){
		.integer = integer_load_plan(offset_bits, type->size_bits, big_endian,
					     type->is_signed),
		.action = (uint8_t)action,
		.target = (uint16_t)target,
		.big_endian = big_endian,
		.size_bits = type->size_bits,
		.offset_bits = offset_bits,
	};
	return load;
}

void ctf_add_value_load(struct ctf_assembler *code, const char *name, enum value_type as,
			const struct ctf_type *type, uint64_t offset_bits)
{
	if (!code->lists_values)
		return;

	struct ctf_load *load = ctf_add_load(code, type, offset_bits, CTF_TO_VALUE, 0);
	load->value_type = (uint8_t)as;
	load->name = name;
}

void ctf_add_marker(struct ctf_assembler *code, const char *name, enum value_type marker)
{
	if (!code->lists_values)
		return;
	ctf_block_aligned_to(code, 1);
	VEC_PUSH(&code->loads, (struct ctf_load){ .action = CTF_TO_VALUE,
						  .value_type = (uint8_t)marker,
						  .name = name });
}

/* They keep their order, as a later one may overwrite an earlier. Returns their number. */
static uint32_t put_integers_first(struct ctf_load *loads, uint32_t count)
{
	uint32_t integers = 0;

	for (uint32_t at = 0; at < count; at++) {
		struct ctf_load load = loads[at];

		if (load.action == CTF_TO_TEXT_SLOT)
			continue;
		memmove(loads + integers + 1, loads + integers, (at - integers) * sizeof(load));
		loads[integers++] = load;
	}
	return integers;
}

struct ctf_program ctf_finish_program(struct ctf_assembler *code, struct arena *arena)
{
	size_t count = code->steps.count;
	struct ctf_step *steps = arena_alloc(arena, (count + 1) * sizeof(*steps));

	for (size_t i = 0; i < count; i++) {
		const struct open_step *open = &code->steps.items[i];
		size_t end = i + 1 < count ? open[1].first_load : code->loads.count;
		struct ctf_load *loads =
			arena_alloc(arena, (end - open->first_load) * sizeof(*loads));
		struct ctf_step step = open->step;

		step.loads = loads;
		step.only_slots = step.kind == CTF_STEP_BLOCK && step.align_bits >= 8;
		for (size_t at = open->first_load; at < end; at++) {
			const struct ctf_load *load = &code->loads.items[at];

			if (load->action == CTF_UNUSED)
				continue;
			loads[step.load_count++] = *load;
			step.has_wide_load |= load->offset_bits % 8 &&
					      load->offset_bits % 8 + load->size_bits > 64;
			step.only_slots &= (load->action <= CTF_TO_SLOT_64 ||
					    load->action == CTF_TO_TEXT_SLOT) &&
					   !step.has_wide_load;
		}
		if (step.only_slots)
			step.integer_count = put_integers_first(loads, step.load_count);
		steps[i] = step;
	}
	return (struct ctf_program){ steps, (uint32_t)count };
}
