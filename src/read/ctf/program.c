#include "read/ctf/program.h"

/* As many are searched for the end of a string in the time of one step. */
#define TEXT_BYTES_PER_STEP 16
/* Values of empty elements take no input, so the input alone does not bound them. */
#define FREE_VALUE_BYTES MIB
#define VALUE_BYTES_PER_BIT 64
#define MOST_VALUE_BYTES (256 * MIB)

static uint64_t load_bit_by_bit(const struct ctf_machine *machine, uint64_t first_bit,
				const struct ctf_load *load)
{
	uint64_t value = 0;

	for (unsigned i = 0; i < load->size_bits; i++) {
		uint64_t bit = first_bit + i;
		unsigned byte = *ctf_byte_at(machine, bit);

		if (load->big_endian)
			value = value << 1 | (byte >> (7 - bit % 8) & 1);
		else
			value |= (uint64_t)(byte >> (bit % 8) & 1) << i;
	}

	uint64_t sign = load->integer.is_signed ? ~(low_bits_mask(load->size_bits) >> 1) : 0;
	return value & sign ? value | sign : value;
}

static void add_value(struct ctf_machine *machine, const struct ctf_load *load, const char *name,
		      uint64_t integer)
{
	struct value *value = value_add(&machine->values, name, load->value_type, integer);

	if (load->value_type == VALUE_HEX) {
		value->integer &= low_bits_mask(load->size_bits);
	} else if (load->value_type == VALUE_REAL && load->size_bits == 32) {
		union {
			uint32_t bits;
			float real;
		} single = { (uint32_t)integer };

		value->real = single.real;
	}
}

static void list_integer(struct ctf_machine *machine, const struct ctf_load *load, uint64_t integer)
{
	if (load->action != CTF_TO_LABEL) {
		add_value(machine, load, load->name,
			  load->action == CTF_TO_VALUE ? integer
						       : machine->registers[load->target]);
		return;
	}
	for (size_t i = 0; i < load->enumeration->label_count; i++) {
		const struct ctf_range *range = &load->enumeration->labels[i];

		machine->work_spent++;
		if (integer - range->low <= range->high - range->low) {
			value_add_text(&machine->values, NULL, range->label, strlen(range->label));
			return;
		}
	}
}

static bool takes_text(const struct ctf_load *load)
{
	return load->action == CTF_TO_TEXT_SLOT ||
	       (load->action == CTF_TO_VALUE && load->value_type == VALUE_TEXT);
}

ALWAYS_INLINE void take_text(struct ctf_machine *machine, const struct ctf_load *load,
			     const uint8_t *text, size_t size_bytes)
{
	if (load->action == CTF_TO_VALUE)
		value_add_text(&machine->values, load->name, text, size_bytes);
	else
		ctf_store_text(machine->draft, machine->chunk, load, text, size_bytes);
}

ALWAYS_INLINE void take_integer(struct ctf_machine *machine, const struct ctf_load *load,
				uint64_t value, unsigned size_bits)
{
	if (load->action <= CTF_TO_SLOT_64) {
		draft_store(machine->draft, load->target, load->action == CTF_TO_SLOT_64, value);
	} else if (load->action == CTF_TO_REGISTER) {
		machine->registers[load->target] = value;
	} else if (load->action == CTF_TO_ROLE) {
		machine->roles[load->target] = value;
		machine->role_bits[load->target] = (uint8_t)size_bits;
	} else {
		list_integer(machine, load, value);
	}
}

ALWAYS_INLINE void run_block(struct ctf_machine *machine, const struct ctf_step *step)
{
	const uint8_t *bytes = ctf_byte_at(machine, machine->at_bits);
	bool direct = machine->at_bits % 8 == 0 && !step->has_wide_load;

	for (uint32_t i = 0; i < step->load_count; i++) {
		const struct ctf_load *load = &step->loads[i];

		if (takes_text(load)) {
			take_text(machine, load, bytes + load->integer.offset_bytes,
				  load->size_bits / 8);
			continue;
		}

		uint64_t value =
			LIKELY(direct)
				? integer_load(&load->integer, bytes)
				: load_bit_by_bit(machine, machine->at_bits + load->offset_bits,
						  load);
		take_integer(machine, load, value, load->size_bits);
	}
}

/* Seven bits to a byte, lowest first. The top bit says that another byte follows. */
static enum ctf_outcome run_leb128(struct ctf_machine *machine, const struct ctf_step *step)
{
	uint64_t value = 0;
	unsigned size_bits = 0;

	for (unsigned byte = 0x80; byte & 0x80; size_bits += 7, machine->at_bits += 8) {
		if (machine->limit_bits - machine->at_bits < 8)
			return CTF_PAST_LIMIT;
		if (size_bits >= 64)
			return CTF_NO_OPTION;
		byte = *ctf_byte_at(machine, machine->at_bits);
		value |= (uint64_t)(byte & 0x7f) << size_bits;
	}
	size_bits = MIN(size_bits, 64);
	for (uint32_t i = 0; i < step->load_count; i++) {
		const struct ctf_load *load = &step->loads[i];
		bool is_negative = load->integer.is_signed && value >> (size_bits - 1);

		take_integer(machine, load, is_negative ? value | ~low_bits_mask(size_bits) : value,
			     size_bits);
	}
	return CTF_DONE;
}

ALWAYS_INLINE enum ctf_outcome run_string(struct ctf_machine *machine, const struct ctf_step *step)
{
	const uint8_t *text = ctf_byte_at(machine, machine->at_bits);
	size_t most_bytes = (size_t)((machine->limit_bits - machine->at_bits) / 8);
	size_t length = strnlen((const char *)text, most_bytes);

	machine->work_spent += length / TEXT_BYTES_PER_STEP;
	if (length == most_bytes)
		return CTF_PAST_LIMIT;
	for (uint32_t i = 0; i < step->load_count; i++)
		take_text(machine, &step->loads[i], text, length);
	machine->at_bits += ((uint64_t)length + 1) * 8;
	return CTF_DONE;
}

static uint64_t load_element(const struct ctf_machine *machine, const struct ctf_step *step,
			     const struct ctf_load *load, uint64_t index)
{
	uint64_t bit = machine->at_bits + index * align_up(step->size_bits, step->align_bits);

	if (bit % 8)
		return load_bit_by_bit(machine, bit, load);
	return integer_load(&load->integer, ctf_byte_at(machine, bit));
}

static void take_integers(struct ctf_machine *machine, const struct ctf_step *step,
			  const struct ctf_load *load, size_t count)
{
	if (takes_text(load)) {
		take_text(machine, load, ctf_byte_at(machine, machine->at_bits), count);
	} else if (load->action == CTF_TO_ARRAY_SLOT) {
		arena_ref ref;
		uint64_t *items = chunk_add_array(machine->chunk, count, &ref);

		for (size_t i = 0; i < count; i++)
			items[i] = load_element(machine, step, load, i);
		draft_store(machine->draft, load->target, false, ref);
	} else if (load->action == CTF_TO_VALUE) {
		value_add(&machine->values, load->name, VALUE_LIST, 0);
		for (size_t i = 0; i < count; i++)
			add_value(machine, load, NULL, load_element(machine, step, load, i));
		value_add(&machine->values, NULL, VALUE_END, 0);
	} else {
		draft_store(machine->draft, load->target, load->action == CTF_TO_SLOT_64,
			    load->element < count ? load_element(machine, step, load, load->element)
						  : UINT64_MAX);
	}
}

static uint64_t length_of(const struct ctf_machine *machine, const struct ctf_step *step)
{
	if (step->from_register == CTF_NO_REGISTER)
		return step->length;
	return machine->registers[step->from_register];
}

static enum ctf_outcome run_integers(struct ctf_machine *machine, const struct ctf_step *step)
{
	uint64_t count = length_of(machine, step),
		 left_bits = machine->limit_bits - machine->at_bits;
	uint64_t stride_bits = align_up(step->size_bits, step->align_bits);
	uint64_t size_bits = count ? (count - 1) * stride_bits + step->size_bits : 0;

	if (count > left_bits || size_bits > left_bits)
		return CTF_PAST_LIMIT;
	for (uint32_t i = 0; i < step->load_count; i++)
		take_integers(machine, step, &step->loads[i], (size_t)count);
	machine->at_bits += size_bits;
	return CTF_DONE;
}

static enum ctf_outcome run_repeat(struct ctf_machine *machine, const struct ctf_step *steps,
				   uint32_t at)
{
	for (uint64_t left = length_of(machine, &steps[at]); left; left--) {
		uint64_t before_bits = machine->at_bits;
		size_t values_before = machine->values.size;
		enum ctf_outcome outcome = ctf_run_steps(machine, steps, at + 1, steps[at].end);

		if (outcome != CTF_DONE)
			return outcome;
		if (machine->values.size >
		    MIN(FREE_VALUE_BYTES + machine->at_bits * VALUE_BYTES_PER_BIT,
			MOST_VALUE_BYTES))
			return CTF_PAST_LIMIT;
		if (machine->at_bits == before_bits && machine->values.size == values_before)
			break;
	}
	return CTF_DONE;
}

static const struct ctf_choice *choose(struct ctf_machine *machine, const struct ctf_step *step)
{
	uint64_t tag = machine->registers[step->from_register];

	/* Measured from the low end, the same test serves signed and unsigned tags. */
	for (size_t i = 0; i < step->choice_count; i++, machine->work_spent++)
		if (tag - step->choices[i].low <= step->choices[i].high - step->choices[i].low)
			return &step->choices[i];
	return NULL;
}

enum ctf_outcome ctf_run_steps(struct ctf_machine *machine, const struct ctf_step *steps,
			       uint32_t first, uint32_t end)
{
	enum ctf_outcome outcome = CTF_DONE;

	for (uint32_t at = first; at < end && outcome == CTF_DONE;) {
		const struct ctf_step *step = &steps[at++];
		const struct ctf_choice *choice;

		machine->work_spent += 1 + step->load_count;
		if (UNLIKELY(ctf_is_overworked(machine)))
			return CTF_NO_OPTION;
		machine->at_bits = align_up(machine->at_bits, step->align_bits);
		if (machine->at_bits > machine->limit_bits)
			return CTF_PAST_LIMIT;

		switch (step->kind) {
		case CTF_STEP_BLOCK:
			if (step->size_bits > machine->limit_bits - machine->at_bits)
				return CTF_PAST_LIMIT;
			run_block(machine, step);
			machine->at_bits += step->size_bits;
			break;
		case CTF_STEP_LEB128:
			outcome = run_leb128(machine, step);
			break;
		case CTF_STEP_STRING:
			outcome = run_string(machine, step);
			break;
		case CTF_STEP_INTEGERS:
			outcome = run_integers(machine, step);
			break;
		case CTF_STEP_REPEAT:
			outcome = run_repeat(machine, steps, at - 1);
			at = step->end;
			break;
		case CTF_STEP_SELECT:
			choice = choose(machine, step);
			if (!choice)
				return CTF_NO_OPTION;
			at = choice->step;
			break;
		case CTF_STEP_JUMP:
			at = step->end;
			break;
		}
	}
	return outcome;
}
