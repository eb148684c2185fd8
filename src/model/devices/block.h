/*
 * Block I/O, from the task that submits a bio, down through volumes and partitions, to the request
 * that a disk completes.
 *
 * A request takes up the bios that lie in its range of sectors when it is issued. Merges and
 * splits therefore need not be recorded to be followed.
 */
#pragma once

#include "model/devices/devices.h"

#define SECTOR_BYTES 512
#define BLOCK_ENDINGS KINDS(EV_REQUEST_COMPLETE, EV_BIO_COMPLETE)

/* Sent for each layer as it completes, the lowest first. */
struct block_notice {
	const struct event *event; /* that completed it */
	uint32_t device;
	enum block_operation operation;
	uint64_t sector;
	uint32_t sectors;
	int32_t error;
	bool is_lowest;	   /* no device below tells of the same data, so it counts in totals */
	bool is_remainder; /* the rest of a bio that was cut up, and not one more */

	/* At least one. The first is the submitter, to whom others' bios may have been added. */
	const struct block_share *shares;
	size_t share_count;

	bool is_timed, has_queue_time;
	uint64_t queued_ns, issued_ns;
	uint32_t depth; /* requests in the device once this one was issued; 0 if unknown */
};

enum block_step {
	STEP_SUBMIT,
	STEP_MERGE,
	STEP_SPLIT,
	STEP_REQUEUE,
	BLOCK_STEP_COUNT
};

struct block_step_notice {
	enum block_step step;
	uint32_t device;
	task_id task;
	uint32_t cpu;
};

struct block;

extern const struct model_part block_part;

/* See model/devices/devices.h. */
const char *block_device_name(struct block *block, uint32_t device);
enum device_layer block_device_layer(struct block *block, uint32_t device);
const char *block_device_below(struct block *block, uint32_t device);

/* Without the completions of requests, that takes all I/O to have gone to volumes. */
bool block_totals_are_known(const struct block *block, struct kind_set recorded);

/* Shows each request that is in a device, as a notice without an event. */
void block_show_open(struct block *block, listener *show, void *context);

const char *block_operation_name(enum block_operation operation);
