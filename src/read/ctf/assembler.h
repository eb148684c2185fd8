/* A program while it is written: steps, each with the loads that were added after it. */
#pragma once

#include "read/ctf/program.h"

struct open_step {
	struct ctf_step step;
	uint32_t first_load;
};

struct ctf_assembler {
	bool big_endian; /* the trace's order */
	bool lists_values;
	VEC(struct open_step) steps;
	VEC(struct ctf_load) loads;
	bool block_is_open; /* the last step is a block that may still grow */
};

void ctf_assembler_deinit(struct ctf_assembler *code);

struct ctf_step *ctf_add_step(struct ctf_assembler *code, enum ctf_step_kind kind,
			      uint32_t align_bits);
/* Padding is known in advance only up to the alignment at which the block starts. */
struct ctf_step *ctf_block_aligned_to(struct ctf_assembler *code, uint32_t align_bits);
struct ctf_load *ctf_add_load(struct ctf_assembler *code, const struct ctf_type *type,
			      uint64_t offset_bits, enum ctf_action action, uint32_t target);
void ctf_add_value_load(struct ctf_assembler *code, const char *name, enum value_type as,
			const struct ctf_type *type, uint64_t offset_bits);
/* Opens or closes a level in the list of values. It reads nothing. */
void ctf_add_marker(struct ctf_assembler *code, const char *name, enum value_type marker);
/* Drops the loads that nobody came to need, and notes which blocks can take the fast path. */
struct ctf_program ctf_finish_program(struct ctf_assembler *code, struct arena *arena);
