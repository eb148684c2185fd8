/*
 * A decode plan: CTF types compiled into a flat list of steps. A run of fixed-size fields is one
 * step, with one bounds check and a load for each field that somebody needs.
 */
#pragma once

#include "base/bytes.h"
#include "read/binding/vocabulary.h"
#include "read/ctf/metadata.h"

#define CTF_MOST_REGISTERS 1024

enum ctf_action {
	CTF_TO_SLOT_32,
	CTF_TO_SLOT_64,
	CTF_TO_REGISTER,
	CTF_TO_ROLE,
	CTF_TO_TEXT_SLOT,
	CTF_TO_ARRAY_SLOT,
	CTF_TO_VALUE, /* for listing all fields */
	CTF_TO_LABEL, /* of an enumeration, likewise */
	CTF_REGISTER_TO_VALUE,
	CTF_UNUSED,
};

/* Takes one field of a block, or the whole of a string or array, somewhere. */
struct ctf_load {
	struct integer_load integer; /* when the block starts on a byte */
	uint8_t action;
	uint8_t value_type;
	uint16_t target; /* a place in the draft, a register or a role */
	bool big_endian;
	uint8_t element;    /* of a sequence, for an integer slot */
	uint32_t size_bits; /* of a text: its bytes times 8 */
	uint64_t offset_bits;
	union {
		const char *name;
		const struct ctf_type *enumeration;
	};
};

enum ctf_step_kind {
	CTF_STEP_BLOCK,
	CTF_STEP_LEB128,
	CTF_STEP_STRING,
	CTF_STEP_INTEGERS, /* an array or sequence of them, text too */
	CTF_STEP_REPEAT,   /* the steps up to `end`, for each element */
	CTF_STEP_SELECT,
	CTF_STEP_JUMP,
};

struct ctf_choice {
	uint64_t low, high;
	uint32_t step;
};

#define CTF_NO_REGISTER UINT32_MAX

struct ctf_step {
	enum ctf_step_kind kind;
	uint32_t align_bits;
	uint64_t size_bits; /* of a block, or of one integer */
	const struct ctf_load *loads;
	uint32_t load_count;
	uint32_t integer_count; /* with only_slots: those loads come first, and texts after them */
	bool only_slots;
	bool has_wide_load; /* some field touches nine bytes */

	uint32_t from_register; /* the length or the tag */
	uint64_t length;	/* without a register */
	uint32_t end;
	const struct ctf_choice *choices;
	size_t choice_count;
};

struct ctf_program {
	const struct ctf_step *steps;
	uint32_t step_count;
};

enum ctf_outcome {
	CTF_DONE,
	CTF_PAST_LIMIT,
	CTF_NO_OPTION,
};

struct ctf_machine {
	uintptr_t packet; /* where the packet's first byte would be; only [at, limit) is readable */
	uint64_t at_bits, limit_bits;
	struct draft *draft;
	struct chunk *chunk;
	struct buffer values;
	uint64_t roles[CTF_ROLE_COUNT];
	uint8_t role_bits[CTF_ROLE_COUNT]; /* each one's width; 0 if it was not read */
	uint64_t *registers;
	/*
	 * Fields can be empty and damage makes us go back, so the size of a file alone does not
	 * bound the work on it. Once more steps and loads are spent than allowed, every run fails.
	 */
	uint64_t work_spent, work_allowed;
};

ALWAYS_INLINE bool ctf_is_overworked(const struct ctf_machine *machine)
{
	return machine->work_spent > machine->work_allowed;
}

enum ctf_outcome ctf_run_steps(struct ctf_machine *machine, const struct ctf_step *steps,
			       uint32_t first, uint32_t end);

static inline enum ctf_outcome ctf_run(struct ctf_machine *machine,
				       const struct ctf_program *program)
{
	return ctf_run_steps(machine, program->steps, 0, program->step_count);
}

ALWAYS_INLINE const uint8_t *ctf_byte_at(const struct ctf_machine *machine, uint64_t bit)
{
	return (const uint8_t *)(machine->packet + (uintptr_t)(bit / 8));
}

ALWAYS_INLINE void ctf_store_text(struct draft *draft, struct chunk *chunk,
				  const struct ctf_load *load, const uint8_t *text,
				  size_t size_bytes)
{
	draft_store(draft, load->target, false, chunk_add_padded_text(chunk, text, size_bytes));
}

ALWAYS_INLINE void ctf_store_slots(const struct ctf_step *block, const uint8_t *bytes,
				   struct draft *draft, struct chunk *chunk)
{
	const struct ctf_load *load = block->loads;

	for (uint32_t left = block->integer_count; left; left--, load++)
		draft_store(draft, load->target, load->action == CTF_TO_SLOT_64,
			    integer_load(&load->integer, bytes));
	for (; load < block->loads + block->load_count; load++)
		ctf_store_text(draft, chunk, load, bytes + load->integer.offset_bytes,
			       load->size_bits / 8);
}
