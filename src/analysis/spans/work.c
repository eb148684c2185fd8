/* System calls, interrupts and block requests. */
#include "analysis/calls/errors.h"
#include "analysis/spans/spans.h"
#include "model/devices/block.h"
#include "model/sched/interrupts.h"

/* clang-format off */
const struct table_spec span_calls = {
	"calls", "Each system call", ROWS_OF(call_span_row), .shape = SHAPE_LOG,
};

const struct table_spec span_interrupts = {
	"interrupts", "Each interrupt, with the task that it interrupted",
	ROWS_OF(interrupt_span_row), .shape = SHAPE_LOG,
};

const struct table_spec span_open_interrupts = {
	"open_interrupts", "Interrupts that still run at the end", ROWS_OF(interrupt_span_row),
	.shape = SHAPE_LOG,
};

const struct table_spec span_requests = {
	"requests", "Each block request, from its issue, with the task that submitted it",
	ROWS_OF(request_span_row), .shape = SHAPE_LOG,
};
/* clang-format on */

static void on_call(void *opaque, const void *notice)
{
	const struct scope *scope = ((struct spans_state *)opaque)->scope;
	const struct call_notice *call = notice;
	struct model *model = scope->model;
	uint64_t begin_ns = call->is_timed ? call->begin_ns : NO_TIME;

	if (scope_selects(scope, call->task, call->cpu))
		SPAN_ROW(scope, &span_calls, call_span_row, begin_ns, model->now_ns, call->cpu,
			 call->task,
			 .syscall = cell_text(calls_name(model, call->call, call->name)),
			 .result = cell_call_result(call),
			 ._errno = cell_errno(model, call_errno(call)),
			 .path_argument = cell_text(call->entry_text));
}

static bool is_surely_open(const struct model *model, const struct call_notice *call)
{
	return call->call != CALL_exit && call->call != CALL_exit_group &&
	       call->call != CALL_rt_sigreturn && call->begin_ns >= model->info->coverage.from_ns &&
	       !model_gap_since(model, call->begin_ns);
}

static void report_open_calls(void *opaque)
{
	const struct scope *scope = ((struct spans_state *)opaque)->scope;
	struct model *model = scope->model;
	const struct calls *calls = model_use(model, &calls_part);
	struct call_notice call;

	if (!spans_can_tell_open(scope, EV_SYSCALL_EXIT))
		return;
	for (task_id task = 0; task < model->tasks.all.count; task++)
		if (calls_in_progress(calls, task, &call) && is_surely_open(model, &call) &&
		    scope_selects(scope, task, call.cpu))
			SPAN_ROW(scope, &span_calls, call_span_row, call.begin_ns, NO_TIME,
				 call.cpu, task,
				 .syscall = cell_text(calls_name(model, call.call, call.name)),
				 .path_argument = cell_text(call.entry_text));
}

static void on_interrupt(void *opaque, const void *notice)
{
	const struct scope *scope = ((struct spans_state *)opaque)->scope;
	const struct interrupt_notice *ended = notice;
	const struct interrupt *interrupt = ended->interrupt;
	const struct model *model = scope->model;

	if (scope_filters_pass(scope, model->current, ended->cpu) &&
	    scope_wants(scope, &span_interrupts))
		SPAN_ROW(scope, &span_interrupts, interrupt_span_row, interrupt->begin_ns,
			 model->now_ns, ended->cpu, model->current,
			 .kind = cell_text(interrupt_kind_name(interrupt->kind)),
			 .number = cell_unsigned(interrupt->number),
			 .name = cell_text(interrupt->name),
			 .own_ns = cell_unsigned(ended->own_ns));
}

static void report_open_interrupts(void *opaque)
{
	static const enum event_kind exits[] = { [INTERRUPT_HARD] = EV_IRQ_EXIT,
						 [INTERRUPT_SOFT] = EV_SOFTIRQ_EXIT,
						 [INTERRUPT_VECTOR] = EV_VECTOR_EXIT };
	const struct scope *scope = ((struct spans_state *)opaque)->scope;
	const struct interrupts *interrupts = model_use(scope->model, &interrupts_part);

	if (!scope_wants(scope, &span_open_interrupts))
		return;
	for (uint32_t cpu = 0; cpu < interrupts->by_cpu.count; cpu++) {
		const struct interrupt_stack *stack = &interrupts->by_cpu.items[cpu];
		task_id task = scope->model->cpus[cpu].current;

		for (const struct interrupt *open = stack->frames;
		     open < stack->frames + stack->depth; open++)
			if (open->kind != INTERRUPT_TIMER &&
			    spans_can_tell_open(scope, exits[open->kind]) &&
			    !model_cpu_gap_since(scope->model, cpu, open->begin_ns) &&
			    scope_filters_pass(scope, task, cpu))
				SPAN_ROW(scope, &span_open_interrupts, interrupt_span_row,
					 open->begin_ns, NO_TIME, cpu, task,
					 .kind = cell_text(interrupt_kind_name(open->kind)),
					 .number = cell_unsigned(open->number),
					 .name = cell_text(open->name));
	}
}

/* A request can hold the bios of several tasks, and only those of the chosen ones count. */
static void on_block(void *opaque, const void *notice)
{
	const struct scope *scope = ((struct spans_state *)opaque)->scope;
	const struct block_notice *done = notice;
	const struct block_share *first = NULL;
	uint64_t sectors = 0, begin_ns = done->is_timed ? done->issued_ns : NO_TIME;
	uint64_t end_ns = done->event ? scope->model->now_ns : NO_TIME;

	for (const struct block_share *share = done->shares;
	     done->is_lowest && share < done->shares + done->share_count; share++) {
		if (!scope_selects(scope, share->task, share->cpu))
			continue;
		first = first ?: share;
		sectors += share->sectors;
	}
	if (first)
		SPAN_ROW(scope, &span_requests, request_span_row, begin_ns, end_ns, first->cpu,
			 first->task,
			 .device = cell_text(block_device_name(model_use(scope->model, &block_part),
							       done->device)),
			 .operation = cell_text(block_operation_name(done->operation)),
			 .sector = cell_if(done->sectors, cell_unsigned(done->sector)),
			 .bytes = cell_unsigned(sectors * SECTOR_BYTES),
			 .queued_ns = cell_if(done->has_queue_time, cell_unsigned(done->queued_ns)),
			 .error = cell_if(done->event, cell_signed(done->error)));
}

static void report_open_requests(void *opaque)
{
	const struct scope *scope = ((struct spans_state *)opaque)->scope;

	if (spans_can_tell_open(scope, EV_REQUEST_COMPLETE))
		block_show_open(model_use(scope->model, &block_part), on_block, opaque);
}

/* clang-format off */
const struct analysis calls_analysis = {
	SPANS_ANALYSIS(span_calls), .events = "system-call events",
	.needs = KINDS(EV_SYSCALL_EXIT), .parts = PARTS(&calls_part), .on[NOTICE_CALL] = on_call,
	.report = report_open_calls,
};

const struct analysis interrupts_analysis = {
	SPANS_ANALYSIS(span_interrupts, { &span_open_interrupts, VIEW_BY_NAME }),
	.events = "interrupt events",
	.needs = KINDS(EV_IRQ_EXIT, EV_SOFTIRQ_EXIT, EV_VECTOR_EXIT),
	.parts = PARTS(&interrupts_part), .on[NOTICE_INTERRUPT] = on_interrupt,
	.report = report_open_interrupts,
};

const struct analysis requests_analysis = {
	SPANS_ANALYSIS(span_requests), .events = "block_rq_complete events",
	.needs = BLOCK_ENDINGS, .parts = PARTS(&block_part),
	.on[NOTICE_BLOCK] = on_block, .report = report_open_requests,
};
/* clang-format on */
