#include "model/calls/call_abi.h"

#define MOST_EVENTS_AHEAD 512

static bool may_be_exec(enum arch arch, const struct syscall_fields *entry)
{
	uint32_t number = entry->call & ~CALL_BY_NUMBER;

	return call_is_exec(call_from_number(arch, false, number)) ||
	       call_is_exec(call_from_number(arch, true, number));
}

/* By its result: the task's own id from a 32-bit getpid or gettid, or 0 from a 32-bit exec. */
static bool exit_seems_compat(enum arch arch, const struct event *exit, bool is_lone)
{
	uint32_t call = call_from_number(arch, true, exit->syscall.argument);

	if (call == CALL_getpid || call == CALL_gettid)
		return exit->syscall.result == exit->tid;
	return is_lone && arch == ARCH_X86_64 && call == CALL_execve && !exit->syscall.result;
}

enum call_abi abi_of_coming_calls(const struct model *model, const struct event *event)
{
	const struct event *end = event + MIN(model->decoded_end - event, MOST_EVENTS_AHEAD);
	enum arch arch = model->info->machine.arch;
	bool has_hint = false, has_entry = false;

	for (const struct event *next = event; next < end; next++) {
		if (next->kind == EV_LOSS || (next->kind == EV_EXEC && next->tid == event->tid))
			break;
		if (next->tid != event->tid)
			continue;
		if (next->kind == EV_SYSCALL_EXIT)
			has_hint |= exit_seems_compat(arch, next, next == event);
		if (next->kind != EV_SYSCALL_ENTRY)
			continue;
		if (next->syscall.abi >= ABI_NATIVE)
			return next->syscall.abi;
		has_entry = true;
		has_hint |= next->syscall.abi == ABI_SEEMS_COMPAT;
		if (may_be_exec(arch, &next->syscall))
			break;
	}
	/* A hint needs registers that could have refuted it. */
	return has_hint && has_entry ? ABI_COMPAT : ABI_UNTOLD;
}

/* i386's read, write, open, getuid, gettid and getpid have the numbers of these. */
bool result_shows_int80(const struct model *model, const struct event *entry)
{
	const struct event *end = entry + MIN(model->decoded_end - entry, MOST_EVENTS_AHEAD);
	uint32_t call = call_from_number(ARCH_X86_64, false, entry->syscall.number);
	bool returns_zero = call == CALL_close || call == CALL_stat || call == CALL_fstat ||
			    call == CALL_sched_yield || call == CALL_timer_gettime;

	if (model->info->machine.arch != ARCH_X86_64 || !(returns_zero || call == CALL_writev))
		return false;
	for (const struct event *next = entry + 1; next < end && next->kind != EV_LOSS; next++)
		if (next->kind == EV_SYSCALL_EXIT && next->tid == entry->tid)
			return next->flags & EVENT_RAW_CALL &&
			       next->syscall.number == entry->syscall.number &&
			       (returns_zero ? next->syscall.result > 0
					     : next->syscall.result == next->tid);
	return false;
}

/* x86 makes any exec return as the new program's execve. Others keep the caller's number. */
enum call_abi abi_after_exec(enum arch arch, const struct event *exit)
{
	if (arch != ARCH_X86_64 || !(exit->flags & EVENT_RAW_CALL) ||
	    exit->syscall.call == CALL_execveat)
		return ABI_UNTOLD;
	return call_from_number(arch, true, exit->syscall.argument) == CALL_execve ? ABI_COMPAT
										   : ABI_NATIVE;
}

uint32_t abi_name_exit(enum arch arch, const struct syscall_fields *exit, enum call_abi abi)
{
	uint32_t native = call_from_number(arch, false, exit->argument);
	uint32_t compat = call_from_number(arch, true, exit->argument);

	/* A recording that begins at an exec has its return, with the number that the caller used.
	 */
	if (call_is_exec(native) && !exit->result)
		return native;
	if (abi == ABI_COMPAT && !(exit->argument & X32_CALL_BIT))
		return compat;
	return abi == ABI_UNTOLD && native >= CALL_COUNT ? compat : native;
}

int64_t abi_compat_result(int64_t result)
{
	int32_t narrow = (int32_t)result;

	if (result == NO_RESULT)
		return result;
	return narrow < 0 && narrow >= -LARGEST_ERRNO ? narrow : (int64_t)(uint32_t)narrow;
}
