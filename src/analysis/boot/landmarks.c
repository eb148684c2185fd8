#include "analysis/boot/landmarks.h"

#include "base/text.h"

#define COMM_LENGTH 15
#define IDLE_SHARE 0.25
#define FINEST_STEP_NS (10 * NS_PER_MS)

/* The kernel cuts names to 15 bytes, and Android logs whole paths. */
static bool is_named(const char *comm, const char *name)
{
	return comm && (text_equal(comm, name) || strncmp(basename(comm), name, COMM_LENGTH) == 0);
}

static struct mark find_first_start(const struct timeline *timeline, const char *list)
{
	CLEANUP(text_list_deinit) text_list names = { 0 };
	struct mark first = { NEVER }, by_last_name = { NEVER };

	text_split(list, ',', &names);
	VEC_FOR_EACH(name, &names) {
		bool was_taken = false;

		VEC_FOR_EACH(naming, &timeline->namings) {
			if (!is_named(naming->comm, *name))
				continue;
			was_taken = true;
			if (naming->time_ns < first.time_ns)
				first = (struct mark){ naming->time_ns, naming->comm };
		}
		/* A trace shows no exec of a kernel thread, or of what ran before it began. */
		VEC_FOR_EACH(process, &timeline->processes)
			if ((!was_taken || process->life.predates) &&
			    process->life.start_ns < by_last_name.time_ns &&
			    is_named(process->life.comm, *name))
				by_last_name =
					(struct mark){ process->life.start_ns, process->life.comm };
	}
	return by_last_name.time_ns < first.time_ns ? by_last_name : first;
}

static bool is_idle(const struct timeline *timeline, uint64_t begin_ns, uint64_t span_ns,
		    double cpu_limit)
{
	uint64_t end_ns = add_saturating(begin_ns, span_ns);
	double load = 0;

	for (enum gauge gauge = GAUGE_CPU_BUSY; gauge <= GAUGE_CPU_IO_WAIT; gauge++)
		load += timeline_mean(timeline, gauge, begin_ns, end_ns);
	return load < cpu_limit &&
	       timeline_mean(timeline, GAUGE_DISK_BUSY, begin_ns, end_ns) < IDLE_SHARE;
}

static const struct series *cpu_series(const struct timeline *timeline)
{
	return &timeline->series[timeline_has(timeline, GAUGE_CPU_BUSY) ? GAUGE_CPU_BUSY
									: GAUGE_CPU_USER];
}

static uint64_t search_step_ns(const struct timeline *timeline)
{
	return MAX(FINEST_STEP_NS, (timeline->end_ns - timeline->begin_ns) / MOST_STEPS);
}

static uint64_t find_idle(const struct timeline *timeline, uint64_t from_ns)
{
	const struct series *cpu = cpu_series(timeline);
	uint64_t step_ns = search_step_ns(timeline);

	for (uint64_t at_ns = MAX(from_ns, cpu->begin_ns); at_ns < cpu->end_ns;
	     at_ns = add_saturating(at_ns, step_ns))
		if (is_idle(timeline, at_ns, step_ns, IDLE_SHARE) &&
		    is_idle(timeline, at_ns, IDLE_SPAN_NS, IDLE_SHARE))
			return at_ns;
	return NEVER;
}

/* One busy CPU of many is work too, so the limit is at most half a CPU. */
static uint64_t find_last_rest(const struct timeline *timeline)
{
	const struct series *cpu = cpu_series(timeline);
	double limit = MIN(IDLE_SHARE, 0.5 / MAX(timeline->machine.cpu_count, 1));
	uint64_t step_ns = search_step_ns(timeline), at_ns = cpu->end_ns;

	while (at_ns - cpu->begin_ns >= NS_PER_SECOND + step_ns &&
	       is_idle(timeline, at_ns - NS_PER_SECOND, NS_PER_SECOND, limit))
		at_ns -= step_ns;
	if (at_ns - cpu->begin_ns < NS_PER_SECOND + step_ns)
		return NEVER;
	/* That was the end of the last busy second. The work ended within it. */
	while (at_ns - cpu->begin_ns >= step_ns &&
	       is_idle(timeline, at_ns - step_ns, step_ns, limit))
		at_ns -= step_ns;
	return cpu->end_ns - at_ns >= NS_PER_SECOND ? at_ns : NEVER;
}

static uint64_t find_crop(const struct timeline *timeline, const char *names,
			  warning_list *warnings)
{
	struct mark start = find_first_start(timeline, names);
	uint64_t idle_ns = start.comm ? find_idle(timeline, start.time_ns) : NEVER;

	if (!start.comm)
		warn_about(warnings, "not_cropped", "--crop-after: no process is named %s", names);
	else if (idle_ns == NEVER)
		warn_about(warnings, "not_cropped",
			   "--crop-after: the machine is not seen idle after %s starts",
			   start.comm);
	return idle_ns;
}

void landmarks_find(struct landmarks *landmarks, const struct timeline *timeline,
		    const char *crop_after, const text_list *annotations, warning_list *warnings)
{
	landmarks->idle_ns = crop_after ? find_crop(timeline, crop_after, warnings) : NEVER;
	landmarks->busy_until_ns = find_last_rest(timeline);
	VEC_FOR_EACH(names, annotations) {
		VEC_PUSH(&landmarks->marks, find_first_start(timeline, *names));
		if (!VEC_LAST(&landmarks->marks).comm)
			warn_about(warnings, "not_annotated", "--annotate: no process is named %s",
				   *names);
	}
}

void landmarks_deinit(struct landmarks *landmarks)
{
	VEC_FREE(&landmarks->marks);
}
