/* Which transfer an event ends, where its place alone does not tell, and what the end teaches. */
#include "model/devices/block_state.h"

/* In sectors. The kernel takes only zones whose size is a power of two. */
#define SMALLEST_ZONE_SHIFT 11
#define LARGEST_ZONE_SHIFT 32

static transfer_id next_alike(const struct block *block, transfer_id id)
{
	const struct transfer *older = at(block, id);

	while ((id = at(block, id)->next))
		if (at(block, id)->sectors == older->sectors &&
		    at(block, id)->is_requeued == older->is_requeued &&
		    at(block, id)->is_passed_on == older->is_passed_on)
			break;
	return id;
}

/*
 * Two at one place are either under way together, or the end of the first was missed. In the second
 * case it had had time enough when the other began. A task hardly ever has the same sectors under
 * way twice, but several tasks can, and flushes and appends always share their place.
 */
static bool seems_stale(struct block *block, const struct transfer *older,
			const struct transfer *newer)
{
	uint64_t lead_ns = newer->begin_ns - MIN(older->begin_ns, newer->begin_ns);

	if (lead_ns <= (block->model->now_ns - newer->begin_ns) / 2)
		return false;
	return (older->submitter == newer->submitter && older->sectors && !older->appends) ||
	       lead_ns / 2 > devices_at(&block->devices, older->place.device)->longest_service_ns;
}

/* Several can be stale, as after requeues that were not recorded. They then lie close together. */
static transfer_id first_after_stale(struct block *block, transfer_id oldest)
{
	for (transfer_id id = oldest, next; (next = next_alike(block, id)); id = next) {
		const struct transfer *older = at(block, id), *newer = at(block, next);

		if (seems_stale(block, older, newer) &&
		    older->begin_ns - at(block, oldest)->begin_ns <=
			    (newer->begin_ns - older->begin_ns) / 2)
			return next;
	}
	return 0;
}

/* One that is overtaken once may yet end, as after a stall of the device. */
transfer_id block_skip_stale(struct block *block, transfer_id oldest)
{
	for (transfer_id fresh; oldest && (fresh = first_after_stale(block, oldest));) {
		while (oldest != fresh) {
			transfer_id next = next_alike(block, oldest);

			at(block, fresh)->depth -= at(block, fresh)->depth > 1;
			if (at(block, oldest)->is_overtaken)
				transfers_give_up(&block->transfers, oldest);
			else
				at(block, oldest)->is_overtaken = true;
			oldest = next;
		}
	}
	return oldest;
}

static transfer_id append_at(struct block *block, struct place place, uint32_t sectors)
{
	transfer_id id = transfers_first(&block->transfers, place);

	while (id && !(at(block, id)->appends && at(block, id)->sectors == sectors))
		id = at(block, id)->next;
	return block_skip_stale(block, id);
}

/* Where the kernel does the appending, a write takes its place, so the operation may differ too. */
transfer_id block_find_append(struct block *block, struct place place, uint32_t sectors)
{
	transfer_id id = 0;

	if (!sectors || (place.operation != BLOCK_WRITE && place.operation != BLOCK_OTHER) ||
	    !devices_at(&block->devices, place.device)->may_append)
		return 0;
	for (unsigned shift = SMALLEST_ZONE_SHIFT; !id && shift <= LARGEST_ZONE_SHIFT; shift++) {
		place.sector = place.sector >> shift << shift;
		place.operation = BLOCK_WRITE;
		id = append_at(block, place, sectors);
		place.operation = BLOCK_OTHER;
		id = id ?: append_at(block, place, sectors);
	}
	if (id)
		devices_at(&block->devices, place.device)->has_appended = true;
	return id;
}

/*
 * A volume that does not say where it passes a bio on, as dm-crypt and md RAID need not, still
 * waits for that device. Memory is done before any other could start and finish, unless preempted.
 */
static bool encloses_other(const struct block *block, const struct block_notice *bio)
{
	const struct ended *other = &block->lowest[bio->operation];

	return other->exists && other->device != bio->device && other->began_ns >= bio->issued_ns;
}

void block_tell_end(struct block *block, const struct transfer *transfer, struct block_notice *told)
{
	struct device *device = devices_at(&block->devices, told->device);
	uint64_t now_ns = block->model->now_ns;

	/* Without a name, an append differs from a zeroing only in where it completes. */
	if (transfer->appends && device->has_appended)
		told->operation = BLOCK_WRITE;
	if (told->is_timed && !transfer->has_shared_place)
		device->longest_service_ns =
			MAX(device->longest_service_ns, now_ns - told->issued_ns);
	if (!transfer->place.is_request && !device->is_memory && encloses_other(block, told))
		told->is_lowest = false;
	if (told->is_lowest && told->issued_ns >= block->lowest[told->operation].began_ns)
		block->lowest[told->operation] =
			(struct ended){ told->issued_ns, told->device, true };
	model_notify(block->model, NOTICE_BLOCK, told);
}
