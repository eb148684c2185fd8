/* The table behind read/binding.h: which names mean what, over all tracers and kernels. */
#pragma once

#include "read/binding.h"

struct field_rule {
	const char *names; /* space-separated; the first that the class has wins */
	uint16_t offset;
	uint8_t type;
	uint8_t element; /* plus one, to take an element of an array */
	bool required;
};

struct class_rule {
	/* Space-separated. A name may have one *, and what it matches is the class's stem. */
	const char *names;
	struct event blank;
	const struct field_rule *fields; /* ends with a NULL name */
	binding_finisher *finish;
	/* Adjusts a new binding to the class's stem. */
	void (*prepare)(struct binding *binding, const char *stem);
};

#define FIELD(names_, member, type_, ...)                                                     \
	{                                                                                     \
		.names = (names_), .offset = offsetof(struct draft, member), .type = (type_), \
		__VA_ARGS__                                                                   \
	}
#define NEEDED(names, member, type) FIELD(names, member, type, .required = true)
#define FIELDS(...) .fields = ((const struct field_rule[]){ __VA_ARGS__, { 0 } })

/* All end with a NULL name. The first rule whose name and required fields match wins. */
extern const struct class_rule kernel_class_rules[];
extern const struct class_rule syscall_class_rules[];
extern const struct class_rule detail_class_rules[];
extern const struct class_rule memory_class_rules[];
