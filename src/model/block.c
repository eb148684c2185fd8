#include "model/block.h"

#include "model/interrupts.h"
#include "model/transfers.h"

#define MOST_UNFOLLOWED_BIOS 4096

static const struct anomaly no_issue = {
	"requests_without_issue", "block requests counted but not timed, for lack of an issue"
};
static const struct anomaly across_gap = {
	"requests_across_gaps", "block requests counted but not timed, for lost events"
};

struct block {
	struct model *model;
	const struct interrupts *interrupts;
	struct transfers transfers;
	struct devices devices;
	VEC(struct transfer_ref) last_remaps; /* by task */
	VEC(struct block_share) shares;
	bool records_bios;
};

static struct transfer *at(const struct block *block, transfer_id id)
{
	return transfers_at(&block->transfers, id);
}

const char *block_device_name(struct block *block, uint32_t device)
{
	return devices_name(&block->devices, device);
}

enum device_layer block_device_layer(struct block *block, uint32_t device)
{
	return devices_layer(&block->devices, device);
}

const char *block_device_below(struct block *block, uint32_t device)
{
	return devices_below(&block->devices, device);
}

const char *block_operation_name(enum block_operation operation)
{
	static const char *const names[] = { "read", "write", "discard", "flush", "other" };

	return names[operation];
}

/* A request without data has no sector to speak of: a flush goes in at 0 and ends at 2^64 - 1. */
static struct place place_of(const struct block_fields *fields, bool is_request)
{
	return (struct place){ fields->sectors ? fields->sector : UINT64_MAX, fields->device,
			       fields->operation, is_request };
}

/* LTTng names the task in the event, which helps where switches are missing. */
static task_id submitter_of(const struct block *block, const struct event *event)
{
	task_id actor = interrupts_actor(block->interrupts, event);

	if (event->block.tid <= 0 || actor != block->model->current ||
	    model_task(block->model, actor)->tid == event->block.tid)
		return actor;
	return tasks_find(&block->model->tasks, event->block.tid) ?: actor;
}

/*
 * Before Linux 4.8 a flush is an empty write, and has no completion of its own. That of the write
 * that it was made for can stand in.
 */
static bool is_old_flush(const struct block_fields *request)
{
	return !request->sectors && request->operation == BLOCK_WRITE;
}

static struct transfer new_transfer(const struct block *block, const struct event *event,
				    struct place place)
{
	return (struct transfer){ .place = place,
				  .sectors = event->block.sectors,
				  .submitter = submitter_of(block, event),
				  .cpu = event->cpu,
				  .begin_ns = block->model->now_ns };
}

static void tell_step(struct block *block, enum block_step step, const struct transfer *transfer)
{
	model_notify(block->model, NOTICE_BLOCK_STEP,
		     &(struct block_step_notice){ step, transfer->place.device, transfer->submitter,
						  transfer->cpu });
}

/* One flush serves all who wait for it, and is charged to the first of them. */
static void ask_for_flush(struct block *block, const struct event *event,
			  const struct transfer *bio)
{
	struct device *device = devices_at(&block->devices, event->block.device);

	if (!event->block.flushes || device->flusher_waits)
		return;
	device->flusher = (struct block_share){ bio->submitter, bio->cpu };
	device->flusher_waits = true;
}

static void on_queue(void *state, const void *notice)
{
	struct block *block = state;
	const struct event *event = notice;
	struct transfer bio = new_transfer(block, event, place_of(&event->block, false));
	struct device *device = devices_at(&block->devices, event->block.device);

	block->records_bios = device->takes_bios = true;
	transfers_sweep(&block->transfers);

	transfer_id id = transfers_first(&block->transfers, bio.place);
	while (id && !(at(block, id)->awaits_queue && at(block, id)->sectors == bio.sectors))
		id = at(block, id)->next;
	if (id) {
		at(block, id)->awaits_queue = false;
		bio = *at(block, id);
	} else if (bio.sectors && (device->is_followed || device->takes_requests ||
				   device->unfollowed_bios++ < MOST_UNFOLLOWED_BIOS)) {
		transfers_add(&block->transfers, bio);
	}
	ask_for_flush(block, event, &bio);
	if (!bio.is_remainder)
		tell_step(block, STEP_SUBMIT, &bio);
}

/*
 * Since Linux 5.11 a remap to a partition names the whole disk. That shows only when the
 * partition's own remap follows, from the same sector.
 */
static void correct_last_remap(struct block *block, task_id task, const struct block_fields *remap,
			       struct place from)
{
	struct transfers *transfers = &block->transfers;
	transfer_id id = transfers_follow(transfers, *VEC_REACH(&block->last_remaps, task));
	const struct transfer *last = id ? at(block, id) : NULL;

	if (!last || !last->is_waiting || !last->awaits_queue || last->is_passed_on ||
	    last->place.device != remap->device || last->place.sector != from.sector ||
	    last->place.operation != from.operation || last->sectors != remap->sectors)
		return;

	transfer_id parent = transfers_follow(transfers, last->parent);
	if (!parent || at(block, parent)->place.device != from.device)
		transfers_move(transfers, id, from);
}

/* The oldest that is yet to be passed on, or else one that a mirror passes to a further device. */
static transfer_id find_source(struct block *block, struct place from, uint32_t target)
{
	transfer_id mirrored = 0;

	for (transfer_id id = transfers_first(&block->transfers, from); id;
	     id = at(block, id)->next) {
		if (!at(block, id)->is_passed_on)
			return id;
		if (at(block, id)->last_target != target)
			mirrored = id;
	}
	return mirrored;
}

static void on_bio_remap(void *state, const void *notice)
{
	struct block *block = state;
	struct transfers *transfers = &block->transfers;
	const struct event *event = notice;
	const struct block_fields *remap = &event->block;
	struct transfer bio = new_transfer(block, event, place_of(remap, false));
	struct place from = { remap->other_sector, remap->old_device, remap->operation };
	task_id actor = bio.submitter;

	transfers_sweep(transfers);
	if (!block->records_bios)
		ask_for_flush(block, event, &bio);
	if (!remap->sectors || remap->device == remap->old_device)
		return;
	correct_last_remap(block, actor, remap, from);

	transfer_id parent = find_source(block, from, remap->device);
	struct device *upper = devices_at(&block->devices, remap->old_device);
	upper->is_followed = true;
	/* What a volume sends down unasked, such as parity, is none of its own I/O. */
	if (!parent && !upper->takes_bios)
		parent = transfers_add(transfers, new_transfer(block, event, from));
	if (parent) {
		if (!at(block, parent)->is_passed_on)
			transfers_cut(transfers, parent, remap->sectors);

		struct transfer *source = at(block, parent);
		source->is_passed_on = true;
		source->awaits_queue = false;
		source->last_target = remap->device;
		source->children++;
		bio.submitter = source->submitter;
		bio.cpu = source->cpu;
		bio.parent = transfers_ref(transfers, parent);
	}
	bio.awaits_queue = true;
	block->last_remaps.items[actor] = transfers_ref(transfers, transfers_add(transfers, bio));
}

/* The transfer that an event is about, or a stand-in made from the event. */
static struct transfer subject_of(struct block *block, const struct event *event, transfer_id id)
{
	return id ? *at(block, id) : new_transfer(block, event, place_of(&event->block, false));
}

static void on_split(void *state, const void *notice)
{
	struct block *block = state;
	const struct event *event = notice;
	const struct block_fields *split = &event->block;
	struct place place = { split->sector, split->device, split->operation };
	transfer_id id = transfers_first(&block->transfers, place);
	struct transfer bio = subject_of(block, event, id);

	if (id && !bio.is_passed_on)
		transfers_cut(&block->transfers, id, split->other_sector - split->sector);
	tell_step(block, STEP_SPLIT, &bio);
}

static void on_merge(void *state, const void *notice)
{
	struct block *block = state;
	const struct event *event = notice;
	struct transfer bio = subject_of(
		block, event, transfers_first(&block->transfers, place_of(&event->block, false)));

	tell_step(block, STEP_MERGE, &bio);
}

/* Without the events of bios, this is the nearest that a trace comes to the submitter. */
static void on_insert(void *state, const void *notice)
{
	struct block *block = state;
	const struct event *event = notice;
	struct place place = place_of(&event->block, false);

	transfers_sweep(&block->transfers);
	if (!block->records_bios && event->block.sectors &&
	    !transfers_first(&block->transfers, place) &&
	    !transfers_first(&block->transfers, place_of(&event->block, true)))
		transfers_add(&block->transfers, new_transfer(block, event, place));
}

/* Takes the bios in a request's range from their places, and chains them in order. */
static transfer_id gather_bios(struct block *block, const struct block_fields *request)
{
	struct transfers *transfers = &block->transfers;
	struct place place = place_of(request, false);
	transfer_id first = 0, last = 0, id;

	for (uint32_t left = request->sectors; left && (id = transfers_first(transfers, place));) {
		transfers_take(transfers, id);
		transfers_cut(transfers, id, left);
		left -= at(block, id)->sectors;
		place.sector += at(block, id)->sectors;
		*(last ? &at(block, last)->next : &first) = id;
		last = id;
	}
	return first;
}

static struct transfer new_request(struct block *block, const struct event *event)
{
	struct transfer request = new_transfer(block, event, place_of(&event->block, true));
	struct device *device = devices_at(&block->devices, event->block.device);

	device->takes_requests = true;
	request.flushes = event->block.flushes || is_old_flush(&event->block);
	request.bios = gather_bios(block, &event->block);
	if (request.bios) {
		request.submitter = at(block, request.bios)->submitter;
		request.cpu = at(block, request.bios)->cpu;
	} else if (!request.sectors && request.flushes && device->flusher.task) {
		request.submitter = device->flusher.task;
		request.cpu = (uint16_t)device->flusher.cpu;
		device->flusher_waits = false;
	} else if (event->kind != EV_REQUEST_ISSUE ||
		   (block->records_bios && (request.sectors || request.flushes))) {
		request.submitter = TASK_UNKNOWN;
	}
	return request;
}

static void enter_device(struct block *block, struct transfer *request)
{
	struct device *device = devices_at(&block->devices, request->place.device);

	if (model_gap_since(block->model, device->epoch_since_ns)) {
		device->depth = 0;
		device->depth_epoch++;
		device->epoch_since_ns = block->model->now_ns;
	}
	if (request->sectors)
		device->data_issued_ns = block->model->now_ns;
	request->depth = ++device->depth;
	request->depth_epoch = device->depth_epoch;
	request->begin_ns = block->model->now_ns;
	request->is_requeued = false;
}

static void leave_device(struct block *block, struct transfer *request)
{
	struct device *device = devices_at(&block->devices, request->place.device);

	if (!request->is_requeued && request->depth_epoch == device->depth_epoch)
		device->depth--;
	request->is_requeued = true;
}

/* The oldest at the event's place that is in the device, or the oldest that was sent back. */
static transfer_id find_request(struct block *block, const struct event *event, bool is_requeued)
{
	transfer_id first = 0;

	for (transfer_id id = transfers_first(&block->transfers, place_of(&event->block, true)); id;
	     id = at(block, id)->next) {
		const struct transfer *request = at(block, id);

		if (request->is_requeued != is_requeued)
			continue;
		if (request->sectors - request->done_sectors == event->block.sectors)
			return id;
		first = first ?: id;
	}
	return first;
}

/* With no new bio behind it, an issue repeats the last, even if the requeue was not recorded. */
static transfer_id find_repeated(struct block *block, const struct event *event)
{
	if (!block->records_bios || !event->block.sectors ||
	    transfers_first(&block->transfers, place_of(&event->block, false)))
		return 0;

	transfer_id id = find_request(block, event, false);
	if (!id || !at(block, id)->bios || model_gap_since(block->model, at(block, id)->begin_ns))
		return 0;
	leave_device(block, at(block, id));
	return id;
}

static void on_requeue(void *state, const void *notice)
{
	struct block *block = state;
	transfer_id id = find_request(block, notice, false);
	struct transfer request = subject_of(block, notice, id);

	if (id)
		leave_device(block, at(block, id));
	tell_step(block, STEP_REQUEUE, &request);
}

/* Multipath passes whole requests on, and both layers then complete them. */
static void on_request_remap(void *state, const void *notice)
{
	struct block *block = state;
	const struct event *event = notice;
	const struct block_fields *remap = &event->block;
	struct transfer clone = new_transfer(block, event, place_of(remap, false));
	struct place from = { remap->sectors ? remap->other_sector : UINT64_MAX, remap->old_device,
			      remap->operation, true };
	transfer_id id = find_source(block, from, remap->device);

	if (id) {
		at(block, id)->is_passed_on = true;
		clone.submitter = at(block, id)->submitter;
		clone.cpu = at(block, id)->cpu;
	}
	devices_note_below(&block->devices, remap->old_device, remap->device);
	ask_for_flush(block, event, &clone);
	if (clone.sectors)
		transfers_add(&block->transfers, clone);
}

static void tell_of_bio(struct block *block, const struct event *event, const struct transfer *bio)
{
	struct block_share share = { bio->submitter, bio->cpu, bio->sectors };

	model_notify(block->model, NOTICE_BLOCK,
		     &(struct block_notice){
			     .event = event,
			     .device = bio->place.device,
			     .operation = bio->place.operation,
			     .sector = bio->place.sector,
			     .sectors = bio->sectors,
			     .error = bio->error,
			     .is_lowest = !bio->is_passed_on,
			     .is_remainder = bio->is_remainder,
			     .shares = &share,
			     .share_count = 1,
			     .is_timed = !model_gap_since(block->model, bio->begin_ns),
			     .issued_ns = bio->begin_ns,
		     });
}

/* A bio has ended, and with it each one above that was waiting for no other. */
static void end_upwards(struct block *block, const struct event *event, struct transfer bio)
{
	for (transfer_id id; (id = transfers_follow(&block->transfers, bio.parent));) {
		struct transfer *parent = at(block, id);

		devices_note_below(&block->devices, parent->place.device, bio.place.device);
		parent->error = parent->error ?: bio.error;
		if (--parent->children || !parent->is_waiting)
			return;
		bio = *parent;
		transfers_drop(&block->transfers, id);
		tell_of_bio(block, event, &bio);
	}
}

static void on_bio_complete(void *state, const void *notice)
{
	struct block *block = state;
	const struct event *event = notice;
	struct place place = place_of(&event->block, false);
	transfer_id id;

	devices_at(&block->devices, place.device)->is_followed = true;
	for (uint32_t left = event->block.sectors;
	     left && (id = transfers_first(&block->transfers, place));) {
		/* One that was passed on has ended with its last part, so this is a later one. */
		if (at(block, id)->is_passed_on &&
		    !model_gap_since(block->model, at(block, id)->begin_ns))
			return;

		struct transfer bio = *at(block, id);
		bio.error = event->block.error;
		/* Its remap may be among the lost events, and the disk then tells of it too. */
		bio.is_passed_on |= model_gap_since(block->model, bio.begin_ns) &&
				    devices_at(&block->devices, place.device)->has_below;
		left -= MIN(left, bio.sectors);
		place.sector += bio.sectors;
		transfers_drop(&block->transfers, id);
		tell_of_bio(block, event, &bio);
		end_upwards(block, event, bio);
	}
}

static enum block_operation operation_of(const struct transfer *request)
{
	if (request->sectors)
		return request->place.operation;
	return request->flushes ? BLOCK_FLUSH : BLOCK_OTHER;
}

static void tell_of_request(struct block *block, const struct event *event,
			    const struct transfer *request, bool is_timed)
{
	struct block_notice told = {
		.event = event,
		.device = request->place.device,
		.operation = operation_of(request),
		.sector = request->place.sector - request->done_sectors,
		.sectors = request->sectors,
		.error = request->error,
		.is_lowest = !request->is_passed_on,
		.is_timed = is_timed,
		.queued_ns = request->begin_ns,
		.issued_ns = request->begin_ns,
		.depth = is_timed ? request->depth : 0,
	};

	/* The first share starts as the whole, and keeps what no other bio accounts for. */
	block->shares.count = 0;
	VEC_PUSH(&block->shares,
		 (struct block_share){ request->submitter, request->cpu, request->sectors });
	for (transfer_id id = request->bios; id; id = at(block, id)->next) {
		const struct transfer *bio = at(block, id);

		told.queued_ns = MIN(told.queued_ns, bio->begin_ns);
		if (bio->submitter == request->submitter && bio->cpu == request->cpu)
			continue;
		block->shares.items[0].sectors -= bio->sectors;
		VEC_PUSH(&block->shares,
			 (struct block_share){ bio->submitter, bio->cpu, bio->sectors });
	}
	told.has_queue_time =
		is_timed && request->bios && !model_gap_since(block->model, told.queued_ns);
	told.shares = block->shares.items;
	told.share_count = block->shares.count;
	model_notify(block->model, NOTICE_BLOCK, &told);
}

static void end_request(struct block *block, const struct event *event, transfer_id id,
			bool is_timed)
{
	struct transfer request = *at(block, id);

	tell_of_request(block, event, &request, is_timed);
	for (transfer_id bio = request.bios; bio; bio = at(block, bio)->next) {
		at(block, bio)->error = request.error;
		end_upwards(block, event, *at(block, bio));
	}
	transfers_drop(&block->transfers, id);
}

static void on_issue(void *state, const void *notice)
{
	struct block *block = state;
	const struct event *event = notice;

	transfers_sweep(&block->transfers);

	transfer_id id = find_request(block, event, true) ?: find_repeated(block, event);
	transfer_id last_flush =
		!id && is_old_flush(&event->block) ? find_request(block, event, false) : 0;
	if (last_flush) {
		leave_device(block, at(block, last_flush));
		end_request(block, event, last_flush, false);
	}
	if (!id)
		id = transfers_add(&block->transfers, new_request(block, event));
	enter_device(block, at(block, id));
}

static void on_complete(void *state, const void *notice)
{
	struct block *block = state;
	const struct event *event = notice;
	const struct block_fields *done = &event->block;
	transfer_id id = find_request(block, event, false) ?: find_request(block, event, true);

	if (!id) {
		/* A write that had a flush with it completes a second time, empty. */
		if (!done->sectors)
			return;
		model_count(block->model, &no_issue);
		id = transfers_add(&block->transfers, new_request(block, event));
		at(block, id)->error = done->error;
		end_request(block, event, id, false);
		return;
	}

	struct transfer *request = at(block, id);
	request->error = request->error ?: done->error;
	if (done->sectors < request->sectors - request->done_sectors) {
		struct place rest = request->place;

		rest.sector += done->sectors;
		request->done_sectors += done->sectors;
		transfers_move(&block->transfers, id, rest);
		return;
	}

	bool is_timed = !model_gap_since(block->model, request->begin_ns);
	if (!is_timed)
		model_count(block->model, &across_gap);
	if (is_old_flush(done) &&
	    devices_at(&block->devices, done->device)->data_issued_ns > request->begin_ns)
		is_timed = false;
	leave_device(block, request);
	end_request(block, event, id, is_timed);
}

static void on_known_disk(void *state, const void *notice)
{
	struct block *block = state;
	const struct block_fields *known = &((const struct event *)notice)->block;
	const char *name = model_at(block->model, known->name);

	if (name && *name)
		devices_at(&block->devices, known->device)->name =
			model_keep_text(block->model, name);
}

static void init(void *state)
{
	static listener *const handlers[EV_KIND_COUNT] = {
		[EV_KNOWN_DISK] = on_known_disk,     [EV_BIO_QUEUE] = on_queue,
		[EV_BIO_REMAP] = on_bio_remap,	     [EV_BIO_SPLIT] = on_split,
		[EV_BIO_BACKMERGE] = on_merge,	     [EV_BIO_FRONTMERGE] = on_merge,
		[EV_BIO_COMPLETE] = on_bio_complete, [EV_REQUEST_INSERT] = on_insert,
		[EV_REQUEST_MERGE] = on_merge,	     [EV_REQUEST_REMAP] = on_request_remap,
		[EV_REQUEST_ISSUE] = on_issue,	     [EV_REQUEST_REQUEUE] = on_requeue,
		[EV_REQUEST_COMPLETE] = on_complete,
	};
	struct block *block = state;
	struct model *model = block->model;

	block->transfers.model = block->devices.model = model;
	block->interrupts = model_use(model, &interrupts_part);
	block->records_bios = model->info->declared & EVENT_BIT(EV_BIO_QUEUE);
	for (int kind = 0; kind < EV_KIND_COUNT; kind++)
		if (handlers[kind])
			model_handle(model, kind, handlers[kind], state);
}

static void deinit(void *state)
{
	struct block *block = state;

	transfers_deinit(&block->transfers);
	KEYED_FREE(&block->devices.all);
	VEC_FREE(&block->last_remaps);
	VEC_FREE(&block->shares);
}

const struct model_part block_part = {
	.kinds = EVENT_BIT(EV_KNOWN_DISK) | EVENT_RANGE(EV_BIO_QUEUE, EV_REQUEST_COMPLETE),
	.uses = PARTS(&interrupts_part),
	.state_size = sizeof(struct block),
	.init = init,
	.deinit = deinit,
};
