/*
 * The decoders of one pass, shared by its producers. A file can describe thousands of event types
 * and use ten, so each is made when its first record is met.
 */
#pragma once

#include <pthread.h>

#include "read/dat/file.h"
#include "read/tracepoint/decoder.h"

struct dat_class {
	const struct tracepoint_decoder *decoder;
	const struct tracepoint_decoder *repeat_decoder; /* gives EV_OTHER; only for instances */
	bool is_described;
	bool keeps_stack;
	bool is_stack; /* the kernel's stack at the previous event */
	uint32_t frames_offset_bytes;
};

struct dat_classes {
	const struct dat_file *file;
	const struct trace_info *info;
	const struct read_request *request;
	struct read_request request_for_repeats;
	pthread_mutex_t lock;
	struct arena arena;
	const struct dat_class *undescribed; /* stands for every type without a format */
	const struct dat_class *by_type[UINT16_MAX + 1];
};

struct dat_classes *dat_classes_new(const struct dat_file *file, const struct trace_info *info,
				    const struct read_request *request);
void dat_classes_free(void *classes);

const struct dat_class *dat_classes_add(struct dat_classes *classes, uint16_t type);

ALWAYS_INLINE const struct dat_class *dat_class_of(struct dat_classes *classes, uint16_t type)
{
	const struct dat_class *class = __atomic_load_n(&classes->by_type[type], __ATOMIC_ACQUIRE);

	return LIKELY(class) ? class : dat_classes_add(classes, type);
}
