/* Stolen time, and the frequencies of the CPUs. */
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "record/observer.h"
#include "record/system.h"

#define LOOK_EVERY_NS (200 * NS_PER_MS)
/* Before Linux 5.19, x86 can take 10 ms to tell a frequency. The next look goes on from there. */
#define LONGEST_SAMPLING_NS (20 * NS_PER_MS)

struct watched_cpu {
	uint64_t busy_ticks, stolen_ticks;
	uint64_t counted_ns; /* when those were read; 0 if never */
	bool has_worked;     /* since it was last sampled */

	bool has_cpufreq;
	uint64_t limit_khz, throttles;
	char governor[32];
};

struct machine_watch {
	const struct record_request *request;
	VEC(struct watched_cpu) cpus;
	size_t next_to_sample;
	uint64_t looked_ns;
	VEC(struct note) first_notes; /* which own their texts */
	struct buffer storage;
};

/* Its first line; "" if there is no such file. It holds until the next is read. */
static const char *read_text(struct machine_watch *machine, uint32_t cpu, const char *name)
{
	char *text = system_read(&machine->storage, "/sys/devices/system/cpu/cpu%u/%s", cpu, name);

	return strsep(&text, "\n") ?: "";
}

static uint64_t read_number(struct machine_watch *machine, uint32_t cpu, const char *name)
{
	return strtoull(read_text(machine, cpu, name), NULL, 10);
}

/* While looking; or with NULL, for the start. */
static void tell(struct machine_watch *machine, struct observers *observers, struct note note)
{
	if (observers) {
		observers_note(observers, note);
		return;
	}
	note.text = memory_format("%s", note.text ?: "");
	VEC_PUSH(&machine->first_notes, note);
}

static struct note fact(uint32_t cpu, enum speed_fact which, uint64_t number, const char *text)
{
	return (struct note){ NOTE_SPEED, (int32_t)cpu, number, which, text };
}

/* A line of /proc/stat: "cpu0 user nice system idle iowait irq softirq steal". */
static void count_ticks(struct machine_watch *machine, const char *line, uint64_t now_ns,
			struct observers *observers)
{
	enum {
		NUMBER,
		USER,
		NICE,
		SYSTEM,
		STEAL = 8,
		COLUMN_COUNT
	};
	uint64_t columns[COLUMN_COUNT];
	char *end;

	for (int i = 0; i < COLUMN_COUNT; i++, line = end) {
		columns[i] = strtoull(line, &end, 10);
		if (end == line)
			return;
	}
	if (columns[NUMBER] >= MOST_CPUS)
		return;

	struct watched_cpu *cpu = VEC_REACH(&machine->cpus, columns[NUMBER]);
	uint64_t busy_ticks = columns[USER] + columns[NICE] + columns[SYSTEM];
	uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);

	if (observers && cpu->counted_ns && columns[STEAL] > cpu->stolen_ticks)
		observers_note(observers,
			       (struct note){ NOTE_STEAL, (int32_t)columns[NUMBER],
					      (columns[STEAL] - cpu->stolen_ticks) * tick_ns,
					      (uint32_t)MIN((now_ns - cpu->counted_ns) / NS_PER_US,
							    UINT32_MAX) });
	cpu->has_worked |= cpu->counted_ns && busy_ticks != cpu->busy_ticks;
	cpu->busy_ticks = busy_ticks;
	cpu->stolen_ticks = columns[STEAL];
	cpu->counted_ns = now_ns;
}

/* It notes what was stolen, unless `observers` is NULL. */
static void read_ticks(struct machine_watch *machine, struct observers *observers)
{
	char *rest = system_read(&machine->storage, "/proc/stat");
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

	while (rest) {
		const char *line = text_after(strsep(&rest, "\n"), "cpu");

		if (line && *line != ' ')
			count_ticks(machine, line, now_ns, observers);
	}
}

/* With these, even "powersave" follows the load. */
static bool has_own_governor(struct machine_watch *machine, uint32_t cpu)
{
	return text_in_words(read_text(machine, cpu, "cpufreq/scaling_driver"),
			     "intel_pstate amd-pstate-epp amd_pstate_epp longrun");
}

/* Under schedutil, these two only give the hardware a hint, and fire no event. */
static bool changes_in_silence(struct machine_watch *machine, uint32_t cpu)
{
	return has_own_governor(machine, cpu) ||
	       text_in_words(read_text(machine, cpu, "cpufreq/scaling_driver"),
			     "intel_cpufreq amd-pstate");
}

/* A driver's table of frequencies leaves out those of a boost. 0 if nothing tells. */
static uint64_t read_sustained_khz(struct machine_watch *machine, uint32_t cpu)
{
	uint64_t khz = read_number(machine, cpu, "cpufreq/base_frequency");
	char *end;

	if (khz)
		return khz;
	for (const char *at = read_text(machine, cpu, "cpufreq/scaling_available_frequencies");;
	     at = end) {
		uint64_t step_khz = strtoull(at, &end, 10);

		if (end == at)
			return khz ?: read_number(machine, cpu, "acpi_cppc/nominal_freq") * 1000;
		khz = MAX(khz, step_khz);
	}
}

static uint64_t read_throttles(struct machine_watch *machine, uint32_t cpu)
{
	return read_number(machine, cpu, "thermal_throttle/core_throttle_count") +
	       read_number(machine, cpu, "thermal_throttle/package_throttle_count");
}

static void follow_policy(struct machine_watch *machine, uint32_t number,
			  struct observers *observers)
{
	struct watched_cpu *cpu = &machine->cpus.items[number];
	uint64_t limit_khz = read_number(machine, number, "cpufreq/scaling_max_freq");
	const char *governor = read_text(machine, number, "cpufreq/scaling_governor");

	if (limit_khz != cpu->limit_khz)
		tell(machine, observers, fact(number, SPEED_LIMIT, limit_khz, NULL));
	cpu->limit_khz = limit_khz;
	if (strncmp(governor, cpu->governor, sizeof(cpu->governor) - 1) == 0)
		return;
	snprintf(cpu->governor, sizeof(cpu->governor), "%s", governor);

	bool is_fixed = text_in_words(cpu->governor, "powersave userspace") &&
			!has_own_governor(machine, number);
	tell(machine, observers, fact(number, SPEED_GOVERNOR, is_fixed, cpu->governor));
}

static void meet_cpu(struct machine_watch *machine, uint32_t number)
{
	struct watched_cpu *cpu = &machine->cpus.items[number];
	uint64_t highest_khz = read_number(machine, number, "cpufreq/cpuinfo_max_freq");

	if (!highest_khz)
		return;
	cpu->has_cpufreq = true;
	cpu->throttles = read_throttles(machine, number);

	const char *related = read_text(machine, number, "cpufreq/related_cpus");
	tell(machine, NULL,
	     fact(number, SPEED_POLICY, *related ? strtoull(related, NULL, 10) : number, NULL));
	tell(machine, NULL, fact(number, SPEED_HIGHEST, highest_khz, NULL));
	tell(machine, NULL,
	     fact(number, SPEED_SUSTAINED, read_sustained_khz(machine, number), NULL));
	follow_policy(machine, number, NULL);

	/* It holds only if every later change is in the trace. */
	if (!record_keeps_newest(machine->request) && !machine->request->tasks_only &&
	    !changes_in_silence(machine, number))
		tell(machine, NULL,
		     fact(number, SPEED_SET,
			  read_number(machine, number, "cpufreq/scaling_cur_freq"), NULL));
}

static int open_machine(void *state)
{
	struct machine_watch *machine = state;
	bool counts_steal = false;

	read_ticks(machine, NULL);
	for (uint32_t cpu = 0; cpu < machine->cpus.count; cpu++) {
		counts_steal |= machine->cpus.items[cpu].stolen_ticks > 0;
		if (machine->request->kinds.has[EV_SPEED_FACT])
			meet_cpu(machine, cpu);
	}
	/* Under some hypervisors it stays at 0 whatever is stolen. */
	if (counts_steal)
		tell(machine, NULL, (struct note){ NOTE_STEAL });
	return -1;
}

static void describe(void *state, const struct inventory *inventory, struct buffer *notes)
{
	VEC_FOR_EACH(note, &((struct machine_watch *)state)->first_notes)
		notes_add(notes, *note);
}

static void sample_cpu(struct machine_watch *machine, uint32_t number, struct observers *observers)
{
	struct watched_cpu *cpu = &machine->cpus.items[number];
	uint64_t throttles = read_throttles(machine, number);

	if (throttles > cpu->throttles)
		observers_note(observers,
			       fact(number, SPEED_THROTTLES, throttles - cpu->throttles, NULL));
	cpu->throttles = throttles;
	cpu->has_worked = false;
	follow_policy(machine, number, observers);
	observers_note(observers,
		       fact(number, SPEED_SAMPLE,
			    read_number(machine, number, "cpufreq/scaling_cur_freq"), NULL));
}

static void look(void *state, bool is_last, struct observers *observers)
{
	struct machine_watch *machine = state;
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

	if (!is_last && now_ns - machine->looked_ns < LOOK_EVERY_NS)
		return;
	/* What was stolen before the first look is from before the events. */
	read_ticks(machine, machine->looked_ns ? observers : NULL);
	machine->looked_ns = now_ns;
	for (size_t left = machine->cpus.count; left; left--) {
		uint32_t cpu = (uint32_t)(machine->next_to_sample++ % machine->cpus.count);

		if (!machine->cpus.items[cpu].has_cpufreq || !machine->cpus.items[cpu].has_worked)
			continue;
		sample_cpu(machine, cpu, observers);
		if (clock_now_ns(CLOCK_MONOTONIC) - now_ns > LONGEST_SAMPLING_NS)
			break;
	}
}

static void close_machine(void *state)
{
	struct machine_watch *machine = state;

	VEC_FOR_EACH(note, &machine->first_notes)
		free((char *)note->text);
	VEC_FREE(&machine->first_notes);
	VEC_FREE(&machine->cpus);
	buffer_deinit(&machine->storage);
}

const struct observer machine_observer = {
	EV_STEAL,      sizeof(struct machine_watch), open_machine, describe, look,
	close_machine, .is_of_machine = true
};
