#include "read/pass/guess_arch.h"

#include "base/map.h"
#include "base/text.h"
#include "read/pass/pass.h"

#define MOST_EVENTS 200000
#define MOST_EVENTS_WITHOUT_CALLS 5000
#define LEAD_TO_DECIDE 2
#define LEAD_TO_STOP 6
/* Added to a call's number if its registers all fit in 32 bits. */
#define NARROW (UINT32_C(1) << 29)

/* What a task did inside a call, and the calls in which it can. */
static const struct deed {
	enum event_kind kind;
	int weight;
	const char *calls;
} deeds[] = {
	{ EV_FORK, 2, "fork vfork clone clone3" },
	{ EV_EXEC, 2, "execve execveat" },
	{ EV_EXIT, 2, "exit exit_group" },
	{ EV_SWITCH, 1,
	  "read readv recvfrom recvmsg accept accept4 poll ppoll select _newselect pselect6 "
	  "epoll_wait epoll_pwait futex nanosleep clock_nanosleep wait4 waitid pause "
	  "rt_sigsuspend rt_sigtimedwait ioctl" },
};

struct ballot {
	struct map call_of_task;
	struct map counted; /* each pair of a deed and a number votes once */
	/* By saw_wide_register: only then may the calls be a mix of 32-bit and 64-bit programs'. */
	int scores[2][ARCH_COUNT];
	bool saw_calls, saw_wide_register;
};

static void ballot_deinit(struct ballot *ballot)
{
	map_deinit(&ballot->call_of_task);
	map_deinit(&ballot->counted);
}

static bool can_do(const struct deed *deed, enum arch arch, bool compat, uint32_t number)
{
	uint32_t call = call_from_number(arch, compat, number);

	return call < CALL_COUNT && text_in_words(call_name(call), deed->calls);
}

static void vote(struct ballot *ballot, const struct deed *deed, uint32_t call)
{
	uint32_t number = call & ~NARROW;

	if (map_get(&ballot->counted, deed->kind, number) != MAP_MISSING)
		return;
	map_set(&ballot->counted, deed->kind, number, 0);
	for (enum arch arch = ARCH_UNKNOWN + 1; arch < ARCH_COUNT; arch++) {
		bool fits = can_do(deed, arch, false, number);

		ballot->scores[false][arch] += fits * deed->weight;
		if (arch_word_bits(arch) == 64 &&
		    (fits || (call & NARROW && can_do(deed, arch, true, number))))
			ballot->scores[true][arch] += deed->weight;
	}
}

static void observe(struct ballot *ballot, const struct event *event)
{
	uint64_t tid = (uint32_t)event->tid;

	if (event->tid <= 0 || event->flags & EVENT_SIDEBAND)
		return;
	if (event->kind == EV_SYSCALL_ENTRY || event->kind == EV_SYSCALL_EXIT) {
		if (!(event->flags & EVENT_RAW_CALL))
			return;
		ballot->saw_calls = true;

		bool is_entry = event->kind == EV_SYSCALL_ENTRY;
		bool is_wide = event->syscall.abi >= ABI_NATIVE;
		ballot->saw_wide_register |= is_entry && is_wide;
		if (is_entry && event->syscall.call & CALL_BY_NUMBER)
			map_set(&ballot->call_of_task, tid, 0,
				(event->syscall.call & ~CALL_BY_NUMBER) | (is_wide ? 0 : NARROW));
		else
			map_remove(&ballot->call_of_task, tid, 0);
		return;
	}

	uint32_t number = map_get(&ballot->call_of_task, tid, 0);
	if (number == MAP_MISSING ||
	    (event->kind == EV_SWITCH && event->sched_switch.leaving != LEAVES_SLEEPING))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(deeds); i++)
		if (deeds[i].kind == event->kind)
			vote(ballot, &deeds[i], number);
}

/* riscv64 numbers its calls as arm64 does, so it is no rival. */
static enum arch leader(const struct ballot *ballot, int least_lead)
{
	const int *scores = ballot->scores[ballot->saw_wide_register];
	enum arch best = ARCH_UNKNOWN;

	for (enum arch arch = ARCH_UNKNOWN + 1; arch < ARCH_COUNT; arch++)
		if (scores[arch] > scores[best])
			best = arch;
	for (enum arch arch = ARCH_UNKNOWN; arch < ARCH_COUNT; arch++)
		if (arch != best && arch != ARCH_RISCV64 &&
		    scores[best] - scores[arch] < least_lead)
			return ARCH_UNKNOWN;
	return best;
}

static struct error *hold_ballot(struct reader *reader, struct ballot *ballot)
{
	static const struct read_request request = {
		.kinds = KINDS(EV_SYSCALL_ENTRY, EV_SYSCALL_EXIT, EV_FORK, EV_EXEC, EV_EXIT,
			       EV_SWITCH),
		.every_event = true, /* so that the search ends even if there are none of those */
	};
	CLEANUP(pass_freep) struct pass *pass = NULL;
	size_t votes = 0;

	TRY(pass_start(reader, &request, 1, &pass));
	for (size_t seen = 0;
	     seen < (ballot->saw_calls ? MOST_EVENTS : MOST_EVENTS_WITHOUT_CALLS);) {
		struct event_run run;

		TRY(pass_next(pass, &run));
		if (run.begin == run.end)
			break;
		for (; run.begin < run.end; run.begin++, seen++)
			observe(ballot, run.begin);
		/* 32-bit calls alone do not show that the kernel is 32-bit. */
		if (ballot->counted.count > votes &&
		    arch_word_bits(leader(ballot, LEAD_TO_STOP)) == 64)
			break;
		votes = ballot->counted.count;
	}
	return NULL;
}

struct error *guess_arch(struct reader *reader, struct trace_info *info)
{
	CLEANUP(ballot_deinit) struct ballot ballot = { 0 };

	TRY(hold_ballot(reader, &ballot));
	info->machine.arch = leader(&ballot, LEAD_TO_DECIDE);
	if (info->machine.arch)
		warn_about(&info->warnings, "inferred_architecture",
			   "the trace does not name its architecture; system calls are named as on "
			   "%s, which fits the calls in which tasks fork, exec, exit and sleep",
			   arch_name(info->machine.arch));
	return NULL;
}
