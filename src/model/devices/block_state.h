/* What the files behind model/devices/block.h share. Requests build on bios, never the reverse. */
#pragma once

#include "model/devices/block_notices.h"
#include "model/devices/dirty_pages.h"
#include "model/devices/transfers.h"
#include "model/sched/interrupts.h"
#include "model/sched/works.h"

/* Of a task's transfers that have ended with nothing below, the one that began last. */
struct ended {
	struct key key; /* the task, which for all helpers is TASK_UNKNOWN; the operation */
	uint64_t began_ns;
	uint32_t device;
};

/* What only the rest of the trace tells. A scout reads it once, and only if a question arises. */
struct block_future {
	bool is_known;
	struct map unended;	/* the transfers under which their place never drains again */
	uint64_t helped_writes; /* `helped_sectors` at the end */
};

/* What a task's events have told of the bios that it is about to submit. */
struct loader {
	struct key key;		      /* the task */
	struct writeback_fields next; /* of one bio; it has no sectors once that has come */
	uint64_t inode, since_ns;     /* that it is writing back; 0 if none */
	bool has_no_end;	      /* so that lasts while the inode has dirty pages */

	/* Its last bio ended in this folio, and so the next may hold the rest. */
	struct {
		struct key inode;
		uint64_t page;
		task_id dirtier;
		const char *path;
	} last;
};

struct block {
	struct model *model;
	const struct interrupts *interrupts;
	const struct works *works;
	struct transfers transfers;
	struct devices devices;
	VEC(struct transfer_ref) last_remaps; /* by task */
	VEC(struct block_share) shares;
	VEC(struct entered_write) entered_writes; /* by cgroup */
	KEYED(struct ended) last_ended;
	struct dirty_pages dirty_pages;
	KEYED(struct loader) loaders;
	file_namer *namer;
	void *namer_context;
	struct map helps_by_comm;
	bool records_bios, is_scout;
	struct block_future future;
	/* What helpers moved at the lowest layer, and how much of it devices on files account for.
	 */
	uint64_t helped_sectors[BLOCK_OPERATION_COUNT], claimed_sectors[BLOCK_OPERATION_COUNT];
};

static inline struct transfer *at(const struct block *block, transfer_id id)
{
	return transfers_at(&block->transfers, id);
}

/* A request without data has no sector to speak of: a flush goes in at 0 and ends at 2^64 - 1. */
static inline struct place place_of(const struct block_fields *fields, bool is_request)
{
	return (struct place){ fields->sectors ? fields->sector : UINT64_MAX, fields->device,
			       fields->operation, is_request };
}

/* clang-format off */
#define DELAY_FIELDS(hold, turn) \
	.was_held = (hold).released_ns, .held_ns = (hold).held_ns, \
	.released_ns = (hold).released_ns, .held_by = (hold).by, \
	.ahead = (turn).ahead, .served_from_ns = (turn).served_from_ns
/* clang-format on */

listener block_on_queue, block_on_bio_remap, block_on_split, block_on_merge, block_on_bio_complete;
listener block_on_insert, block_on_request_remap, block_on_issue, block_on_known_request,
	block_on_requeue, block_on_complete;
listener block_on_held, block_on_dirtied, block_on_dropped, block_on_bio_pages,
	block_on_writeback_edge;

/* Finds the file and the dirtiers of a bio that the event shows first, and that is to be added. */
void block_load(struct block *block, const struct event *event, struct transfer *bio);
/* Appends to block->shares. */
void block_add_shares(struct block *block, const struct transfer *bio);

/* For a bio, if any, that an event shows to have gone on. */
void block_release(struct block *block, transfer_id id);
/* Whether the current task is submitting bios that were held, and no probe has shown them. */
bool block_is_releasing(const struct block *block);
void hold_keep_longest(struct block_hold *longest, const struct block_hold *other);
/* The one like `bio` that a remap, a split or a hold has made, and that is yet to be queued. */
transfer_id block_find_unqueued(struct block *block, const struct transfer *bio, bool is_held);

/* A request no longer adds to its device's depth. */
void block_leave_device(struct block *block, struct transfer *request);
struct transfer block_new_transfer(struct block *block, const struct event *event,
				   struct place place);
/* The transfer that an event is about, or a stand-in made from the event. */
struct transfer block_subject_of(struct block *block, const struct event *event, transfer_id id);
/* `oldest`, or the later one like it at its place that the event in hand is about. */
transfer_id block_skip_stale(struct block *block, transfer_id oldest);
/* No event has ended it, and none will. */
void block_note_unended(struct block *block, const struct transfer *transfer);
/* The append that was sent to a zone's start, for one that has come to rest at `place`. */
transfer_id block_find_append(struct block *block, struct place place, uint32_t sectors);
/* Sends the notice of a transfer's end, and learns from it. */
void block_tell_end(struct block *block, const struct transfer *transfer,
		    struct block_notice *told);
/* The oldest that is yet to be passed on, or else one that a mirror passes to a further device. */
transfer_id block_find_source(struct block *block, struct place from, uint32_t target);
/* One flush serves all who wait for it, and is charged to the first of them. */
void block_ask_for_flush(struct block *block, const struct event *event,
			 const struct transfer *bio);
void block_tell_step(struct block *block, enum block_step step, const struct transfer *transfer);
/* A bio has ended, and with it each one above that was waiting for no other. */
void block_end_upwards(struct block *block, const struct event *event, struct transfer bio);
/* A helper is a thread of the kernel that passes on the I/O of others. */
bool block_is_helper(struct block *block, task_id task);
