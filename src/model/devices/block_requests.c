/* Requests: made of bios, issued to a device, perhaps sent back, and completed. */
#include "model/devices/block.h"
#include "model/devices/block_state.h"

/* The kernel's usual timeout for a request. */
#define LONGEST_REQUEST_NS (30 * NS_PER_SECOND)

static const struct anomaly no_issue = {
	"requests_without_issue", "block requests counted but not timed, for lack of an issue"
};

static const struct anomaly across_gap = {
	"requests_across_gaps", "block requests counted but not timed, for lost events"
};

/*
 * Before Linux 4.8 a flush is an empty write, and has no completion of its own. That of the write
 * that it was made for can stand in.
 */
static bool is_old_flush(const struct block_fields *request)
{
	return !request->sectors && request->operation == BLOCK_WRITE;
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

/* Without the events of bios, this is the nearest that a trace comes to the submitter. */
void block_on_insert(void *state, const void *notice)
{
	struct block *block = state;
	const struct event *event = notice;
	struct place place = place_of(&event->block, false);

	transfers_sweep(&block->transfers);
	if (!block->records_bios && event->block.sectors &&
	    !transfers_first(&block->transfers, place) && !find_request(block, event, true))
		transfers_add(&block->transfers, block_new_transfer(block, event, place));
}

/* Takes the bios in a request's range from their places, and chains them in order. */
static transfer_id gather_bios(struct block *block, const struct block_fields *request)
{
	struct transfers *transfers = &block->transfers;
	struct place place = place_of(request, false);
	transfer_id first = 0, last = 0;
	transfer_id id = transfers_first(transfers, place)
				 ?: block_find_append(block, place, request->sectors);

	for (uint32_t left = request->sectors; left && id; id = transfers_first(transfers, place)) {
		id = block_skip_stale(block, id);
		transfers_take(transfers, id);
		block_release(block, id);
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
	struct transfer request = block_new_transfer(block, event, place_of(&event->block, true));
	struct device *device = devices_at(&block->devices, event->block.device);

	device->takes_requests = true;
	request.flushes = event->block.flushes || is_old_flush(&event->block);
	request.bios = gather_bios(block, &event->block);
	if (request.bios) {
		request.submitter = at(block, request.bios)->submitter;
		request.cpu = at(block, request.bios)->cpu;
		for (transfer_id id = request.bios; id; id = at(block, id)->next)
			hold_keep_longest(&request.hold, &at(block, id)->hold);
	} else if (!request.sectors && request.flushes && device->flusher.task) {
		request.submitter = device->flusher.task;
		request.cpu = (uint16_t)device->flusher.cpu;
		request.hold = device->flush_hold;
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
	request->stands_for_ns = 0;
	request->is_requeued = request->is_guessed = false;
}

void block_leave_device(struct block *block, struct transfer *request)
{
	struct device *device = devices_at(&block->devices, request->place.device);

	if (request->depth && !request->is_requeued && request->depth_epoch == device->depth_epoch)
		device->depth--;
	request->is_requeued = true;
}

/* A CPU has one queue of a device, and a queue has one flush under way. */
static transfer_id find_repeated_flush(struct block *block, const struct event *event)
{
	transfer_id id = transfers_first(&block->transfers, place_of(&event->block, true));

	while (id && at(block, id)->issue_cpu != event->cpu)
		id = at(block, id)->next;
	if (!id || event->cpu == NO_CPU || model_gap_since(block->model, at(block, id)->begin_ns))
		return 0;
	block_leave_device(block, at(block, id));
	return id;
}

/* With no new bio behind it, an issue repeats the last, even if the requeue was not recorded. */
static transfer_id find_repeated(struct block *block, const struct event *event)
{
	/* A scout only counts, and so is left with the issue that was repeated. */
	if (block->is_scout)
		return 0;
	if (event->block.operation == BLOCK_FLUSH)
		return find_repeated_flush(block, event);
	if (!block->records_bios || !event->block.sectors ||
	    transfers_first(&block->transfers, place_of(&event->block, false)))
		return 0;

	transfer_id id = find_request(block, event, false);
	if (!id || !at(block, id)->bios || at(block, id)->is_overtaken ||
	    model_gap_since(block->model, at(block, id)->begin_ns))
		return 0;
	block_leave_device(block, at(block, id));
	return id;
}

void block_on_requeue(void *state, const void *notice)
{
	struct block *block = state;
	transfer_id id = block_skip_stale(block, find_request(block, notice, false));
	struct transfer request = block_subject_of(block, notice, id);

	if (id)
		block_leave_device(block, at(block, id));
	block_tell_step(block, STEP_REQUEUE, &request);
}

/* A request's clone is one transfer, where the request has a chain of bios. */
static void take_cargo_of_bios(struct block *block, const struct transfer *request,
			       struct transfer *clone)
{
	struct cargo cargo = { 0 };

	block->shares.count = 0;
	for (transfer_id id = request->bios; id; id = at(block, id)->next)
		block_add_shares(block, at(block, id));
	clone->origin = block->shares.items->origin;
	VEC_FOR_EACH(share, &block->shares) {
		VEC_PUSH(&cargo.parts,
			 (struct cargo_part){ share->is_written_back ? share->task : 0,
					      share->sectors });
		if (share->origin.path != clone->origin.path ||
		    share->origin.inode != clone->origin.inode)
			clone->origin = (struct block_origin){ 0 };
	}
	clone->cargo = transfers_add_cargo(&block->transfers, &cargo);
}

/* Multipath passes whole requests on, and both layers then complete them. */
void block_on_request_remap(void *state, const void *notice)
{
	struct block *block = state;
	const struct event *event = notice;
	const struct block_fields *remap = &event->block;
	struct transfer clone = block_new_transfer(block, event, place_of(remap, false));
	struct place from = { remap->sectors ? remap->other_sector : UINT64_MAX, remap->old_device,
			      remap->operation, true };
	transfer_id id = block_find_source(block, from, remap->device);

	if (id) {
		at(block, id)->is_passed_on = true;
		transfer_inherit(&clone, at(block, id));
		if (at(block, id)->bios && clone.sectors)
			take_cargo_of_bios(block, at(block, id), &clone);
	}
	devices_note_below(&block->devices, remap->old_device, remap->device);
	block_ask_for_flush(block, event, &clone);
	if (clone.sectors)
		transfers_add(&block->transfers, clone);
}

static enum block_operation operation_of(const struct transfer *request)
{
	if (request->sectors)
		return request->place.operation;
	return request->flushes ? BLOCK_FLUSH : BLOCK_OTHER;
}

/* Its shares hold until the next is described. */
static struct block_notice describe_request(struct block *block, const struct event *event,
					    const struct transfer *request, bool is_timed)
{
	struct block_notice told = {
		.event = event,
		.device = request->place.device,
		.operation = operation_of(request),
		.sector = request->place.sector - request->done_sectors,
		.sectors = request->sectors,
		.error = request->error,
		.is_lowest =
			!request->is_passed_on &&
			(event || !devices_hides_below(&block->devices, request->place.device)),
		.is_timed = is_timed,
		.queued_ns = request->begin_ns,
		.issued_ns = request->begin_ns,
		.depth = is_timed ? request->depth : 0,
		DELAY_FIELDS(request->hold, request->turn),
	};

	bool knows_bios = request->bios;
	/* The submitter has what no bio accounts for. */
	struct transfer rest = { .submitter = request->submitter,
				 .cpu = request->cpu,
				 .sectors = request->sectors };

	block->shares.count = 0;
	for (transfer_id id = request->bios; id; id = at(block, id)->next) {
		const struct transfer *bio = at(block, id);

		told.queued_ns = MIN(told.queued_ns, bio->begin_ns);
		knows_bios &= !bio->is_guessed;
		rest.sectors -= bio->sectors;
		block_add_shares(block, bio);
	}
	block_add_shares(block, &rest);
	told.has_queue_time =
		is_timed && knows_bios && !model_gap_since(block->model, told.queued_ns);
	told.shares = block->shares.items;
	told.share_count = block->shares.count;
	return told;
}

/* One that ended among lost events, or that has no completion of its own, only seems open. */
void block_show_open(struct block *block, listener *show, void *context)
{
	VEC_FOR_EACH(request, &block->transfers.all) {
		bool never_ends = !request->sectors && request->place.operation == BLOCK_WRITE;

		if (!request->serial || !request->place.is_request || request->is_requeued ||
		    request->is_overtaken || never_ends ||
		    model_gap_since(block->model, request->begin_ns))
			continue;

		struct block_notice open = describe_request(block, NULL, request, true);
		show(context, &open);
	}
}

void block_show_awaited(struct block *block, listener *show, void *context)
{
	VEC_FOR_EACH(transfer, &block->transfers.all) {
		bool is_in_device = transfer->place.is_request && transfer->sectors &&
				    !transfer->is_overtaken &&
				    block->model->now_ns < transfer->begin_ns + LONGEST_REQUEST_NS;

		if (transfer->serial && (transfer->is_held || is_in_device) &&
		    task_is_thread(transfer->submitter) &&
		    !model_gap_since(block->model, transfer->begin_ns))
			show(context,
			     &(struct awaited_notice){
				     transfer->submitter, transfer->place.device,
				     transfer->is_held ? UINT64_MAX : transfer->hold.released_ns,
				     transfer->is_held ? 0 : transfer->hold.by });
	}
}

/* One with no issue is taken to be from before the trace, and so ahead of all others. */
static struct block_turn take_turn(struct block *block, const struct transfer *request,
				   const struct block_notice *told)
{
	struct service *service = &devices_at(&block->devices, told->device)->service;
	uint64_t now_ns = block->model->now_ns;

	if (block->is_scout || (!told->is_timed && request->depth))
		return (struct block_turn){ 0 };

	uint64_t from_ns =
		service_complete(service, told->shares->task, told->is_timed ? told->issued_ns : 0,
				 now_ns, told->sectors && !told->error);
	uint64_t queued_ns = told->has_queue_time ? told->queued_ns : told->issued_ns;
	if (!told->is_timed)
		return (struct block_turn){ 0 };
	return (struct block_turn){ from_ns, service_busiest(service, queued_ns, from_ns) };
}

static void end_request(struct block *block, const struct event *event, transfer_id id,
			bool is_timed)
{
	struct transfer request = *at(block, id);
	struct block_notice told = describe_request(block, event, &request, is_timed);
	struct block_turn turn = take_turn(block, &request, &told);

	told.ahead = turn.ahead;
	told.served_from_ns = turn.served_from_ns;
	block_tell_end(block, &request, &told);
	for (transfer_id bio = request.bios; bio; bio = at(block, bio)->next) {
		at(block, bio)->error = request.error;
		at(block, bio)->turn = turn;
		block_end_upwards(block, event, *at(block, bio));
	}
	transfers_drop(&block->transfers, id);
}

void block_on_issue(void *state, const void *notice)
{
	struct block *block = state;
	const struct event *event = notice;

	transfers_sweep(&block->transfers);

	transfer_id id = find_request(block, event, true) ?: find_repeated(block, event);
	transfer_id last_flush =
		!id && is_old_flush(&event->block) ? find_request(block, event, false) : 0;
	if (last_flush) {
		block_leave_device(block, at(block, last_flush));
		end_request(block, event, last_flush, false);
	}
	if (!id)
		id = transfers_add(&block->transfers, new_request(block, event));
	at(block, id)->issue_cpu = event->cpu;
	enter_device(block, at(block, id));
}

void block_on_known_request(void *state, const void *notice)
{
	struct block *block = state;
	struct model *model = block->model;
	const struct note_fields *note = &((const struct event *)notice)->note;
	char *rest = (char *)model_at(model, note->text) ?: "";
	struct event issue = { .kind = EV_REQUEST_ISSUE,
			       .cpu = NO_CPU,
			       .block.device = note->flags };

	issue.block.sector = strtoull(rest, &rest, 16);
	issue.block.sectors = (uint32_t)strtoul(rest, &rest, 16);
	issue.block.operation = (uint8_t)MIN(strtoul(rest, NULL, 16), BLOCK_OTHER);
	issue.block.flushes = issue.block.operation == BLOCK_FLUSH;

	transfer_id id = transfers_add(&block->transfers, new_request(block, &issue));
	struct transfer *request = at(block, id);
	request->submitter = note->pid > 0 ? tasks_find(&model->tasks, note->pid) : TASK_UNKNOWN;
	request->issue_cpu = NO_CPU;
	enter_device(block, request);
	request->begin_ns = MIN(note->number, model->now_ns);
}

/* One that was under way when the trace began lacks its issue too, and that is no fault. */
static void end_unseen_request(struct block *block, const struct event *event)
{
	struct model *model = block->model;
	transfer_id id = transfers_add(&block->transfers, new_request(block, event));
	uint64_t start_ns = MAX(devices_at(&block->devices, event->block.device)->first_end_ns,
				model->info->coverage.from_ns);

	if (at(block, id)->bios || model->gaps.count ||
	    model->now_ns > add_saturating(start_ns, LONGEST_REQUEST_NS))
		model_count(model, &no_issue);
	at(block, id)->error = event->block.error;
	end_request(block, event, id, false);
}

void block_on_complete(void *state, const void *notice)
{
	struct block *block = state;
	const struct event *event = notice;
	const struct block_fields *done = &event->block;
	struct device *device = devices_at(&block->devices, done->device);
	transfer_id id = block_skip_stale(block, find_request(block, event, false))
				 ?: find_request(block, event, true);

	device->first_end_ns = device->first_end_ns ?: block->model->now_ns;
	if (!id && done->appends)
		id = block_find_append(block, place_of(done, true), done->sectors);
	if (!id) {
		/* A write that had a flush with it completes a second time, empty. */
		if (done->sectors)
			end_unseen_request(block, event);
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
	block_leave_device(block, request);
	end_request(block, event, id, is_timed && !request->is_guessed);
}
