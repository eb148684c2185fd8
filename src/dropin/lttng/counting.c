#include "dropin/lttng/counting.h"

#include "analysis/calls/syscalls.h"
#include "analysis/io/disks.h"
#include "analysis/io/files.h"
#include "analysis/sched/irq.h"
#include "base/text.h"
#include "model/calls/file_calls.h"
#include "model/devices/block.h"
#include "model/sched/interrupts.h"

static const struct lttng_counting *counting_of(const void *state)
{
	return (*(const struct scope *const *)state)->filters->context;
}

/* What moves no data has size 0. */
static bool selects_size(const void *state, uint64_t size_bytes)
{
	const struct lttng_options *options = counting_of(state)->options;

	return (double)size_bytes >= options->min_bytes.value &&
	       (!options->max_bytes.is_set ||
		(double)size_bytes <= MAX(options->max_bytes.value, 0));
}

/* kblame counts a connect as an open. */
static void on_file_call(void *state, const void *notice)
{
	const struct file_call_notice *io = notice;

	if (io->call->call != CALL_connect && selects_size(state, io->size_bytes))
		io_files_analysis.on[NOTICE_FILE_CALL](state, notice);
}

static void on_block(void *state, const void *notice)
{
	if (selects_size(state,
			 (uint64_t)((const struct block_notice *)notice)->sectors * SECTOR_BYTES))
		io_disks_analysis.on[NOTICE_BLOCK](state, notice);
}

/* It includes those nested in it, and its raise counts if that time is selected. */
static void on_interrupt(void *state, const void *notice)
{
	const struct latency_bounds *bounds = &counting_of(state)->interrupt_bounds;
	struct interrupt_notice whole = *(const struct interrupt_notice *)notice;

	whole.own_ns += whole.interrupt->nested_ns;
	if (whole.own_ns >= bounds->min_ns && whole.own_ns <= (bounds->max_ns ?: UINT64_MAX))
		irq_analysis.on[NOTICE_INTERRUPT](state, &whole);
}

/* A return whose entry is missing does not count. */
static void on_call(void *state, const void *notice)
{
	if (((const struct call_notice *)notice)->is_timed)
		syscalls_analysis.on[NOTICE_CALL](state, notice);
}

static bool has_procname(const void *context, const struct task *task)
{
	return task->comm &&
	       text_list_has(&((const struct lttng_counting *)context)->procnames, task->comm);
}

void lttng_count_as_original(struct lttng_counting *counting, const struct lttng_options *options,
			     struct request *request)
{
	static const struct {
		const struct analysis *of;
		enum notice_kind kind;
		listener *listen;
	} own[MOST_REPLACED_ANALYSES] = {
		{ &io_files_analysis, NOTICE_FILE_CALL, on_file_call },
		{ &io_disks_analysis, NOTICE_BLOCK, on_block },
		{ &irq_analysis, NOTICE_INTERRUPT, on_interrupt },
		{ &syscalls_analysis, NOTICE_CALL, on_call },
	};

	counting->options = options;
	counting->interrupt_bounds = request->bounds;
	request->filters.context = counting;
	request->filters.admits = counting->procnames.count ? has_procname : NULL;
	if (options->modes & MODE_USAGE)
		request->by = grouping_named("process");
	VEC_FOR_EACH(analysis, &request->plan.analyses) {
		if (*analysis == &irq_analysis)
			request->bounds = (struct latency_bounds){ 0 };
		for (size_t i = 0; i < ARRAY_SIZE(own); i++) {
			if (*analysis != own[i].of)
				continue;
			counting->replaced[i] = *own[i].of;
			counting->replaced[i].on[own[i].kind] = own[i].listen;
			*analysis = &counting->replaced[i];
		}
	}
}
