#include "record/abi.h"

#include <sys/utsname.h>

#include "base/bytes.h"
#include "base/text.h"
#include "read/syscall/arguments.h"
#include "record/system.h"

void abi_ask_for_mark(const struct tracepoint *tracepoint, struct perf_event_attr *attribute)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	struct utsname names;

	if (!text_equal(tracepoint->name, "sys_enter") || uname(&names) != 0 ||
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

bool abi_find_compat_mapping(pid_t pid, struct compat_mapping *ret)
{
	static const char *const names[] = { "[vdso]", "[sigpage]" };
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };

	/* A 64-bit vector starts with a small number, and a 32-bit one with that and its value. */
	if (!system_read(&storage, "/proc/%d/auxv", pid) || storage.size < 8 ||
	    load_u64(storage.data, false) <= UINT32_MAX)
		return false;
	for (char *rest = system_read(&storage, "/proc/%d/maps", pid); rest;) {
		const char *line = strsep(&rest, "\n"), *name = strrchr(line, ' ');

		for (size_t i = 0; name && i < ARRAY_SIZE(names); i++) {
			if (!text_equal(name + 1, names[i]))
				continue;
			*ret = (struct compat_mapping){ names[i], strtoull(line, NULL, 16),
							number_after_label(line, "-", 16) };
			return true;
		}
	}
	return false;
}
