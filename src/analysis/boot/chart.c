#include "analysis/boot/chart.h"

#define PRUNED_INITCALLS 15
#define SHORTEST_INITCALL_NS NS_PER_MS

bool chart_shows(const struct boot_chart *chart, const struct process *process)
{
	return process->life.start_ns <= chart->end_ns;
}

double chart_sum(const struct boot_chart *chart, const struct process *process, enum amount amount)
{
	double sum = 0;

	if (!(process->life.known & AMOUNT_BIT(amount)))
		return 0;
	if (chart->end_ns == chart->timeline->end_ns)
		return (double)process->totals[amount];
	columns_add_slices(&(struct columns){ chart->begin_ns, chart->end_ns, 1, &sum }, process,
			   amount);
	return sum;
}

struct command_total {
	struct key key;
	const char *comm;
	double ns;
	size_t first_seen;
};

static int compare_totals(const void *left, const void *right)
{
	const struct command_total *a = left, *b = right;

	return COMPARE(b->ns, a->ns) ?: COMPARE(a->first_seen, b->first_seen);
}

static bool is_counted(const struct boot_chart *chart, const struct process *process,
		       enum amount amount)
{
	return chart_shows(chart, process) && !process->life.is_collector &&
	       process->life.known & AMOUNT_BIT(amount) && process->totals[amount];
}

static void rank_commands(const struct boot_chart *chart, struct cumulative *cumulative)
{
	KEYED(struct command_total) totals = { 0 };

	VEC_FOR_EACH(process, &chart->timeline->processes) {
		if (!is_counted(chart, process, cumulative->amount))
			continue;

		struct command_total *total = KEYED_AT(&totals, (uintptr_t)process->life.comm, 0);
		total->comm = process->life.comm;
		total->first_seen = (size_t)(total - totals.items);
		total->ns += chart_sum(chart, process, cumulative->amount);
	}
	VEC_SORT(&totals, compare_totals);

	double others_ns = 0;
	VEC_FOR_EACH(total, &totals) {
		cumulative->total_ns += total->ns;
		if (total->comm && total->ns > 0 && cumulative->commands.count < RANKED_COMMANDS)
			VEC_PUSH(&cumulative->commands,
				 (struct command_share){ total->comm, total->ns });
		else
			others_ns += total->ns;
	}
	if (others_ns > 0)
		VEC_PUSH(&cumulative->commands, (struct command_share){ NULL, others_ns });
	KEYED_FREE(&totals);
}

static void accumulate(const struct boot_chart *chart, struct cumulative *cumulative,
		       enum amount amount)
{
	cumulative->amount = amount;
	rank_commands(chart, cumulative);
	VEC_FOR_EACH(process, &chart->timeline->processes) {
		if (!is_counted(chart, process, amount))
			continue;
		VEC_FOR_EACH(command, &cumulative->commands) {
			if (command->comm && command->comm != process->life.comm)
				continue;
			columns_add_slices(&(struct columns){ chart->begin_ns, chart->end_ns,
							      CUMULATIVE_STEPS,
							      command->so_far_ns },
					   process, amount);
			break;
		}
	}
	VEC_FOR_EACH(command, &cumulative->commands)
		for (size_t step = 1; step < CUMULATIVE_STEPS; step++)
			command->so_far_ns[step] += command->so_far_ns[step - 1];
}

static int compare_starts(const void *left, const void *right)
{
	const struct initcall *a = *(const struct initcall *const *)left;
	const struct initcall *b = *(const struct initcall *const *)right;

	return COMPARE(a->begin_ns, b->begin_ns) ?: COMPARE(a, b);
}

static int compare_lengths(const void *left, const void *right)
{
	const struct initcall *a = *(const struct initcall *const *)left;
	const struct initcall *b = *(const struct initcall *const *)right;

	return COMPARE(b->end_ns - b->begin_ns, a->end_ns - a->begin_ns) ?: COMPARE(a, b);
}

static void choose_initcalls(struct boot_chart *chart, bool prunes)
{
	VEC_FOR_EACH(call, &chart->timeline->initcalls)
		if (call->begin_ns < chart->end_ns &&
		    call->end_ns - call->begin_ns >= SHORTEST_INITCALL_NS)
			VEC_PUSH(&chart->initcalls, call);
	if (!chart->initcalls.count)
		return;
	qsort(chart->initcalls.items, chart->initcalls.count, sizeof(void *), compare_lengths);
	if (prunes)
		chart->initcalls.count = MIN(chart->initcalls.count, PRUNED_INITCALLS);
	qsort(chart->initcalls.items, chart->initcalls.count, sizeof(void *), compare_starts);
}

struct boot_chart *boot_chart_new(struct timeline *timeline, struct landmarks *landmarks,
				  bool prunes)
{
	struct boot_chart *chart = NEW(struct boot_chart);

	chart->timeline = timeline;
	chart->landmarks = *landmarks;
	*landmarks = (struct landmarks){ 0 };
	chart->origin_ns = chart->begin_ns = timeline->begin_ns;
	chart->end_ns =
		MIN(timeline->end_ns, add_saturating(chart->landmarks.idle_ns, IDLE_SPAN_NS));
	VEC_FOR_EACH(process, &timeline->processes) {
		chart->known |= process->life.known;
		chart->process_count += chart_shows(chart, process);
	}
	accumulate(chart, &chart->cpu, AMOUNT_CPU_NS);
	accumulate(chart, &chart->delay,
		   chart->known & AMOUNT_BIT(AMOUNT_IO_DELAY_NS) ? AMOUNT_IO_DELAY_NS
								 : AMOUNT_BLOCKED_NS);
	chart_add_rows(chart, prunes);
	choose_initcalls(chart, prunes);
	return chart;
}

void boot_chart_free(struct boot_chart *chart)
{
	if (!chart)
		return;
	VEC_FOR_EACH(row, &chart->rows)
		VEC_FREE(&row->members);
	VEC_FREE(&chart->rows);
	VEC_FREE(&chart->initcalls);
	VEC_FREE(&chart->cpu.commands);
	VEC_FREE(&chart->delay.commands);
	text_list_deinit(&chart->caveats);
	landmarks_deinit(&chart->landmarks);
	timeline_free(chart->timeline);
	free(chart->input_name);
	free(chart->tracer);
	free(chart);
}
