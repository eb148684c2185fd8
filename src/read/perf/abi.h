/* What perf.data can tell of 32-bit programs: a sample's user registers, and the vDSO's place. */
#pragma once

#include "base/bytes.h"
#include "read/perf/classes.h"

/* For a class with tells_abi, before the commit. `registers` is what follows the raw record. */
void perf_abi_mark(const struct perf_class *class, const uint8_t *registers, size_t size_bytes,
		   bool swap, struct draft *draft);

/* `in` is the body of an MMAP or MMAP2 record. */
void perf_abi_read_mapping(uint32_t type, struct cursor in, uint64_t time_ns, uint32_t cpu,
			   struct chunk *chunk);
