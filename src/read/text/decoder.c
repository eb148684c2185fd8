#include "read/text/decoder.h"

#include <inttypes.h>

#include "base/text.h"
#include "read/text/classes.h"
#include "read/text/extras.h"
#include "read/text/pairs.h"
#include "read/text/stack.h"
#include "read/text/tasks.h"
#include "read/tracepoint/contexts.h"

/*
 * A loss is told when it ends, but belongs where it began: at that CPU's previous event. The merge
 * is held back for the quietest CPU, though for no more chunks than this.
 */
#define MOST_LAG_CHUNKS 16
#define SUSPECT_LEAP_NS NS_PER_SECOND
#define ORDER_SLACK_NS NS_PER_MS
#define RESTART_NS (10 * NS_PER_MS)
#define MOST_LINES_AHEAD 256
#define LINES_TO_FIND_TRAILERS 256
#define ROOM_FOR_STACKS 64
#define ENOUGH_SOFTIRQS 32

static const struct kind_set task_work = KINDS(EV_SYSCALL_ENTRY, EV_SYSCALL_EXIT, EV_BIO_QUEUE,
					       EV_REQUEST_ISSUE, EV_SLAB_ALLOC, EV_PAGE_ALLOC);

struct text_cpu {
	uint64_t last_ns;
	bool has_had_event, has_given_event;
	bool in_gap;
	struct loss_fields gap;
	struct last_name last_name;
	arena_ref awaits_stack[CONTEXT_LEVELS]; /* an event_extra in the current chunk */
};

struct text_decoder {
	struct producer producer;
	const struct text_header *header;
	const struct trace_info *info;
	struct read_request request;
	struct lines lines;
	struct text_classes classes;
	struct text_facts facts;

	uint64_t line_offset;
	uint64_t now_ns;
	bool after_header; /* another trace's header came after the last event */
	bool in_damage;	   /* unreadable lines came after the last event */
	bool may_continue; /* the last event's text is free, and can run over several lines */
	VEC(struct text_cpu) cpus; /* the first stands for lines without a CPU */
	struct text_tasks tasks;
	struct intern_pool instances;
	struct map first_instances; /* by class and CPU */
	struct text_stack stack;

	/* Of perf's rounds: no event is older than all that came before the last round. */
	bool in_rounds;
	uint64_t newest_ns, round_ends_ns[2];

	uint64_t chunk_ends_ns[MOST_LAG_CHUNKS];
	size_t chunks_filled;
};

static struct text_cpu *cpu_state(struct text_decoder *self, uint32_t cpu)
{
	return VEC_REACH(&self->cpus, cpu == NO_CPU ? 0 : cpu + 1);
}

static void begin_gap(struct text_cpu *cpu, enum loss_cause cause, uint64_t events)
{
	if (!cpu->in_gap)
		cpu->gap = (struct loss_fields){ .cause = cause };
	cpu->gap.events = add_saturating(cpu->gap.events, events);
	cpu->in_gap = true;
}

static COLD void report_line(struct text_decoder *self, struct chunk *chunk, const char *fault,
			     const char *name)
{
	warn_of_damage(&chunk->warnings, "damaged_trace", "%s: byte %" PRIu64 ": %s%s; skipped it",
		       self->header->events.path, self->line_offset, fault, name);
}

static COLD void take_other_line(struct text_decoder *self, struct slice line, struct chunk *chunk)
{
	struct slice rest = line;
	uint64_t number;
	uint32_t cpu;

	slice_skip_spaces(&rest);
	if (columns_parse_loss(line, &cpu, &number)) {
		begin_gap(cpu_state(self, cpu), LOSS_DISCARDED, number);
	} else if (slice_accept(&rest, "##### CPU ") && scan_integer(&rest, &number)) {
		/* "buffer started": the kernel's sign of overwriting, if there is no header. */
		if (!self->header->announced_events && number < MOST_CPUS &&
		    !cpu_state(self, (uint32_t)number)->has_had_event)
			begin_gap(cpu_state(self, (uint32_t)number), LOSS_MISSING, 0);
	} else if (slice_is(line, ROUND_MARK)) {
		self->in_rounds = true;
		self->round_ends_ns[0] = self->round_ends_ns[1];
		self->round_ends_ns[1] = self->newest_ns;
	} else if (slice_starts_with(line, "# tracer: ") || slice_starts_with(line, "cpus=") ||
		   slice_starts_with(line, "# captured on")) {
		self->after_header = self->facts.events;
	} else if (rest.at < rest.end && *line.at != '#' &&
		   !extras_is_line(line, self->header->family) &&
		   (!self->may_continue || memchr(line.at, '\0', slice_length(line)))) {
		if (!self->in_damage)
			report_line(self, chunk, "a line is not an event",
				    self->header->is_from_kernel
					    ? " (it is damaged, or printed with the option "
					      "printk-msg-only)"
					    : "");
		self->in_damage = true;
	}
}

static bool parse_line(const struct text_decoder *self, struct slice line, struct columns *ret)
{
	const struct text_header *header = self->header;

	if (!columns_parse(line, header->family, ret) ||
	    ret->counts_ticks != !!header->ticks.multiplier)
		return false;
	if (UNLIKELY(ret->counts_ticks))
		ret->time_ns = MIN(ticks_to_ns(header->ticks, ret->time_ns), INT64_MAX);
	return LIKELY(ret->shape != SHAPE_UNNAMED) || *header->tracer;
}

/* A time that leaps is damaged if the next event goes on from where the last one was. */
static COLD bool time_is_stray(const struct text_decoder *self, uint64_t time_ns)
{
	struct slice ahead = lines_ahead(&self->lines);
	struct columns next;

	for (int left = MOST_LINES_AHEAD; left; left--) {
		const char *feed = memchr(ahead.at, '\n', slice_length(ahead));

		if (!feed)
			break;
		if (parse_line(self, (struct slice){ ahead.at, feed }, &next))
			return next.time_ns + ORDER_SLACK_NS >= self->now_ns &&
			       (time_ns < self->now_ns ||
				next.time_ns + SUSPECT_LEAP_NS / 2 < time_ns);
		ahead.at = feed + 1;
	}
	return false;
}

static COLD void end_gaps(struct text_decoder *self, struct text_cpu *cpu,
			  const struct columns *columns, struct chunk *chunk)
{
	struct text_facts *facts = &self->facts;

	if (self->after_header)
		warn_of_damage(&chunk->warnings, "joined_traces",
			       "%s: byte %" PRIu64 ": another trace begins; the time since the "
			       "last one's end is a gap",
			       self->header->events.path, self->line_offset);
	if (self->in_damage || self->after_header)
		chunk_add_loss(chunk, NO_CPU, self->now_ns,
			       (struct loss_fields){ columns->time_ns, 0, LOSS_DAMAGED });
	else if (self->header->lacks_other_cpus && !facts->events) /* a task can have run there */
		chunk_add_loss(chunk, !columns->cpu, columns->time_ns,
			       (struct loss_fields){ UINT64_MAX, 0, LOSS_MISSING });
	self->in_damage = self->after_header = false;
	if (!cpu->has_had_event) {
		facts->cpus_seen += columns->cpu != NO_CPU;
		facts->latest_start_ns = MAX(facts->latest_start_ns, columns->time_ns);
	}
	/* ftrace overwrites its oldest events; perf drops the newest. */
	if (cpu->in_gap && !cpu->has_had_event && self->header->family == FAMILY_FTRACE) {
		facts->latest_start_after_loss_ns =
			MAX(facts->latest_start_after_loss_ns, columns->time_ns);
		cpu->in_gap = columns->time_ns > self->info->coverage.from_ns;
	}
	cpu->gap.end_ns = columns->time_ns;
	if (cpu->in_gap)
		chunk_add_loss(chunk, columns->cpu, cpu->last_ns, cpu->gap);
	cpu->in_gap = false;
	cpu->has_had_event = true;
}

/* An event that two instances recorded on a CPU is analysed from the first that shows it. */
static bool is_repeat(struct text_decoder *self, const struct text_class *class,
		      const struct columns *columns, struct chunk *chunk)
{
	struct slice instance = columns->instance;
	intern_id id = 0;

	if (!class->is_wanted || self->header->is_from_kernel ||
	    self->header->family == FAMILY_PERF)
		return false;
	if (UNLIKELY(instance.at < instance.end))
		id = intern_bytes(&self->instances, instance.at, slice_length(instance));

	uint32_t first = map_get(&self->first_instances, (uintptr_t) class, columns->cpu);
	if (first == MAP_MISSING)
		map_set(&self->first_instances, (uintptr_t) class, columns->cpu, id);
	if (LIKELY(first == id) || first == MAP_MISSING)
		return false;
	warn_about(&chunk->warnings, "repeated_events",
		   "several instances recorded %s; only the first is analysed", class->name);
	return true;
}

static void note_facts(struct text_facts *facts, const struct text_class *class,
		       const struct columns *columns)
{
	if (!facts->events++)
		facts->first_ns = columns->time_ns;
	if (columns->shape == SHAPE_SAMPLE)
		return;
	facts->has_tracepoints = true;
	facts->has_fields |= columns->payload.at < columns->payload.end;
	if (UNLIKELY(!facts->has_fields))
		facts->lacks_fields |= !text_after(class->name, "sys_enter_");
	facts->has_switches |= class->kind == EV_SWITCH;
	facts->softirq_raises += class->kind == EV_SOFTIRQ_RAISE;
	facts->softirq_entries += class->kind == EV_SOFTIRQ_ENTRY;
	facts->has_task_work |= task_work.has[class->kind];
	facts->lacks_flags |= !columns->flags;
	facts->lacks_cpus |= columns->cpu == NO_CPU;
}

static COLD void report_fields(struct text_decoder *self, const struct text_class *class,
			       const struct columns *columns, struct chunk *chunk)
{
	if (slice_find(columns->payload, "ptrval")) {
		warn_of_damage(&chunk->warnings, "hidden_pointers",
			       "%s: the kernel hid the addresses of some objects, which are left "
			       "out; record with trace-cmd, or boot with no_hash_pointers",
			       self->header->events.path);
		return;
	}
	report_line(self, chunk, "cannot read the fields of a ", class->name);
	chunk_add_loss(chunk, columns->cpu, columns->time_ns,
		       (struct loss_fields){ 0, 0, LOSS_DAMAGED });
}

/* Gives the event_extra that a stack would go into, or 0. */
static arena_ref decode_event(struct text_decoder *self, struct text_class *class,
			      struct text_cpu *cpu, const struct columns *columns,
			      struct chunk *chunk)
{
	const struct text_form *form = NULL;

	if (class->is_wanted || class->tries_left || class->plain.wants_fields)
		form = text_class_match(&self->classes, class, columns->payload);
	if (UNLIKELY(is_repeat(self, class, columns, chunk)))
		form = NULL;
	else if (UNLIKELY(!form && class->is_wanted))
		report_fields(self, class, columns, chunk);
	if (!(form && class->is_wanted) && !class->plain.wanted && cpu->has_given_event)
		return 0;
	cpu->has_given_event = true;

	struct event *event = text_class_add_event(&self->classes, class, form, columns, chunk);
	if (UNLIKELY(event->tid != columns->tid) && columns->tid > 0 &&
	    self->header->family == FAMILY_PERF)
		self->facts.ids_are_not_tids = true;
	if (UNLIKELY(event->cpu == NO_CPU) && event->kind == EV_SWITCH)
		text_tasks_place_switch(&self->tasks, event, chunk);
	return form && class->keeps_stack ? event->extra : 0;
}

static void take_perf_record(struct text_decoder *self, const struct columns *columns,
			     struct chunk *chunk)
{
	struct slice payload = columns->payload;
	uint64_t events;

	self->may_continue = true;
	if (slice_is(columns->name, "LOST") && slice_accept(&payload, "lost ") &&
	    scan_integer(&payload, &events))
		chunk_add_loss(chunk, columns->cpu, cpu_state(self, columns->cpu)->last_ns,
			       (struct loss_fields){ columns->time_ns, events, LOSS_DISCARDED });
}

/* Whether the time goes back to where another CPU's, event's or recording's own file begins. */
static COLD bool time_restarts(const struct text_decoder *self, const struct text_class *class,
			       const struct text_cpu *cpu, uint64_t time_ns)
{
	if (self->after_header)
		return true;
	/* The survey tells --deltatime from --reltime. */
	if (self->in_rounds ||
	    (self->header->family == FAMILY_PERF && self->facts.first_ns < NS_PER_SECOND))
		return false;
	return time_ns + RESTART_NS < self->now_ns && !time_is_stray(self, time_ns) &&
	       (!cpu->has_had_event || !class->has_had_event || time_ns <= self->facts.first_ns);
}

/* What an option of ftrace's does to every line of an event. */
static COLD const char *find_misprint(const struct columns *columns)
{
	struct slice text = columns->payload, after_device = text;
	bool has_name = !columns->tid || columns->comm.at < columns->comm.end;

	if (slice_ends_with(text, " args=<INVALID-SIZE>"))
		return "ftrace's option fields leaves out the arguments of system calls; print it "
		       "with nofields";
	slice_take_word(&after_device);
	/* As in Linux 6.1, the first text of each event is empty. */
	if ((has_name && slice_starts_with(text, "prev_comm= prev_pid=")) ||
	    slice_starts_with(text, "filename= pid=") || slice_starts_with(text, "dev= skbaddr=") ||
	    slice_ends_with(text, " [action=]") || slice_find(text, " gfp_flags= ") ||
	    slice_ends_with(text, " gfp_flags=") ||
	    (slice_starts_with(text, "irq=") && slice_ends_with(text, " name=")) ||
	    (slice_starts_with(columns->name, "block_") && slice_starts_with(after_device, "  ")))
		return "this kernel leaves out names with ftrace's option nohash-ptr; print it "
		       "with "
		       "hash-ptr, or record with trace-cmd";
	return NULL;
}

ALWAYS_INLINE struct error *refuse_unusable(const struct text_decoder *self,
					    const struct text_class *class,
					    const struct text_cpu *cpu,
					    const struct columns *columns)
{
	const char *path = self->header->events.path;

	if (UNLIKELY(!class))
		return error_new("%s: byte %" PRIu64
				 ": there are more than the limit of %d event names",
				 path, self->line_offset, TEXT_MOST_CLASSES);
	if (UNLIKELY(columns->time_ns < self->now_ns) &&
	    time_restarts(self, class, cpu, columns->time_ns))
		return error_new(
			"%s: byte %" PRIu64 ": the time starts again, as where ftrace's "
			"per_cpu files or those of 'perf script --per-event-dump' are "
			"joined, or with --show-round-events; print all events sorted, in one file",
			path, self->line_offset);
	if (UNLIKELY(self->facts.ids_are_not_tids) && self->facts.has_task_work)
		return error_new("%s: byte %" PRIu64
				 ": the lines do not give the threads' own ids; "
				 "print it with 'perf script -F +pid,+tid', or if it was recorded "
				 "in a container, give the perf.data itself",
				 path, self->line_offset);

	const char *fault = UNLIKELY(!class->has_had_event) ? find_misprint(columns) : NULL;
	if (UNLIKELY(fault))
		return error_new("%s: byte %" PRIu64 ": %s", path, self->line_offset, fault);
	return NULL;
}

/* Mends the columns with what the header and the survey say of them. */
ALWAYS_INLINE void adjust_columns(struct text_decoder *self, struct columns *columns)
{
	const struct text_header *header = self->header;

	if (columns->shape == SHAPE_SAMPLE && header->tracepoints_lack_cpus)
		columns->cpu = NO_CPU;
	if (UNLIKELY(columns->shape == SHAPE_UNNAMED))
		columns->name = slice_of(header->tracer);
	if (UNLIKELY(header->ids_are_not_tids))
		columns->tid = columns->pid = NO_TID;
	if (UNLIKELY(!header->lacks_trailers) && !header->is_from_kernel &&
	    (self->facts.events < LINES_TO_FIND_TRAILERS || text_facts_have_trailers(&self->facts)))
		self->facts.trailers += extras_cut_trailer(columns, header->family);
}

/* perf prints a stack under its event; ftrace has it as the next event of that CPU and context. */
static void expect_stack(struct text_decoder *self, const struct text_class *class,
			 struct text_cpu *cpu, const struct columns *columns, arena_ref owner,
			 struct chunk *chunk)
{
	if (self->header->family == FAMILY_PERF) {
		self->stack.owner = owner;
		return;
	}

	arena_ref *awaiting = &cpu->awaits_stack[context_level(columns->flags)];
	self->stack.owner = class->is_stack ? *awaiting : 0;
	*awaiting = owner;
	if (UNLIKELY(self->stack.owner) && is_frame_line(columns->payload))
		text_stack_take_frame(&self->stack, &self->facts.symbols, columns->payload, chunk);
}

static struct error *take_event(struct text_decoder *self, struct columns *columns,
				struct chunk *chunk)
{
	uint64_t time_ns = columns->time_ns;

	if (UNLIKELY(columns->shape == SHAPE_RECORD)) {
		take_perf_record(self, columns, chunk);
		return NULL;
	}
	adjust_columns(self, columns);

	struct text_cpu *cpu = cpu_state(self, columns->cpu);
	self->facts.steps_back += time_ns < cpu->last_ns;
	if (UNLIKELY(time_ns - self->now_ns + SUSPECT_LEAP_NS > 2 * SUSPECT_LEAP_NS) &&
	    !self->in_rounds && time_is_stray(self, time_ns)) {
		report_line(self, chunk, "an event's time is far out of order", "");
		self->in_damage = true;
		return NULL;
	}

	struct text_class *class = text_class_of(&self->classes, columns);
	TRY(refuse_unusable(self, class, cpu, columns));
	if (UNLIKELY(self->in_damage || self->after_header || cpu->in_gap || !cpu->has_had_event))
		end_gaps(self, cpu, columns, chunk);
	if (columns->tid > 0 && columns->comm.at < columns->comm.end)
		text_tasks_take_name(&self->tasks, &cpu->last_name, columns,
				     self->header->family == FAMILY_PERF, chunk);
	expect_stack(self, class, cpu, columns, decode_event(self, class, cpu, columns, chunk),
		     chunk);
	note_facts(&self->facts, class, columns);
	self->may_continue = class->has_raw_bytes ||
			     (!class->kind && !class->form_count && !pairs_start(columns->payload));
	self->now_ns = cpu->last_ns = time_ns;
	self->newest_ns = MAX(self->newest_ns, time_ns);
	class->has_had_event = true;
	chunk_count_event(chunk, time_ns);
	return NULL;
}

/* Gives the gaps that no event came to end, as far as the chunk has room. */
static void finish(struct text_decoder *self, struct chunk *chunk)
{
	const struct text_header *header = self->header;

	for (size_t i = 1; i < self->cpus.count; i++) {
		struct text_cpu *cpu = &self->cpus.items[i];

		if (!cpu->in_gap)
			continue;
		if (chunk_is_full(chunk))
			return;
		cpu->gap.end_ns = UINT64_MAX;
		cpu->in_gap = false;
		chunk_add_loss(chunk, (uint32_t)i - 1, cpu->last_ns, cpu->gap);
	}
	if (self->in_damage)
		chunk_add_loss(chunk, NO_CPU, self->now_ns,
			       (struct loss_fields){ UINT64_MAX, 0, LOSS_DAMAGED });
	if (self->facts.events < header->announced_events)
		warn_of_damage(&chunk->warnings, "cut_trace",
			       "%s: the header announces %" PRIu64 " events, but %" PRIu64
			       " follow; the file was cut short or filtered, or is from per_cpu",
			       header->events.path, header->announced_events, self->facts.events);
	chunk->is_last = self->facts.has_read_all = true;
}

static bool awaits_a_stack(const struct text_decoder *self)
{
	VEC_FOR_EACH(cpu, &self->cpus)
		for (size_t level = 0; level < CONTEXT_LEVELS; level++)
			if (cpu->awaits_stack[level])
				return true;
	return false;
}

/* A stack has to be in the chunk of its event, so near the end, stop where none is due. */
static bool should_end_chunk(const struct text_decoder *self, const struct chunk *chunk)
{
	if (LIKELY(!read_request_wants_stacks(self->classes.request)) || chunk_is_full(chunk))
		return chunk_is_full(chunk);

	struct chunk later = *chunk;
	later.count += ROOM_FOR_STACKS;
	later.events_read += ROOM_FOR_STACKS;
	later.arena.size += (size_t)ROOM_FOR_STACKS * 256;
	return chunk->events_read && chunk_is_full(&later) && !awaits_a_stack(self);
}

/* Tracers end every line, so a last line without its end may have lost digits too. */
static COLD bool take_unended_line(struct text_decoder *self, struct slice line,
				   struct chunk *chunk)
{
	struct slice rest = line;
	struct columns columns;

	slice_skip_spaces(&rest);
	if (self->header->events.has_closing_mark || rest.at == rest.end)
		return true;
	warn_of_damage(
		&chunk->warnings, "cut_trace",
		"%s: the last line has no end, so the file may be cut short at byte %" PRIu64,
		self->header->events.path, self->lines.offset);
	return parse_line(self, line, &columns);
}

static struct error *take_lines(struct text_decoder *self, struct chunk *chunk)
{
	for (;;) {
		enum line_ending ending;
		struct columns columns;
		struct slice line;

		self->line_offset = self->lines.offset;
		TRY(lines_next(&self->lines, &line, &ending));
		if (is_frame_line(line) && ending == LINE_WHOLE) {
			if (self->stack.owner)
				text_stack_take_frame(&self->stack, &self->facts.symbols, line,
						      chunk);
			continue;
		}
		if (UNLIKELY(self->stack.owner) && extras_is_source_line(line))
			continue;
		if (UNLIKELY(self->stack.owner))
			text_stack_end(&self->stack, chunk);
		if (should_end_chunk(self, chunk)) {
			self->lines.offset = self->line_offset;
			return NULL;
		}
		if (UNLIKELY(ending == LINE_NONE)) {
			finish(self, chunk);
			return NULL;
		}
		if (line.at == line.end ||
		    (UNLIKELY(ending == LINE_UNENDED) && !take_unended_line(self, line, chunk)))
			continue;
		if (LIKELY(parse_line(self, line, &columns)))
			TRY(take_event(self, &columns, chunk));
		else
			take_other_line(self, line, chunk);
	}
}

static void promise_horizon(struct text_decoder *self, struct chunk *chunk)
{
	uint64_t *oldest_end_ns = &self->chunk_ends_ns[self->chunks_filled % MOST_LAG_CHUNKS];
	/* Lines can be a little out of order, so never promise more than the last chunk's end. */
	uint64_t horizon_ns = self->chunk_ends_ns[(self->chunks_filled - 1) % MOST_LAG_CHUNKS];

	VEC_FOR_EACH(cpu, &self->cpus) {
		if (cpu->has_had_event)
			horizon_ns = MIN(horizon_ns, cpu->last_ns);
		memset(cpu->awaits_stack, 0, sizeof(cpu->awaits_stack));
	}
	horizon_ns = self->in_rounds ? self->round_ends_ns[0] : MAX(horizon_ns, *oldest_end_ns);
	chunk->horizon_ns = MAX(chunk->horizon_ns, horizon_ns);
	*oldest_end_ns = self->now_ns;
	self->chunks_filled++;
}

/* A raised softirq runs, none runs unraised, and most raises are made in hard interrupts. */
static struct error *refuse_filtered_report(const char *path, const struct text_facts *facts)
{
	uint64_t raises = facts->softirq_raises, entries = facts->softirq_entries;

	if (entries ? !raises || entries < 2 * raises + ENOUGH_SOFTIRQS : raises < ENOUGH_SOFTIRQS)
		return NULL;
	return error_new(
		"%s: what happened in interrupts is missing, as with 'trace-cmd report %s'; "
		"print it without, or give the trace.dat itself",
		path, entries ? "-I" : "-S");
}

static struct error *fill(struct producer *producer, struct chunk *chunk)
{
	struct text_decoder *self = (struct text_decoder *)producer;
	uint64_t offset = self->lines.offset;

	TRY(take_lines(self, chunk));
	if (self->header->family != FAMILY_PERF && !self->header->is_from_kernel)
		TRY(refuse_filtered_report(self->header->events.path, &self->facts));
	promise_horizon(self, chunk);
	chunk->bytes_read = self->lines.offset - offset;
	return NULL;
}

static void free_decoder(struct producer *producer)
{
	struct text_decoder *self = (struct text_decoder *)producer;

	lines_deinit(&self->lines);
	text_classes_deinit(&self->classes);
	text_symbols_deinit(&self->facts.symbols);
	VEC_FREE(&self->cpus);
	text_tasks_deinit(&self->tasks);
	intern_pool_deinit(&self->instances);
	map_deinit(&self->first_instances);
	VEC_FREE(&self->stack.frames);
	free(self);
}

struct producer *text_decoder_new(const struct text_header *header, const struct trace_info *info,
				  const struct read_request *request)
{
	struct text_decoder *self = NEW(struct text_decoder);

	self->producer = (struct producer){ fill, free_decoder };
	self->header = header;
	self->info = info;
	self->in_rounds = header->has_rounds;
	lines_init(&self->lines, &header->events);
	self->request = *request;
	/* An exit could not be told from that of the same interrupt on another CPU. */
	if (header->tracepoints_lack_cpus)
		self->request.kinds =
			kinds_without(request->kinds, KINDS(EV_IRQ_ENTRY... EV_TIMER_EXIT));
	text_classes_init(&self->classes, info, &self->request, &self->facts.symbols);
	return &self->producer;
}

struct text_facts *text_decoder_facts(struct producer *producer)
{
	return &((struct text_decoder *)producer)->facts;
}
