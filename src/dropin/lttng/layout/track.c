#include "dropin/lttng/layout/track.h"

#include "base/text.h"
#include "dropin/lttng/layout/rows.h"
#include "output/escape.h"

/* The first of the space-separated names that the payload has: perf says pid for LTTng's tid. */
static const struct value *find_field(const struct value *fields, const char *names)
{
	const struct value *found = NULL;
	const char *best = NULL;

	for (const struct value *field = value_next(fields); field->type != VALUE_END;
	     field = value_skip(field)) {
		if (!field->name || !text_in_words(field->name, names))
			continue;

		const char *place = strstr(names, field->name);
		if (!found || place < best) {
			found = field;
			best = place;
		}
	}
	return found;
}

static int64_t id_field(const struct value *fields, const char *names)
{
	const struct value *field = find_field(fields, names);

	return field && field->type <= VALUE_HEX ? (int64_t)field->integer : -1;
}

static const char *text_field(const struct value *fields, const char *names)
{
	const struct value *field = find_field(fields, names);

	return field && field->type == VALUE_TEXT ? field->text : NULL;
}

static bool is_tracked(const struct thread_tracker *tracker, int64_t tid)
{
	VEC_FOR_EACH(listed, &tracker->tids)
		if (*listed == tid)
			return true;
	return map_get(&tracker->found, (uint64_t)tid, 0) != MAP_MISSING;
}

static void track_if_named(struct thread_tracker *tracker, const char *name, int64_t tid)
{
	VEC_FOR_EACH(wanted, &tracker->names)
		if (name && tid >= 0 && text_equal(*wanted, name))
			map_set(&tracker->found, (uint64_t)tid, 0, 0);
}

static void learn_names(struct thread_tracker *tracker, const struct event_row *event,
			const struct value *fields)
{
	static const char *const pairs[][2] = {
		{ "comm name", "tid" },
		{ "prev_comm", "prev_tid prev_pid" },
		{ "next_comm", "next_tid next_pid" },
		{ "parent_comm", "parent_tid parent_pid" },
	};
	const char *program = text_field(fields, "filename");

	track_if_named(tracker, event->comm.text, id_of(event->tid));
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		track_if_named(tracker, text_field(fields, pairs[i][0]),
			       id_field(fields, pairs[i][1]));
	if (program && text_in_words(event->name.text, "sched_process_exec syscall_entry_execve"))
		track_if_named(tracker, basename(program),
			       find_field(fields, "tid") ? id_field(fields, "tid")
							 : id_of(event->tid));
}

/* Returns the item after the value. */
static const struct value *add_value(struct buffer *into, const struct value *value)
{
	bool is_struct = value->type == VALUE_STRUCT;

	switch (value->type) {
	case VALUE_UNSIGNED:
	case VALUE_HEX:
		buffer_add_unsigned(into, value->integer);
		break;
	case VALUE_SIGNED:
		buffer_add_signed(into, (int64_t)value->integer);
		break;
	case VALUE_REAL:
		buffer_format(into, "%.16g", value->real);
		break;
	case VALUE_TEXT:
		add_printable(into, value->text);
		break;
	default:
		buffer_add_text(into, is_struct ? "{ " : "[");
		value = value_next(value);
		for (const char *gap = ""; value->type != VALUE_END; gap = ", ") {
			buffer_add_text(into, gap);
			if (is_struct)
				add_layout(into, "{} = ", value->name);
			value = add_value(into, value);
		}
		buffer_add_text(into, is_struct ? " }" : "]");
	}
	return value_next(value);
}

void thread_tracker_add(struct thread_tracker *tracker, const struct event_row *event)
{
	const struct value *fields = event->fields.value;
	const char *name = event->name.text;
	struct buffer *into = &tracker->out.pending;
	int64_t tid = id_of(event->tid), subject = tid;

	if (tracker->names.count)
		learn_names(tracker, event, fields);
	if (text_equal(name, "sched_switch")) {
		subject = id_field(fields, "prev_tid prev_pid");
		tid = id_field(fields, "next_tid next_pid");
		subject = is_tracked(tracker, subject) ? subject : tid;
	} else if (text_after(name, "lttng_statedump")) {
		subject = id_field(fields, "tid pid");
	} else if (tracker->follows_children && text_equal(name, "sched_process_fork") &&
		   is_tracked(tracker, id_field(fields, "parent_tid parent_pid")) &&
		   id_field(fields, "child_tid child_pid") >= 0) {
		map_set(&tracker->found, (uint64_t)id_field(fields, "child_tid child_pid"), 0, 0);
	}
	if ((tracker->names.count || tracker->tids.count) && !is_tracked(tracker, subject))
		return;
	add_layout(into, "[{>6}] [{}] {}: ", tid < 0 ? "?" : signed_word(tid).text,
		   time_of_day_word(&tracker->calendar, event->time_ns.integer).text, name);
	buffer_format(into, "{ cpu_id = %s }, ", cell_word(event->cpu).text);
	add_value(into, fields);
	buffer_add_char(into, '\n');
	stream_flush_if_full(&tracker->out);
}

void thread_tracker_deinit(struct thread_tracker *tracker)
{
	stream_deinit(&tracker->out);
	text_list_deinit(&tracker->names);
	VEC_FREE(&tracker->tids);
	map_deinit(&tracker->found);
}
