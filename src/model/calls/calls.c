#include "model/calls/calls.h"

#include <stdio.h>

#include "model/calls/call_abi.h"
#include "read/syscall/arguments.h"

static const struct anomaly no_entry = {
	"calls_without_entry", "system calls counted but not timed, for lack of an entry"
};
static const struct anomaly no_exit = { "calls_without_exit",
					"system calls with no recorded return" };
static const struct anomaly across_gap = { "calls_across_gaps",
					   "system calls counted but not timed, for lost events" };

enum entry_form {
	FORM_RAW = 1,
	FORM_NAMED = 2,
};

/* What a call returns through its pointers, where the trace tells that before its exit. */
struct call_outputs {
	int32_t fds[2];
	uint32_t fd_count;
	uint32_t family;
};

/* What few calls have. A task holds it only from its call's entry to the exit. */
struct call_extras {
	const char *name;
	struct buffer text, peer;
	struct call_outputs outputs;
	struct call_extras *next_unused;
};

struct caller {
	struct syscall_fields entry; /* its abi is also what is known of the task's program */
	uint64_t begin_ns;
	struct call_extras *extras; /* or NULL */
	uint8_t forms;		    /* in which the open call's entry came; 0 if none is open */
	uint8_t twin_exit;	    /* the form of an exit that would repeat the last one */
	bool is_newborn;
	bool is_mapped;	     /* its abi is from a mapping made since its last entry */
	bool abi_is_assumed; /* calls were named as native for lack of evidence */
	bool is_in_int80;    /* the open call is a 32-bit one, but the program is not */
	bool is_launched;    /* its calls are no longer those of the recorder's child */
};

struct calls {
	struct model *model;
	VEC(struct caller) callers;
	struct call_extras *unused_extras;
	bool has_late_evidence;
};

static struct call_extras *extras_of(struct calls *calls, struct caller *caller)
{
	if (!caller->extras) {
		caller->extras = calls->unused_extras ?: NEW(struct call_extras);
		calls->unused_extras = caller->extras->next_unused;
	}
	return caller->extras;
}

static void drop_extras(struct calls *calls, struct caller *caller)
{
	struct call_extras *extras = caller->extras;

	if (LIKELY(!extras))
		return;
	extras->name = NULL;
	extras->text.size = extras->peer.size = 0;
	extras->outputs = (struct call_outputs){ 0 };
	extras->next_unused = calls->unused_extras;
	calls->unused_extras = TAKE(caller->extras);
}

const char *calls_name(struct model *model, uint32_t call, const char *name)
{
	char numbered[32];

	if (call == CALL_ANY)
		return NULL;
	if (call < CALL_COUNT)
		return call_name(call);
	if (!(call & CALL_BY_NUMBER))
		return name;
	snprintf(numbered, sizeof(numbered), "syscall_%u", call & ~CALL_BY_NUMBER);
	return model_keep_text(model, numbered);
}

static uint8_t form_of(const struct event *event)
{
	return event->flags & EVENT_RAW_CALL ? FORM_RAW : FORM_NAMED;
}

ALWAYS_INLINE struct call_notice describe_entry(const struct caller *caller, task_id task,
						uint32_t cpu)
{
	const struct call_extras *extras = caller->extras;

	return (struct call_notice){ .task = task,
				     .cpu = cpu,
				     .call = caller->entry.call,
				     .name = UNLIKELY(extras) ? extras->name : NULL,
				     .entry = &caller->entry,
				     .entry_text = UNLIKELY(extras) && extras->text.size
							   ? extras->text.data
							   : NULL,
				     .begin_ns = caller->begin_ns,
				     .is_timed = false,
				     .exit = NULL,
				     .exit_text = NULL };
}

bool calls_in_progress(const struct calls *calls, task_id task, struct call_notice *ret)
{
	if (task >= calls->callers.count || !calls->callers.items[task].forms)
		return false;
	*ret = describe_entry(&calls->callers.items[task], task, NO_CPU);
	return true;
}

bool calls_misnamed_some(const struct calls *calls)
{
	return calls->has_late_evidence;
}

static NEVER_INLINE void keep_entry_text(struct calls *calls, struct caller *caller)
{
	struct call_extras *extras = extras_of(calls, caller);
	const char *text = model_at(calls->model, caller->entry.text);
	bool is_name = caller->entry.call == CALL_BY_NAME;

	extras->name = is_name ? model_keep_text(calls->model, text) : NULL;
	extras->text.size = 0;
	if (text && !is_name)
		buffer_add(&extras->text, text, strlen(text) + 1);
}

ALWAYS_INLINE void keep_entry(struct calls *calls, struct caller *caller, const struct event *event)
{
	caller->entry = event->syscall;
	if (UNLIKELY(event->syscall.text || caller->extras))
		keep_entry_text(calls, caller);
}

static bool never_returns(uint32_t call)
{
	return call == CALL_exit || call == CALL_exit_group;
}

static enum call_abi infer_abi(struct calls *calls, struct caller *caller,
			       const struct event *event)
{
	struct model *model = calls->model;
	task_id leader = model_task(model, model->current)->leader;
	enum call_abi abi = caller->entry.abi;

	if (!abi && leader < calls->callers.count)
		abi = calls->callers.items[leader].entry.abi;
	/* A gap may hide an exec. */
	if (abi && (caller->is_mapped || !model_gap_since(model, caller->begin_ns)))
		return abi;
	/* Looking ahead again is of use only if there is something to confirm. */
	if (!caller->abi_is_assumed || event->syscall.abi == ABI_SEEMS_COMPAT)
		abi = abi_of_coming_calls(model, event) ?: abi;
	if (caller->abi_is_assumed && abi == ABI_COMPAT &&
	    arch_has_two_tables(model->info->machine.arch))
		calls->has_late_evidence = true;
	caller->abi_is_assumed = !abi;
	return abi;
}

static NEVER_INLINE const struct event *settle_entry(struct calls *calls, struct caller *caller,
						     const struct event *event, struct event *ret)
{
	enum call_abi abi = caller->is_in_int80 ? ABI_NATIVE : infer_abi(calls, caller, event);

	caller->is_in_int80 = abi == ABI_NATIVE && result_shows_int80(calls->model, event);
	calls->has_late_evidence |= caller->is_in_int80;
	*ret = *event;
	call_settle_entry(&ret->syscall, calls->model->info->machine.arch,
			  caller->is_in_int80 ? ABI_COMPAT : abi);
	return ret;
}

ALWAYS_INLINE void tell_of_entry(struct model *model, const struct caller *caller, uint32_t cpu)
{
	if (model_has_listener(model, NOTICE_CALL_ENTRY)) {
		struct call_notice call = describe_entry(caller, model->current, cpu);

		model_notify(model, NOTICE_CALL_ENTRY, &call);
	}
}

ALWAYS_INLINE void open_call(struct calls *calls, struct caller *caller, const struct event *event)
{
	keep_entry(calls, caller, event);
	caller->begin_ns = event->time_ns;
	caller->forms = form_of(event);
	caller->twin_exit = 0;
	caller->is_newborn = caller->is_mapped = false;
	tell_of_entry(calls->model, caller, event->cpu);
}

static NEVER_INLINE void on_unusual_entry(struct calls *calls, const struct event *event)
{
	struct model *model = calls->model;
	struct caller *caller = VEC_REACH(&calls->callers, model->current);
	uint8_t form = form_of(event);
	struct event settled;

	if (event->syscall.abi < ABI_NATIVE)
		event = settle_entry(calls, caller, event, &settled);
	if (caller->forms) {
		if (!(caller->forms & form) && caller->entry.call == event->syscall.call) {
			caller->forms |= form;
			if (form == FORM_NAMED)
				keep_entry(calls, caller, event);
			return;
		}
		if (caller->entry.call != CALL_rt_sigreturn &&
		    caller->entry.call != CALL_sigreturn && !never_returns(caller->entry.call))
			model_count(model, &no_exit);
		drop_extras(calls, caller);
	}
	open_call(calls, caller, event);
}

static void on_entry(void *state, const void *notice)
{
	struct calls *calls = state;
	const struct event *event = notice;
	task_id task = calls->model->current;

	if (UNLIKELY(!task_is_thread(task)))
		return;
	if (LIKELY(task < calls->callers.count && !calls->callers.items[task].forms &&
		   event->syscall.abi >= ABI_NATIVE))
		open_call(calls, &calls->callers.items[task], event);
	else
		on_unusual_entry(calls, event);
}

/* The first is the call's own: an exec goes on to open its interpreter. */
static void keep_first_text(struct buffer *kept, const char *text)
{
	if (text && *text && !kept->size)
		buffer_add(kept, text, strlen(text) + 1);
}

static bool returns_peer(uint32_t call)
{
	return call == CALL_accept || call == CALL_accept4 || call == CALL_getpeername ||
	       call == CALL_recvfrom || call == CALL_recvmsg;
}

static void learn_abi(struct calls *calls, const struct syscall_fields *detail)
{
	task_id task = tasks_find(&calls->model->tasks, detail->fd);

	if (!task_is_thread(task))
		return;

	struct caller *caller = VEC_REACH(&calls->callers, task);
	caller->entry.abi = detail->abi;
	caller->is_mapped = true;
}

/* Puts what a probe read where a tracer with richer events would have it. */
static void on_detail(void *state, const void *notice)
{
	struct calls *calls = state;
	struct model *model = calls->model;
	const struct event *event = notice;
	const struct syscall_fields *detail = &event->syscall;
	const char *text = model_at(model, detail->text);
	struct caller *caller = VEC_REACH(&calls->callers, model->current);
	uint32_t call = caller->forms ? caller->entry.call : CALL_ANY;

	model_notify(model, NOTICE_OF(EV_SYSCALL_DETAIL), event);
	if (detail->call == DETAIL_ABI) {
		learn_abi(calls, detail);
	} else if (detail->call == DETAIL_PATH && call != CALL_ANY) {
		keep_first_text(&extras_of(calls, caller)->text, text);
	} else if (detail->call == DETAIL_FLAGS &&
		   (call == CALL_openat2 || call_can_be_behind_socketcall(call))) {
		caller->entry.flags = detail->flags;
	} else if (detail->call == DETAIL_ARGUMENTS && call_can_be_behind_socketcall(call)) {
		/* The fourth is the flags, whose detail may have come first. */
		call_place_arguments(&caller->entry,
				     (const uint64_t[CALL_REGISTERS]){
					     (uint32_t)detail->fd, (uint32_t)detail->second_fd,
					     detail->flags, caller->entry.flags });
		tell_of_entry(model, caller, event->cpu);
	} else if (detail->call == DETAIL_DESTINATION && call == CALL_connect) {
		caller->entry.command = detail->command;
		keep_first_text(&extras_of(calls, caller)->text, text);
	} else if (detail->call == DETAIL_PEER && returns_peer(call)) {
		struct call_extras *extras = extras_of(calls, caller);

		extras->outputs.family = detail->command;
		extras->peer.size = 0;
		keep_first_text(&extras->peer, text);
	} else if (detail->call == DETAIL_NEW_FD &&
		   (call == CALL_pipe || call == CALL_pipe2 || call == CALL_socketpair)) {
		struct call_outputs *outputs = &extras_of(calls, caller)->outputs;

		if (outputs->fd_count < ARRAY_SIZE(outputs->fds))
			outputs->fds[outputs->fd_count++] = detail->fd;
	}
}

static void add_outputs(const struct call_extras *extras, struct call_notice *call,
			struct syscall_fields *ret_exit)
{
	const struct call_outputs *outputs = &extras->outputs;

	*ret_exit = *call->exit;
	call->exit = ret_exit;
	if (outputs->fd_count == ARRAY_SIZE(outputs->fds)) {
		ret_exit->fd = outputs->fds[0];
		ret_exit->second_fd = outputs->fds[1];
	}
	if (outputs->family) {
		ret_exit->command = outputs->family;
		call->exit_text = extras->peer.size ? extras->peer.data : NULL;
	}
}

static bool exit_fits(const struct model *model, const struct caller *caller,
		      const struct event *event)
{
	uint32_t entered = caller->entry.call, left = event->syscall.call;

	if (UNLIKELY(!caller->forms || never_returns(entered)))
		return false;
	if (LIKELY(entered == left))
		return left != CALL_BY_NAME || !event->syscall.text ||
		       strcmp(describe_entry(caller, model->current, event->cpu).name ?: "",
			      model_at(model, event->syscall.text)) == 0;
	/* An exec returns as execve of the new program's architecture. */
	return left == CALL_ANY || (call_is_exec(entered) && event->syscall.result == 0 &&
				    !model_task_gap_since(model, event->cpu, caller->begin_ns));
}

/* Until its exec succeeds, the recorder's child waits for the start and searches PATH. */
static COLD bool is_launchers(struct model *model, struct caller *caller,
			      const struct call_notice *call)
{
	const struct task *task = model_task(model, call->task);

	caller->is_launched = model_task(model, task->parent)->role != ROLE_RECORDER ||
			      model->info->coverage.from_ns || model->gaps.count ||
			      !(call->call == CALL_poll || call->call == CALL_ppoll ||
				call->call == CALL_rt_sigprocmask ||
				(call->call == CALL_execve && call->exit->result));
	return !caller->is_launched;
}

ALWAYS_INLINE void tell_of_return(struct model *model, struct caller *caller,
				  const struct call_notice *call)
{
	if (LIKELY(caller->is_launched) || !is_launchers(model, caller, call))
		model_notify(model, NOTICE_CALL, call);
}

static COLD void report_lone_exit(struct model *model, struct caller *caller,
				  const struct event *event)
{
	struct call_notice call = { .task = model->current,
				    .cpu = event->cpu,
				    .call = event->syscall.call,
				    .exit = &event->syscall,
				    .exit_text = model_at(model, event->syscall.text) };

	if (!task_is_thread(call.task))
		call.task = TASK_UNKNOWN;
	if (call.call == CALL_BY_NAME)
		call.name = model_keep_text(model, model_at(model, event->syscall.text));
	tell_of_return(model, caller, &call);
}

/* In the parent these return the child's id, or an error. */
static bool is_return_of_child(const struct caller *caller, const struct syscall_fields *exit)
{
	uint32_t call = exit->call;

	return exit->result == 0 &&
	       ((call == CALL_ANY && caller->is_newborn) || call == CALL_clone ||
		call == CALL_clone3 || call == CALL_fork || call == CALL_vfork);
}

/* A task that left its CPU may have returned, and called again, on one that is not yet covered. */
static bool spans_overwritten_events(const struct model *model, uint32_t cpu, uint64_t begin_ns)
{
	uint64_t covered_from_ns = model->info->coverage.from_ns;

	return UNLIKELY(begin_ns < covered_from_ns) && model->now_ns >= covered_from_ns &&
	       model->cpus[cpu].running_since_ns > begin_ns;
}

/* Names an exit as its entry was named, or else by its task's ABI, which an exec changes. */
static NEVER_INLINE const struct event *settle_exit(struct calls *calls, struct caller *caller,
						    const struct event *event, struct event *ret)
{
	enum arch arch = calls->model->info->machine.arch;
	struct syscall_fields *entry = &caller->entry, *exit = &ret->syscall;
	bool is_raw = event->flags & EVENT_RAW_CALL;
	bool ends_exec = caller->forms && call_is_exec(entry->call) && !event->syscall.result;
	enum call_abi abi = event->syscall.abi;

	*ret = *event;
	if (is_raw && caller->forms == FORM_RAW && entry->number == exit->number) {
		exit->call = entry->call;
		abi = entry->abi;
	} else if (exit->call == CALL_socketcall &&
		   (caller->forms || caller->twin_exit == form_of(event)) &&
		   call_can_be_behind_socketcall(entry->call)) {
		exit->call = entry->call;
	} else if (is_raw && exit->call != CALL_ANY && !ends_exec) {
		if (abi < ABI_NATIVE && task_is_thread(calls->model->current))
			entry->abi = (uint8_t)(abi = infer_abi(calls, caller, event));
		exit->call = abi_name_exit(arch, exit, abi);
	}
	if (abi == ABI_COMPAT)
		exit->result = abi_compat_result(exit->result);
	if (caller->is_in_int80)
		entry->abi = ABI_NATIVE;
	caller->is_in_int80 = false;
	if (ends_exec && !caller->is_mapped)
		entry->abi = (uint8_t)abi_after_exec(arch, event);
	caller->abi_is_assumed &= !ends_exec;
	return ret;
}

ALWAYS_INLINE void close_call(struct caller *caller, const struct event *exit)
{
	caller->forms = 0;
	caller->twin_exit = form_of(exit) ^ (FORM_RAW | FORM_NAMED);
	caller->is_newborn = false;
}

static NEVER_INLINE void on_unusual_exit(struct calls *calls, const struct event *event)
{
	struct model *model = calls->model;
	struct caller *caller = VEC_REACH(&calls->callers, model->current);
	uint8_t form = form_of(event);
	struct event settled;

	if (UNLIKELY(!caller->forms || caller->entry.call != event->syscall.call ||
		     caller->entry.abi == ABI_COMPAT || call_is_exec(caller->entry.call)))
		event = settle_exit(calls, caller, event, &settled);
	if (LIKELY(exit_fits(model, caller, event))) {
		struct call_notice call = describe_entry(caller, model->current, event->cpu);
		struct syscall_fields completed;

		call.exit = &event->syscall;
		call.exit_text = model_at(model, event->syscall.text);
		call.is_timed = !model_task_gap_since(model, event->cpu, caller->begin_ns) &&
				!spans_overwritten_events(model, event->cpu, caller->begin_ns);
		if (UNLIKELY(!call.is_timed)) {
			/* The entry may be that of an earlier call, with other arguments. */
			call.entry = NULL;
			call.entry_text = NULL;
			model_count(model, &across_gap);
		} else if (caller->extras) {
			add_outputs(caller->extras, &call, &completed);
		}
		tell_of_return(model, caller, &call);
	} else if (caller->twin_exit == form && caller->entry.call == event->syscall.call) {
		caller->twin_exit = 0;
		return;
	} else if (!is_return_of_child(caller, &event->syscall)) {
		if (caller->forms)
			model_count(model, &no_exit);
		/* The start of the trace cuts the call that each task is in, which is no fault. */
		if (caller->begin_ns || caller->twin_exit || caller->is_newborn ||
		    model->gaps.count)
			model_count(model, &no_entry);
		report_lone_exit(model, caller, event);
		caller->entry.call = event->syscall.call;
	}
	close_call(caller, event);
	drop_extras(calls, caller);
}

/* Whether the exit is that of the open call, with nothing to settle, add or doubt. */
ALWAYS_INLINE bool is_usual_exit(const struct model *model, const struct caller *caller,
				 const struct event *event)
{
	uint32_t call = caller->entry.call;

	return caller->forms && call == event->syscall.call && call < CALL_COUNT &&
	       !call_is_exec(call) && !never_returns(call) && caller->entry.abi != ABI_COMPAT &&
	       caller->is_launched && !caller->extras &&
	       !model_gap_since(model, caller->begin_ns) &&
	       caller->begin_ns >= model->info->coverage.from_ns;
}

static void on_exit_event(void *state, const void *notice)
{
	struct calls *calls = state;
	struct model *model = calls->model;
	const struct event *event = notice;
	task_id task = model->current;

	if (UNLIKELY(task >= calls->callers.count ||
		     !is_usual_exit(model, &calls->callers.items[task], event))) {
		on_unusual_exit(calls, event);
		return;
	}

	struct caller *caller = &calls->callers.items[task];
	struct call_notice call = describe_entry(caller, task, event->cpu);

	call.exit = &event->syscall;
	call.exit_text = model_at(model, event->syscall.text);
	call.is_timed = true;
	model_notify(model, NOTICE_CALL, &call);
	close_call(caller, event);
}

static void on_known_call(void *state, const void *notice)
{
	struct calls *calls = state;
	struct model *model = calls->model;
	const struct note_fields *note = &((const struct event *)notice)->note;
	task_id task = tasks_find(&model->tasks, note->pid);
	char *rest = (char *)model_at(model, note->text) ?: "";
	struct syscall_fields entry = { .abi = note->flags == ABI_COMPAT ? ABI_COMPAT
									 : ABI_NATIVE };

	entry.fd = (int32_t)strtoul(rest, &rest, 16);
	entry.second_fd = (int32_t)strtoul(rest, &rest, 16);
	entry.flags = (uint32_t)strtoul(rest, &rest, 16);
	entry.command = (uint32_t)strtoul(rest, &rest, 16);
	entry.argument = (uint32_t)strtoul(rest, &rest, 16);
	entry.address = strtoull(rest, &rest, 16);
	entry.call = call_from_name(rest + strspn(rest, " "));
	if (!task_is_thread(task) || entry.call >= CALL_COUNT ||
	    VEC_REACH(&calls->callers, task)->begin_ns)
		return;

	struct caller *caller = &calls->callers.items[task];
	*caller = (struct caller){ entry, MIN(note->number, model->now_ns), caller->extras,
				   FORM_RAW, .is_launched = true };

	struct call_notice call = describe_entry(caller, task, NO_CPU);
	model_notify(model, NOTICE_CALL_ENTRY, &call);
}

static void on_fork(void *state, const void *notice)
{
	struct calls *calls = state;
	const struct fork_notice *fork = notice;
	uint8_t abi = VEC_REACH(&calls->callers, fork->parent)->entry.abi;
	struct caller *child = VEC_REACH(&calls->callers, fork->child);

	child->is_newborn = true;
	child->entry.abi = child->entry.abi ?: abi;
}

static void on_death(void *state, const void *notice)
{
	struct calls *calls = state;
	struct caller *caller =
		VEC_REACH(&calls->callers, ((const struct life_notice *)notice)->task);

	drop_extras(calls, caller);
	*caller = (struct caller){ 0 };
}

static void deinit(void *state)
{
	struct calls *calls = state;

	VEC_FOR_EACH(caller, &calls->callers)
		drop_extras(calls, caller);
	while (calls->unused_extras) {
		struct call_extras *extras = calls->unused_extras;

		calls->unused_extras = extras->next_unused;
		buffer_deinit(&extras->text);
		buffer_deinit(&extras->peer);
		free(extras);
	}
	VEC_FREE(&calls->callers);
}

const struct model_part calls_part = {
	.strand = STRAND_CALLS,
	.may_be_copied = true,
	.state_size = sizeof(struct calls),
	.on[EV_SYSCALL_ENTRY] = on_entry,
	.on[EV_SYSCALL_EXIT] = on_exit_event,
	.on[EV_SYSCALL_DETAIL] = on_detail,
	.on[EV_KNOWN_CALL] = on_known_call,
	.on[NOTICE_FORK] = on_fork,
	.on[NOTICE_DEATH] = on_death,
	.deinit = deinit,
};
