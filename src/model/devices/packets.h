/* The packets that pass each network interface. One that the driver refused is not sent. */
#pragma once

#include "model/core/model.h"

struct packet_notice {
	const char *interface; /* from model_keep_text() */
	task_id task;	       /* in whose context it passed, which need not be its owner */
	uint32_t cpu;
	uint32_t size_bytes;
	bool is_sent, is_refused;
	bool is_contended; /* refused because another CPU held the driver's lock */
};

extern const struct model_part packets_part;
