#include "read/text/classes.h"

#include "base/text.h"
#include "read/text/known_patterns.h"
#include "read/text/pairs.h"

#define TRIES_TO_FIND_KIND 4
#define MOST_LEARNED_BYTES 4096

void text_classes_init(struct text_classes *classes, const struct trace_info *info,
		       const struct read_request *request, struct text_symbols *symbols)
{
	*classes = (struct text_classes){ .request = request,
					  .plain_request = *request,
					  .matcher = { .info = info, .symbols = symbols } };
	classes->plain_request.kinds = NO_KINDS;
}

void text_classes_deinit(struct text_classes *classes)
{
	arena_deinit(&classes->arena);
	intern_pool_deinit(&classes->names);
	intern_pool_deinit(&classes->field_names);
	VEC_FREE(&classes->by_name);
	buffer_deinit(&classes->scratch);
	buffer_deinit(&classes->values);
}

static void view_fields(const struct pattern *pattern, struct field_view *views)
{
	for (size_t i = 0; i < pattern->count; i++) {
		const struct pattern_field *field = &pattern->fields[i];
		enum field_shape shape = FIELD_INTEGER;

		if (!field->name)
			shape = FIELD_OTHER;
		else if (conversion_gives_text(field->conversion))
			shape = FIELD_TEXT;
		else if (conversion_gives_arguments(field->conversion))
			shape = FIELD_ARRAY;
		views[i] = (struct field_view){ field->name ?: "", shape, 64 };
	}
}

static enum event_kind kind_of(const char *name, const struct pattern *pattern)
{
	struct field_view views[PATTERN_MOST_FIELDS];

	view_fields(pattern, views);
	return vocabulary_kind(name, views, pattern->count);
}

static void add_form(struct text_classes *classes, struct text_class *class, struct pattern pattern)
{
	struct text_form *form = ARENA_NEW(&classes->arena, struct text_form);
	struct field_view views[PATTERN_MOST_FIELDS];

	form->pattern = pattern;
	view_fields(&pattern, views);
	vocabulary_bind(&form->binding, classes->matcher.info, classes->request, class->name, views,
			pattern.count);
	class->forms[class->form_count++] = form;
	class->tries_left = 0;
	class->has_raw_bytes |=
		pattern.count &&
		text_equal(pattern.fields[pattern.count - 1].name ?: "", "__buf_val");
	class->kind = kind_of(class->name, &pattern);
	class->is_wanted = class->kind && classes->request->kinds.has[class->kind];
	class->keeps_stack =
		class->is_wanted && read_request_keeps_stack(classes->request, class->kind);
	if (class->keeps_stack)
		binding_expect_extra(&form->binding);
}

static COLD struct text_class *add_class(struct text_classes *classes, const char *name)
{
	struct text_class *class = ARENA_NEW(&classes->arena, struct text_class);

	class->name = name;
	class->is_stack = text_equal(name, "kernel_stack");
	class->learns = true;
	class->tries_left = TRIES_TO_FIND_KIND;
	vocabulary_bind(&class->plain, classes->matcher.info, &classes->plain_request, name, NULL,
			0);
	for (const struct printed_form *known = known_patterns(name); known && known->text;
	     known++) {
		add_form(classes, class,
			 pattern_compile(known->text, known->names, &classes->arena));
		class->learns = known->has_other_ways;
	}
	VEC_PUSH(&classes->by_name, class);
	return class;
}

struct text_class *text_class_of(struct text_classes *classes, const struct columns *columns)
{
	struct slice name = columns->name;

	if (columns->shape == SHAPE_CALL_ENTRY || columns->shape == SHAPE_CALL_EXIT) {
		struct buffer *full = &classes->scratch;

		full->size = 0;
		buffer_add_text(full,
				columns->shape == SHAPE_CALL_ENTRY ? "sys_enter_" : "sys_exit_");
		buffer_add(full, name.at, slice_length(name));
		name = (struct slice){ full->data, full->data + full->size };
	}

	intern_id id = intern_bytes(&classes->names, name.at, slice_length(name));
	if (LIKELY(id <= classes->by_name.count))
		return classes->by_name.items[id - 1];
	return id <= TEXT_MOST_CLASSES ? add_class(classes, interned_text(&classes->names, id))
				       : NULL;
}

/* Keeps a pattern only if it shows the event to be of the class's kind. */
static COLD const struct text_form *learn_form(struct text_classes *classes,
					       struct text_class *class, struct slice payload)
{
	CLEANUP(arena_deinit) struct arena trial = { 0 };
	bool is_call = text_after(class->name, "sys_enter_");

	if (!class->kind && !class->tries_left)
		return NULL;
	if (class->tries_left)
		class->tries_left--;
	/* trace_printk() in a function sys_foo prints the name that old LTTng gives that call. */
	if (!class->learns || class->form_count == TEXT_MOST_FORMS ||
	    slice_length(payload) > MOST_LEARNED_BYTES ||
	    (text_after(class->name, "sys_") && !is_call))
		return NULL;

	struct pattern pattern = pairs_learn(payload, is_call, &trial);
	enum event_kind kind = kind_of(class->name, &pattern);
	if (!kind || (class->kind && kind != class->kind))
		return NULL;

	/* Even if a value cannot be read, the names show what the class is. */
	bool fits = pattern_match(&pattern, payload, &classes->matcher);
	if (!fits && class->kind)
		return NULL;
	class->latest_form = class->form_count;
	add_form(classes, class, pairs_learn(payload, is_call, &classes->arena));
	return fits ? class->forms[class->latest_form] : NULL;
}

const struct text_form *text_class_match(struct text_classes *classes, struct text_class *class,
					 struct slice payload)
{
	const struct text_form *latest = class->forms[class->latest_form];

	/* libtraceevent then lists the raw fields. */
	slice_accept(&payload, "[FAILED TO PARSE] ");
	if (LIKELY(latest && pattern_match(&latest->pattern, payload, &classes->matcher)))
		return latest;
	for (uint8_t i = 0; i < class->form_count; i++) {
		if (pattern_match(&class->forms[i]->pattern, payload, &classes->matcher)) {
			class->latest_form = i;
			return class->forms[i];
		}
	}
	return learn_form(classes, class, payload);
}

/* trace-cmd report -R can print a name as its bytes: "ARRAY[73, 68, 00, 00]". */
static COLD struct slice unpack_bytes(struct slice text, struct matcher *matcher)
{
	struct slice rest = { text.at + strlen("ARRAY["), text.end };
	size_t count = 0;
	uint64_t byte;

	do {
		if (count == sizeof(matcher->unpacked) || !scan_hex(&rest, &byte))
			return text;
		matcher->unpacked[count++] = (char)byte;
	} while (slice_accept(&rest, ", "));
	if (!slice_is(rest, "]"))
		return text;
	return (struct slice){ matcher->unpacked,
			       matcher->unpacked + strnlen(matcher->unpacked, count) };
}

static struct slice text_of(const struct pattern_field *field, const struct capture *capture,
			    struct matcher *matcher)
{
	struct slice text = capture->text;

	if (UNLIKELY(field->conversion == CONVERT_QUOTED) && slice_accept(&text, "\""))
		text.end -= slice_ends_with(text, "\"");
	else if (UNLIKELY(slice_length(text) > 16) && slice_starts_with(text, "ARRAY["))
		return unpack_bytes(text, matcher);
	return text;
}

static void store_slots(const struct text_form *form, struct matcher *matcher, struct draft *draft,
			struct chunk *chunk)
{
	for (size_t i = 0; i < form->binding.slot_count; i++) {
		const struct slot *slot = &form->binding.slots[i];
		const struct pattern_field *field = &form->pattern.fields[slot->field];
		const struct capture *capture = &matcher->captures[slot->field];
		uint64_t value = capture->number;

		if (slot->type == SLOT_TEXT) {
			struct slice text = text_of(field, capture, matcher);

			value = chunk_add_text(chunk, text.at, slice_length(text));
		} else if (conversion_gives_arguments(field->conversion)) {
			value = matcher->arguments[slot->element];
		}
		draft_store(draft, slot->offset, slot_is_wide(slot), value);
	}
}

/* What was printed as words stays words. */
static void list_field(const struct pattern_field *field, struct matcher *matcher,
		       const struct capture *capture, struct buffer *into)
{
	struct slice text = text_of(field, capture, matcher);

	switch (field->conversion) {
	case CONVERT_INTEGER:
		pairs_list_number(field->name, text, capture->number, into);
		break;
	case CONVERT_HEX:
	case CONVERT_ARGUMENT:
		value_add(into, field->name, VALUE_HEX, capture->number);
		break;
	case CONVERT_RESULT:
		value_add(into, field->name, VALUE_SIGNED, capture->number);
		break;
	case CONVERT_FRAME:
	case CONVERT_DEVICE:
		value_add(into, field->name, VALUE_UNSIGNED, capture->number);
		break;
	case CONVERT_ARGUMENTS:
	case CONVERT_ARGUMENT_BYTES:
		value_add(into, field->name, VALUE_LIST, 0);
		for (size_t i = 0; i < PATTERN_ARGUMENTS; i++)
			value_add(into, NULL, VALUE_UNSIGNED, matcher->arguments[i]);
		value_add(into, NULL, VALUE_END, 0);
		break;
	default:
		value_add_text(into, field->name, text.at, slice_length(text));
	}
}

static void list_fields(struct text_classes *classes, const struct text_form *form,
			const struct columns *columns)
{
	struct buffer *into = &classes->values;

	into->size = 0;
	value_add(into, NULL, VALUE_STRUCT, 0);
	if (columns->tid != NO_TID)
		value_add(into, "common_pid", VALUE_SIGNED, (uint64_t)columns->tid);
	value_add(into, NULL, VALUE_END, 0);

	value_add(into, NULL, VALUE_STRUCT, 0);
	if (!form)
		pairs_list(columns->payload, &classes->field_names, into);
	for (size_t i = 0; form && i < form->pattern.count; i++) {
		const struct pattern_field *field = &form->pattern.fields[i];
		const struct capture *capture = &classes->matcher.captures[i];

		if (field->conversion == CONVERT_REST)
			pairs_list(capture->text, &classes->field_names, into);
		else if (field->name)
			list_field(field, &classes->matcher, capture, into);
	}
	value_add(into, NULL, VALUE_END, 0);
}

struct event *text_class_add_event(struct text_classes *classes, const struct text_class *class,
				   const struct text_form *form, const struct columns *columns,
				   struct chunk *chunk)
{
	const struct binding *binding = form ? &form->binding : &class->plain;
	struct draft *draft = binding_begin(binding, chunk);
	struct event *event = &draft->event;

	event->time_ns = columns->time_ns;
	event->cpu = (uint16_t)columns->cpu;
	event->tid = columns->tid;
	event->pid = columns->pid;
	event->flags |= columns->flags;
	if (form)
		store_slots(form, &classes->matcher, draft, chunk);
	/* perf's ids are -1 after an exit, and can be those of processes or of a container. */
	if (event->kind == EV_SWITCH && event->tid != event->sched_switch.prev_tid) {
		event->tid = event->sched_switch.prev_tid;
		event->pid = NO_TID;
	}
	if (UNLIKELY(binding->wants_fields))
		list_fields(classes, form, columns);
	binding_commit(binding, draft, chunk, &classes->values);
	return event;
}
