#include "read/perf/abi.h"

#include <linux/perf_event.h>

#include "base/text.h"

/*
 * 64-bit code makes a 32-bit call with int 0x80. That has its second argument in cx, where the
 * syscall instruction leaves its return address, and its sixth in bp in place of r9.
 */
static bool is_by_interrupt(const struct perf_class *class, const uint8_t *registers, bool swap,
			    const uint64_t *arguments)
{
	return (class->cx_place || class->r9_place) &&
	       (!class->cx_place ||
		load_u64(registers + class->cx_place * 8, swap) == arguments[1]) &&
	       (!class->r9_place ||
		load_u64(registers + class->r9_place * 8, swap) != arguments[5]);
}

void perf_abi_mark(const struct perf_class *class, const uint8_t *registers, size_t size_bytes,
		   bool swap, struct draft *draft)
{
	if (size_bytes < 8 + MAX(class->cx_place, class->r9_place) * (size_t)8)
		return;

	uint64_t abi = load_u64(registers, swap);
	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	draft->event.syscall.abi =
		abi == PERF_SAMPLE_REGS_ABI_32 ||
				is_by_interrupt(class, registers, swap, draft->arguments)
			? ABI_COMPAT
			: ABI_NATIVE;
}

void perf_abi_read_mapping(uint32_t type, struct cursor in, uint64_t time_ns, uint32_t cpu,
			   struct chunk *chunk)
{
	int32_t pid = (int32_t)cursor_u32(&in);

	cursor_u32(&in);
	uint64_t address = cursor_u64(&in);
	cursor_bytes(&in, type == PERF_RECORD_MMAP2 ? 48 : 16);

	/* A 32-bit ARM program may have only the page that it returns from signals through. */
	const char *name = cursor_text(&in);
	if (text_equal(name, "[vdso]") || text_equal(name, "[sigpage]"))
		chunk_add_sideband(chunk, EV_SYSCALL_DETAIL, time_ns, cpu)->syscall =
			(struct syscall_fields){ DETAIL_ABI, pid,
						 .abi = address > UINT32_MAX ? ABI_NATIVE
									     : ABI_COMPAT };
}
