/*
 * Block I/O, from the task that submits a bio, down through volumes and partitions, to the request
 * that a disk completes.
 *
 * A request takes up the bios that lie in its range of sectors when it is issued. Merges and
 * splits therefore need not be recorded to be followed. On its way a bio keeps who dirtied its
 * pages and what io.max did to it.
 */
#pragma once

#include "model/devices/block_notices.h"

#define BLOCK_ENDINGS KINDS(EV_REQUEST_COMPLETE, EV_BIO_COMPLETE)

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

/* Shows what threads have submitted that is in a device, or that io.max holds back. */
void block_show_awaited(struct block *block, listener *show, void *context);

struct entered_write block_last_entered_write(const struct block *block, cgroup_id cgroup);

/* Files are another strand's, so shares have no paths unless a part that has both calls this. */
void block_name_files(struct block *block, file_namer *namer, void *context);
/* For a worker of io_uring, the task that it serves; otherwise the task itself. */
task_id block_task_behind(const struct model *model, task_id task);
/* Whether write-back can be followed to its dirtier. */
bool block_knows_dirtiers(struct kind_set recorded);

const char *block_operation_name(enum block_operation operation);
