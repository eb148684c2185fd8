/* The names by which the binary is an lttng-* command. data/lttng/meson.build lists them too. */
#include "base/text.h"
#include "dropin/dropin.h"
#include "dropin/lttng/front_end.h"

/* clang-format off */
#define FRONT_END(name, is_mi, own_options, family, mode, summary_, example, ...) \
	{ { .program = (name), .operands = "TRACE", .summary = (summary_), \
	    .examples = name " " example "~/lttng-traces/session", \
	    .groups = OPTION_GROUPS(__VA_ARGS__, &lttng_window_options, &lttng_period_options, \
				    &lttng_general_options, own_options), \
	    .takes_prefixes = true, .settings_size = sizeof(struct lttng_settings), \
	    .run = run_front_end, .deinit_settings = lttng_settings_deinit }, &(family), mode, is_mi }

#define TWINS(name, ...) \
	FRONT_END("lttng-" name, false, &lttng_text_options, __VA_ARGS__), \
	FRONT_END("lttng-" name "-mi", true, &lttng_lami_options, __VA_ARGS__)

#define SCHED_OPTIONS &lttng_sched_options, &lttng_latency_options, &lttng_top_options, &lttng_thread_options
#define IO_OPTIONS &lttng_io_options, &lttng_latency_options, &lttng_top_options, &lttng_thread_options
#define IRQ_OPTIONS &lttng_irq_options, &lttng_latency_options
#define PERIOD_OPTIONS &lttng_period_report_options, &lttng_latency_options, &lttng_top_options
#define PERIOD_EXAMPLE "--period 'tick : $evt.$name == \"app:tick\"' "

static const struct lttng_command front_ends[] = {
	TWINS("cputop", lttng_cpu, MODE_TOP, "CPU time by thread and by CPU",
	      "--limit 5 --refresh 1s ", &lttng_top_options, &lttng_thread_options),
	TWINS("memtop", lttng_memory, MODE_TOP, "Pages allocated and freed by each thread",
	      "--limit 5 ", &lttng_top_options, &lttng_thread_options),
	TWINS("syscallstats", lttng_syscalls, MODE_STATS, "Each thread's system calls",
	      "--procname nginx ", &lttng_thread_options),

	TWINS("schedlog", lttng_sched, MODE_LOG, "Each wait for a CPU after a wake-up",
	      "--min 500 ", SCHED_OPTIONS),
	TWINS("schedtop", lttng_sched, MODE_TOP, "The longest waits for a CPU after a wake-up",
	      "--limit 20 ", SCHED_OPTIONS),
	TWINS("schedstats", lttng_sched, MODE_STATS, "Statistics of waits for a CPU after a wake-up",
	      "--total --per-prio ", SCHED_OPTIONS),
	TWINS("schedfreq", lttng_sched, MODE_FREQ, "Histograms of waits for a CPU after a wake-up",
	      "--total ", SCHED_OPTIONS),

	TWINS("irqlog", lttng_irq, MODE_LOG, "Each interrupt", "--irq 41 ", IRQ_OPTIONS),
	TWINS("irqstats", lttng_irq, MODE_STATS, "Statistics of interrupts", "--cpu 0 ", IRQ_OPTIONS),
	TWINS("irqfreq", lttng_irq, MODE_FREQ, "Histograms of interrupts", "--softirq 3 ", IRQ_OPTIONS),

	TWINS("iolog", lttng_io, MODE_LOG, "Each I/O call", "--min 1000 ", IO_OPTIONS),
	TWINS("iolatencytop", lttng_io, MODE_TOP, "The longest I/O calls", "--limit 3 ", IO_OPTIONS),
	TWINS("iolatencystats", lttng_io, MODE_STATS, "Statistics of I/O calls and disk requests",
	      "--minsize 4096 ", IO_OPTIONS),
	TWINS("iolatencyfreq", lttng_io, MODE_FREQ, "Histograms of I/O calls and disk requests",
	      "--freq-resolution 10 ", IO_OPTIONS),
	TWINS("iousagetop", lttng_io, MODE_USAGE, "Bytes by process, file, disk and interface",
	      "--limit 5 ", IO_OPTIONS),

	TWINS("periodlog", lttng_periods, MODE_LOG, "Each instance of the periods", PERIOD_EXAMPLE,
	      PERIOD_OPTIONS),
	TWINS("periodtop", lttng_periods, MODE_TOP, "The longest instances of the periods",
	      PERIOD_EXAMPLE, PERIOD_OPTIONS),
	TWINS("periodstats", lttng_periods, MODE_STATS, "Statistics of periods", PERIOD_EXAMPLE,
	      PERIOD_OPTIONS),
	TWINS("periodfreq", lttng_periods, MODE_FREQ, "Histograms of periods", PERIOD_EXAMPLE,
	      PERIOD_OPTIONS),
};
/* clang-format on */

const struct command *lttng_command_named(const char *program)
{
	for (size_t i = 0; i < ARRAY_SIZE(front_ends); i++)
		if (text_equal(front_ends[i].command.program, program))
			return &front_ends[i].command;
	if (text_equal(program, lttng_track_command.program))
		return &lttng_track_command;
	return text_equal(program, lttng_record_command.program) ? &lttng_record_command : NULL;
}
