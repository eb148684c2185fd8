#include "record/abi.h"

#include <sys/utsname.h>

#include "base/text.h"
#include "read/syscall/arguments.h"
#include "record/system.h"

void abi_ask_for_mark(const struct tracepoint *tracepoint, struct perf_event_attr *attribute)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	struct utsname names;

	if (!text_equal(tracepoint->subsystem, "raw_syscalls") || uname(&names) != 0 ||
	    !arch_has_two_tables(arch_from_name(names.machine)))
		return;
	/* The mark comes only with a register. This one shows int 0x80, and on arm64 it is x2. */
	attribute->sample_type |= PERF_SAMPLE_REGS_USER;
	attribute->sample_regs_user = 1 << X86_REGISTER_CX;
	/* With FRED the syscall instruction leaves cx alone, so it may equal an argument by chance.
	 */
	if (strstr(system_read(&storage, "/proc/cpuinfo") ?: "", " fred "))
		attribute->sample_regs_user |= 1 << X86_REGISTER_R9;
}
