#include "analysis/boot/tables.h"

#include <sys/wait.h>

/* clang-format off */
#define PROCESS_COLUMNS \
	{ "pid", "PID", UNIT_ID, RULE_KEY, LEVEL_TEXT }, \
	{ "ppid", "PPID", UNIT_ID, RULE_SAME, LEVEL_TEXT }, \
	{ "comm", "COMM", UNIT_TEXT, RULE_KEY, LEVEL_TEXT }

#define USE_COLUMNS(bytes_level) \
	{ "cpu_ns", "CPU TIME", UNIT_NS, RULE_SUM, LEVEL_TEXT, .has_bar = true }, \
	{ "cpu_wait_ns", "CPU WAIT", UNIT_NS, RULE_SUM, LEVEL_TEXT }, \
	{ "io_delay_ns", "I/O DELAY", UNIT_NS, RULE_SUM, LEVEL_TEXT }, \
	{ "blocked_ns", "BLOCKED", UNIT_NS, RULE_SUM, LEVEL_TEXT }, \
	{ "swap_delay_ns", "SWAP DELAY", UNIT_NS, RULE_SUM, LEVEL_WIDE }, \
	{ "reclaim_delay_ns", "RECLAIM DELAY", UNIT_NS, RULE_SUM, LEVEL_WIDE }, \
	{ "read_bytes", "READ", UNIT_BYTES, RULE_SUM, bytes_level }, \
	{ "written_bytes", "WRITTEN", UNIT_BYTES, RULE_SUM, bytes_level }

#define USE_CELLS(totals, known) \
	amount_cell(totals, known, AMOUNT_CPU_NS), \
	amount_cell(totals, known, AMOUNT_CPU_WAIT_NS), \
	amount_cell(totals, known, AMOUNT_IO_DELAY_NS), \
	amount_cell(totals, known, AMOUNT_BLOCKED_NS), \
	amount_cell(totals, known, AMOUNT_SWAP_DELAY_NS), \
	amount_cell(totals, known, AMOUNT_RECLAIM_DELAY_NS), \
	amount_cell(totals, known, AMOUNT_READ_BYTES), \
	amount_cell(totals, known, AMOUNT_WRITTEN_BYTES)

const struct table_spec boot_totals_table = {
	"boot_totals", "Totals", .shape = SHAPE_TOTALS, .leads_text = true,
	COLUMNS({ "boot_ns", "BOOT TIME", UNIT_NS, RULE_MAX, LEVEL_TEXT },
		{ "kernel_ns", "KERNEL", UNIT_NS, RULE_MAX, LEVEL_TEXT },
		{ "busy_until_ns", "BUSY FOR", UNIT_NS, RULE_MAX, LEVEL_TEXT },
		{ "idle_ns", "IDLE AFTER", UNIT_NS, RULE_MAX, LEVEL_WIDE },
		{ "duration_ns", "RECORDED", UNIT_NS, RULE_SUM, LEVEL_TEXT },
		{ "cpus", "CPUS", UNIT_COUNT, RULE_MAX, LEVEL_TEXT },
		{ "processes", "PROCESSES", UNIT_COUNT, RULE_SUM, LEVEL_TEXT },
		{ "unsampled_processes", "UNSAMPLED", UNIT_COUNT, RULE_SUM, LEVEL_WIDE },
		{ "cpu_ns", "CPU TIME", UNIT_NS, RULE_SUM, LEVEL_TEXT },
		{ "read_bytes", "DISK READ", UNIT_BYTES, RULE_SUM, LEVEL_TEXT },
		{ "written_bytes", "DISK WRITTEN", UNIT_BYTES, RULE_SUM, LEVEL_TEXT },
		{ "sample_period_ns", "SAMPLED EVERY", UNIT_NS, RULE_MAX, LEVEL_WIDE }),
};

const struct table_spec boot_processes_table = {
	"boot_processes", "Processes by CPU time", .order = "cpu_ns",
	COLUMNS(PROCESS_COLUMNS,
		{ "start_ns", "START", UNIT_TIMESTAMP, RULE_MIN, LEVEL_TEXT },
		{ "end_ns", "END", UNIT_TIMESTAMP, RULE_MAX, LEVEL_WIDE },
		{ "life_ns", "LIFE", UNIT_NS, RULE_SUM, LEVEL_TEXT },
		{ "predates", "PREDATES", UNIT_COUNT, RULE_MAX, LEVEL_WIDE },
		{ "ending", "ENDING", UNIT_TEXT, RULE_SAME, LEVEL_WIDE },
		{ "exit_code", "EXIT", UNIT_ID, RULE_SAME, LEVEL_WIDE },
		{ "signal", "SIGNAL", UNIT_ID, RULE_SAME, LEVEL_WIDE },
		USE_COLUMNS(LEVEL_WIDE),
		{ "estimated_cpu_ns", "CPU ESTIMATED", UNIT_NS, RULE_SUM, LEVEL_WIDE },
		{ "peak_rss_bytes", "PEAK RSS", UNIT_BYTES, RULE_MAX, LEVEL_WIDE },
		{ "command_line", "COMMAND LINE", UNIT_TEXT, RULE_SAME, LEVEL_WIDE }),
};

const struct table_spec boot_commands_table = {
	"boot_commands", "Commands by CPU time", .order = "cpu_ns", .hidden_when_empty = true,
	COLUMNS({ "comm", "COMM", UNIT_TEXT, RULE_KEY, LEVEL_TEXT },
		{ "processes", "PROCESSES", UNIT_COUNT, RULE_SUM, LEVEL_TEXT },
		USE_COLUMNS(LEVEL_TEXT)),
};

const struct table_spec boot_cpu_waits_table = {
	"boot_cpu_waits", "Processes by wait for a CPU", .order = "cpu_wait_ns",
	.hidden_when_empty = true,
	COLUMNS(PROCESS_COLUMNS,
		{ "cpu_wait_ns", "CPU WAIT", UNIT_NS, RULE_SUM, LEVEL_TEXT, .has_bar = true },
		{ "cpu_ns", "CPU TIME", UNIT_NS, RULE_SUM, LEVEL_TEXT }),
};

const struct table_spec boot_io_table = {
	"boot_io", "Processes by wait for I/O",
	.order = "io_delay_ns,blocked_ns,read_bytes,written_bytes", .hidden_when_empty = true,
	COLUMNS(PROCESS_COLUMNS,
		{ "io_delay_ns", "I/O DELAY", UNIT_NS, RULE_SUM, LEVEL_TEXT, .has_bar = true },
		{ "blocked_ns", "BLOCKED", UNIT_NS, RULE_SUM, LEVEL_TEXT, .has_bar = true },
		{ "read_bytes", "READ", UNIT_BYTES, RULE_SUM, LEVEL_TEXT },
		{ "written_bytes", "WRITTEN", UNIT_BYTES, RULE_SUM, LEVEL_TEXT }),
};

const struct table_spec boot_disks_table = {
	"boot_disks", "Disks", .order = "kind,busy_ns,read_bytes", .hidden_when_empty = true,
	COLUMNS({ "device", "DEVICE", UNIT_TEXT, RULE_KEY, LEVEL_TEXT },
		{ "kind", "KIND", UNIT_TEXT, RULE_SAME, LEVEL_TEXT },
		{ "reads", "READS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT },
		{ "read_bytes", "READ", UNIT_BYTES, RULE_SUM, LEVEL_TEXT },
		{ "writes", "WRITES", UNIT_COUNT, RULE_SUM, LEVEL_TEXT },
		{ "written_bytes", "WRITTEN", UNIT_BYTES, RULE_SUM, LEVEL_TEXT },
		{ "busy_ns", "BUSY", UNIT_NS, RULE_SUM, LEVEL_TEXT },
		{ "window_ns", NULL, UNIT_NS, RULE_SUM, LEVEL_HIDDEN },
		{ "busy_share", "%BUSY", UNIT_RATIO, RULE_QUOTIENT, LEVEL_TEXT, "busy_ns", "window_ns",
		  .has_bar = true }),
};

const struct table_spec boot_initcalls_table = {
	"boot_initcalls", "Slowest initcalls", .order = "duration_ns", .hidden_when_empty = true,
	COLUMNS({ "function", "FUNCTION", UNIT_TEXT, RULE_KEY, LEVEL_TEXT },
		{ "module", "MODULE", UNIT_TEXT, RULE_KEY, LEVEL_TEXT },
		{ "loaded_by", "LOADED BY", UNIT_TEXT, RULE_KEY, LEVEL_TEXT },
		{ "start_ns", "START", UNIT_TIMESTAMP, RULE_KEY, LEVEL_TEXT },
		{ "duration_ns", "DURATION", UNIT_NS, RULE_SUM, LEVEL_TEXT, .has_bar = true },
		{ "result", "RESULT", UNIT_ID, RULE_SAME, LEVEL_TEXT }),
};

const struct table_spec boot_marks_table = {
	"boot_marks", "Annotations", .shape = SHAPE_FIXED, .hidden_when_empty = true,
	COLUMNS({ "comm", "COMM", UNIT_TEXT, RULE_KEY, LEVEL_TEXT },
		{ "start_ns", "START", UNIT_TIMESTAMP, RULE_MIN, LEVEL_TEXT }),
};
/* clang-format on */

static struct cell amount_cell(const uint64_t *totals, unsigned known, enum amount amount)
{
	return cell_if(known & AMOUNT_BIT(amount), cell_unsigned(totals[amount]));
}

#define PROCESS_CELLS(life) cell_id((life)->pid), cell_id((life)->ppid), cell_text((life)->comm)

static struct cell time_since(uint64_t origin_ns, uint64_t time_ns)
{
	return cell_if(time_ns != NEVER && time_ns >= origin_ns,
		       cell_unsigned(time_ns - origin_ns));
}

static void fill_totals(struct table *table, const struct timeline *timeline,
			const struct landmarks *landmarks)
{
	const struct machine_facts *machine = &timeline->machine;
	uint64_t origin_ns = machine->is_boot ? 0 : timeline->begin_ns;
	uint64_t cpu_ns = 0;
	unsigned known = 0;
	bool has_disks = timeline_has(timeline, GAUGE_DISK_READ);

	VEC_FOR_EACH(process, &timeline->processes) {
		cpu_ns = add_saturating(cpu_ns, process->totals[AMOUNT_CPU_NS]);
		known |= process->life.known;
	}
	TABLE_ADD(table,
		  cell_if(machine->is_boot &&
				  (landmarks->idle_ns != NEVER || !timeline->is_cut_short),
			  cell_unsigned(MIN(landmarks->idle_ns, timeline->end_ns))),
		  cell_if(machine->kernel_end_ns, cell_unsigned(machine->kernel_end_ns)),
		  time_since(origin_ns, landmarks->busy_until_ns),
		  time_since(origin_ns, landmarks->idle_ns),
		  cell_unsigned(timeline->end_ns - timeline->begin_ns),
		  cell_if(machine->cpu_count, cell_unsigned(machine->cpu_count)),
		  cell_if(timeline->processes.count, cell_unsigned(timeline->processes.count)),
		  cell_if(machine->missed_processes, cell_unsigned(machine->missed_processes)),
		  cell_if(known & AMOUNT_BIT(AMOUNT_CPU_NS), cell_unsigned(cpu_ns)),
		  cell_if(has_disks, cell_unsigned(timeline->read_bytes)),
		  cell_if(has_disks, cell_unsigned(timeline->written_bytes)),
		  cell_if(machine->period_ns, cell_unsigned(machine->period_ns)));
}

static void add_process(struct table *table, const struct process *process)
{
	static const char *const endings[] = {
		[ENDING_EXITED] = "exited", [ENDING_ALIVE] = "alive"
	};
	const struct process_life *life = &process->life;
	int status = life->wait_status;

	TABLE_ADD(table, PROCESS_CELLS(life), cell_unsigned(life->start_ns),
		  cell_unsigned(life->end_ns),
		  cell_if(life->ending, cell_unsigned(life->end_ns - life->start_ns)),
		  cell_unsigned(life->predates), cell_text(endings[life->ending]),
		  cell_if(status >= 0 && WIFEXITED(status), cell_id(WEXITSTATUS(status))),
		  cell_if(status >= 0 && WIFSIGNALED(status), cell_id(WTERMSIG(status))),
		  USE_CELLS(process->totals, life->known),
		  cell_if(life->known & AMOUNT_BIT(AMOUNT_CPU_NS),
			  cell_unsigned(MIN(process->totals[AMOUNT_ESTIMATED_CPU_NS],
					    process->totals[AMOUNT_CPU_NS]))),
		  cell_if(life->peak_rss_bytes, cell_unsigned(life->peak_rss_bytes)),
		  cell_text(life->command_line));
}

static bool has_any(const struct process *process, enum amount amount)
{
	return process->life.known & AMOUNT_BIT(amount) && process->totals[amount];
}

static void add_cpu_wait(struct table *table, const struct process *process)
{
	if (has_any(process, AMOUNT_CPU_WAIT_NS))
		TABLE_ADD(table, PROCESS_CELLS(&process->life),
			  cell_unsigned(process->totals[AMOUNT_CPU_WAIT_NS]),
			  amount_cell(process->totals, process->life.known, AMOUNT_CPU_NS));
}

static void add_io(struct table *table, const struct process *process)
{
	unsigned known = process->life.known;

	if (has_any(process, AMOUNT_IO_DELAY_NS) || has_any(process, AMOUNT_BLOCKED_NS) ||
	    has_any(process, AMOUNT_READ_BYTES) || has_any(process, AMOUNT_WRITTEN_BYTES))
		TABLE_ADD(table, PROCESS_CELLS(&process->life),
			  amount_cell(process->totals, known, AMOUNT_IO_DELAY_NS),
			  amount_cell(process->totals, known, AMOUNT_BLOCKED_NS),
			  amount_cell(process->totals, known, AMOUNT_READ_BYTES),
			  amount_cell(process->totals, known, AMOUNT_WRITTEN_BYTES));
}

static void fill_commands(struct table *table, const struct timeline *timeline)
{
	struct command {
		struct key key;
		const char *comm;
		uint64_t processes, totals[AMOUNT_COUNT];
		unsigned known;
	};
	KEYED(struct command) commands = { 0 };

	VEC_FOR_EACH(process, &timeline->processes) {
		struct command *command = KEYED_AT(&commands, (uintptr_t)process->life.comm, 0);

		command->comm = process->life.comm;
		command->processes++;
		command->known |= process->life.known;
		for (int amount = 0; amount < AMOUNT_COUNT; amount++)
			command->totals[amount] =
				add_saturating(command->totals[amount], process->totals[amount]);
	}
	VEC_FOR_EACH(command, &commands)
		TABLE_ADD(table, cell_text(command->comm), cell_unsigned(command->processes),
			  USE_CELLS(command->totals, command->known));
	KEYED_FREE(&commands);
}

/* The kernel counts busy time in whole ticks, which can come to more than has passed. */
static void fill_disks(struct table *table, const struct timeline *timeline)
{
	uint64_t window_ns = timeline->end_ns - timeline->begin_ns;

	VEC_FOR_EACH(disk, &timeline->disks)
		if (disk->name)
			TABLE_ADD(
				table, cell_text(disk->name),
				cell_text(disk->is_virtual ? "virtual" : "disk"),
				cell_unsigned(disk->amounts[DISK_READS]),
				cell_unsigned(disk->amounts[DISK_READ_BYTES]),
				cell_unsigned(disk->amounts[DISK_WRITES]),
				cell_unsigned(disk->amounts[DISK_WRITTEN_BYTES]),
				cell_if(disk->amounts[DISK_BUSY_NS],
					cell_unsigned(MIN(disk->amounts[DISK_BUSY_NS], window_ns))),
				cell_unsigned(window_ns));
}

static void add_initcall(struct table *table, const struct initcall *call)
{
	TABLE_ADD(table, cell_text(call->function), cell_text(call->module),
		  cell_text(call->loader),
		  cell_if(!call->is_unplaced, cell_unsigned(call->begin_ns)),
		  cell_unsigned(call->end_ns - call->begin_ns), cell_signed(call->result));
}

static void fill_initcalls(struct table *table, const struct timeline *timeline)
{
	VEC_FOR_EACH(call, &timeline->initcalls)
		add_initcall(table, call);
	VEC_FOR_EACH(call, &timeline->unplaced_initcalls)
		add_initcall(table, call);
}

static bool is_recorded(const struct table_spec *spec, const struct timeline *timeline)
{
	unsigned known = 0;

	VEC_FOR_EACH(process, &timeline->processes)
		known |= process->life.known;
	if (spec == &boot_cpu_waits_table)
		return known & AMOUNT_BIT(AMOUNT_CPU_WAIT_NS);
	if (spec == &boot_io_table)
		return known & (AMOUNT_BIT(AMOUNT_IO_DELAY_NS) | AMOUNT_BIT(AMOUNT_BLOCKED_NS) |
				AMOUNT_BIT(AMOUNT_READ_BYTES) | AMOUNT_BIT(AMOUNT_WRITTEN_BYTES));
	if (spec == &boot_disks_table)
		return timeline->disks.count || timeline_has(timeline, GAUGE_DISK_READ);
	return spec != &boot_initcalls_table || timeline->initcalls.count ||
	       timeline->unplaced_initcalls.count;
}

void boot_fill_table(struct table *table, const struct timeline *timeline,
		     const struct landmarks *landmarks)
{
	const struct table_spec *spec = table->spec;

	table->is_unrecorded = !is_recorded(spec, timeline);
	if (spec == &boot_totals_table)
		fill_totals(table, timeline, landmarks);
	else if (spec == &boot_commands_table)
		fill_commands(table, timeline);
	else if (spec == &boot_disks_table)
		fill_disks(table, timeline);
	else if (spec == &boot_initcalls_table)
		fill_initcalls(table, timeline);
	else if (spec == &boot_marks_table)
		VEC_FOR_EACH(mark, &landmarks->marks)
			TABLE_ADD(table, cell_text(mark->comm), time_since(0, mark->time_ns));
	else
		VEC_FOR_EACH(process, &timeline->processes)
			(spec == &boot_io_table		 ? add_io
			 : spec == &boot_cpu_waits_table ? add_cpu_wait
							 : add_process)(table, process);
}
