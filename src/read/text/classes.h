/*
 * Binds the events of a text trace to the vocabulary. Text declares nothing, so a class is made
 * when its name is first met. It has a form for each way in which it is printed.
 */
#pragma once

#include "read/binding/vocabulary.h"
#include "read/text/columns.h"
#include "read/text/pattern.h"

#define TEXT_MOST_CLASSES 65536
#define TEXT_MOST_FORMS 16

struct text_form {
	struct pattern pattern;
	struct binding binding;
};

struct text_class {
	const char *name;
	struct binding plain; /* for a line that is only counted, or fits no form */
	enum event_kind kind;
	bool is_wanted; /* as that kind */
	bool keeps_stack, is_stack;
	bool learns;
	bool has_raw_bytes; /* which can hold line feeds */
	bool has_had_event;
	uint8_t tries_left; /* to find its kind; a damaged first line must not decide it */
	uint8_t form_count, latest_form;
	struct text_form *forms[TEXT_MOST_FORMS];
};

struct text_classes {
	const struct read_request *request;
	struct read_request plain_request;
	struct matcher matcher;
	struct arena arena;
	struct intern_pool names, field_names;
	VEC(struct text_class *) by_name;
	struct buffer scratch, values;
};

void text_classes_init(struct text_classes *classes, const struct trace_info *info,
		       const struct read_request *request, struct text_symbols *symbols);
void text_classes_deinit(struct text_classes *classes);

/* NULL past the limit on classes. */
struct text_class *text_class_of(struct text_classes *classes, const struct columns *columns);

/* Leaves the fields in classes->matcher. NULL if no form fits. */
const struct text_form *text_class_match(struct text_classes *classes, struct text_class *class,
					 struct slice payload);

/* Adds the event of a line, with the form that has just matched it or with none. */
struct event *text_class_add_event(struct text_classes *classes, const struct text_class *class,
				   const struct text_form *form, const struct columns *columns,
				   struct chunk *chunk);
