#include "read/info/notes.h"

#include "base/file.h"
#include "base/text.h"
#include "read/binding/vocabulary.h"

#define LARGEST_NOTES_BYTES (1024 * MIB)

struct noted_reader {
	struct reader reader;
	struct reader *events;
	struct cursor notes;
	bool has_gone_on;
};

struct note_producer {
	struct producer producer;
	struct cursor in;
	struct kind_set kinds;
};

void note_encode(struct buffer *into, struct note note)
{
	buffer_add(into, &note.kind, 4);
	buffer_add(into, &note.pid, 4);
	buffer_add(into, &note.number, 8);
	buffer_add(into, &note.flags, 4);
	buffer_add_text(into, note.text ?: "");
	buffer_add_char(into, '\0');
}

void notes_add(struct buffer *notes, struct note note)
{
	if (!notes->size)
		buffer_add(notes, &(uint64_t){ NOTES_MAGIC }, 8);
	note_encode(notes, note);
}

bool note_next(struct cursor *in, struct note *ret)
{
	if (!in->left_bytes)
		return false;
	ret->kind = cursor_u32(in);
	ret->pid = (int32_t)cursor_u32(in);
	ret->number = cursor_u64(in);
	ret->flags = cursor_u32(in);
	ret->text = cursor_text(in);
	return !in->overrun;
}

/* EV_OTHER unless a rule names it. */
static enum event_kind kind_of(const struct note *note)
{
	FOR_EACH_CLASS_RULE(rule)
		if (rule->note && rule->note == note->kind)
			return rule->blank.kind;
	return EV_OTHER;
}

static void add_by_rule(const struct note *note, uint64_t time_ns, const struct kind_set *kinds,
			struct chunk *chunk)
{
	enum event_kind kind = kind_of(note);

	if (kind != EV_OTHER && kinds->has[kind])
		chunk_add_sideband(chunk, kind, time_ns, NO_CPU)->note =
			(struct note_fields){ note->number, note->pid, note->flags,
					      chunk_add_text(chunk, note->text,
							     strlen(note->text)) };
}

void note_decode(struct cursor in, uint64_t time_ns, struct kind_set wanted, struct chunk *chunk)
{
	struct note note;

	if (note_next(&in, &note))
		add_by_rule(&note, time_ns, &wanted, chunk);
}

static void add_event(const struct note *note, struct kind_set kinds, struct chunk *chunk)
{
	bool is_directory = note->kind == NOTE_DIRECTORY;

	if ((note->kind == NOTE_BEGIN || note->kind == NOTE_END) && note->number <= INT64_MAX) {
		chunk->first_ns = MIN(chunk->first_ns, note->number);
		chunk->last_ns = MAX(chunk->last_ns, note->number);
	}
	add_by_rule(note, 0, &kinds, chunk);
	if (note->kind == NOTE_DISK && kinds.has[EV_KNOWN_DISK])
		chunk_add_sideband(chunk, EV_KNOWN_DISK, 0, NO_CPU)->block = (struct block_fields){
			.device = (uint32_t)note->number,
			.name = chunk_add_text(chunk, note->text, strlen(note->text)),
		};
	if ((is_directory || note->kind == NOTE_DESCRIPTOR) && kinds.has[EV_KNOWN_FD])
		chunk_add_sideband(chunk, EV_KNOWN_FD, 0, NO_CPU)->known_fd =
			(struct known_fd_fields){
				.pid = note->pid,
				.fd = is_directory ? FD_WORKING_DIRECTORY : (int32_t)note->number,
				.flags = note->flags,
				.path = chunk_add_text(chunk, note->text, strlen(note->text)),
			};
}

static struct error *fill(struct producer *producer, struct chunk *chunk)
{
	struct note_producer *notes = (struct note_producer *)producer;
	struct note note;

	while (!chunk_is_full(chunk) && !chunk->is_last) {
		chunk->is_last = !note_next(&notes->in, &note);
		if (!chunk->is_last)
			add_event(&note, notes->kinds, chunk);
	}
	return NULL;
}

static void free_producer(struct producer *producer)
{
	free(producer);
}

static struct error *start(struct reader *reader, const struct read_request *request,
			   struct producer_set *ret)
{
	struct noted_reader *noted = (struct noted_reader *)reader;

	TRY(noted->events->start(noted->events, request, ret));

	/* As the last producer it comes after the known tasks, whose time is 0 too. */
	struct note_producer *notes = NEW(struct note_producer);
	*notes = (struct note_producer){ { fill, free_producer }, noted->notes, request->kinds };
	VEC_PUSH(&ret->producers, &notes->producer);
	return NULL;
}

static struct error *find_spans(struct reader *reader, struct stream_spans *ret)
{
	struct reader *events = ((struct noted_reader *)reader)->events;

	return events->find_spans ? events->find_spans(events, ret) : NULL;
}

static void go_on(struct reader *reader, const struct installment *installment)
{
	struct noted_reader *noted = (struct noted_reader *)reader;

	if (noted->has_gone_on)
		noted->notes.left_bytes = 0;
	noted->has_gone_on = true;
	noted->events->go_on(noted->events, installment);
}

static void free_reader(struct reader *reader)
{
	struct noted_reader *noted = (struct noted_reader *)reader;

	noted->events->free(noted->events);
	free(noted);
}

static void take_fact(const struct note *note, struct trace_info *info)
{
	switch (note->kind) {
	case NOTE_VERSION:
		if (!info->dialect.lttng_version)
			text_replace(&info->tracer, note->text);
		break;
	case NOTE_BOOT_ID:
		text_replace(&info->machine.boot_id, note->text);
		break;
	case NOTE_RECORDER:
		VEC_PUSH(&info->recording.recorder_pids, note->pid);
		break;
	case NOTE_SUBJECT:
		VEC_PUSH(&info->recording.subject_pids, note->pid);
		break;
	case NOTE_TASKS_ONLY:
		info->recording.has_subject_only = true;
		break;
	case NOTE_PID_NAMESPACE:
		info->recording.in_pid_namespace = true;
		break;
	case NOTE_OVERWRITTEN:
		info->coverage.from_ns = note->number;
		break;
	default:
		if (kind_of(note) != EV_OTHER && kinds_any(info->coverage.declared))
			coverage_declare(&info->coverage, kind_of(note));
		break;
	}
}

void notes_apply(struct trace_info *info, struct reader **reader)
{
	if (!info->recording.notes.size)
		return;

	struct cursor in =
		cursor_over(info->recording.notes.data, info->recording.notes.size, 0, false);
	uint64_t magic = cursor_u64(&in);
	in.swap = magic == __builtin_bswap64(NOTES_MAGIC);

	bool is_readable = in.swap || magic == NOTES_MAGIC;
	struct cursor first = in;
	for (struct note note; is_readable && note_next(&in, &note);)
		take_fact(&note, info);
	if (!is_readable || in.overrun)
		warn_of_damage(&info->warnings, "damaged_trace",
			       "%s: the recorder's notes are damaged, so some names may be missing",
			       info->path);
	if (!is_readable)
		return;

	struct noted_reader *noted = NEW(struct noted_reader);
	*noted = (struct noted_reader){
		{ start, free_reader, find_spans, (*reader)->go_on ? go_on : NULL }, *reader, first
	};
	*reader = &noted->reader;
}

struct error *notes_load_beside(const char *streams, struct trace_info *info)
{
	CLEANUP(freep) char *plain = memory_format("%s/../" NOTES_FILE_NAME, streams);
	/* LTTng gives each snapshot a folder of its own. */
	CLEANUP(freep) char *of_snapshot = memory_format("%s/../../" NOTES_FILE_NAME, streams);
	const char *path =
		path_is_file(plain) || !strstr(streams, "/snapshot-") ? plain : of_snapshot;

	return path_is_file(path)
		       ? file_read_whole(path, LARGEST_NOTES_BYTES, &info->recording.notes)
		       : NULL;
}
