#include "model/devices/block.h"

#include "model/devices/block_state.h"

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

bool block_totals_are_known(const struct block *block, struct kind_set recorded)
{
	bool has_volume = false;

	if (recorded.has[EV_REQUEST_COMPLETE])
		return true;
	VEC_FOR_EACH(entry, &block->devices.all) {
		const struct device *device = entry->device;

		if (device->takes_requests || (device->unfollowed_bios && !device->is_followed))
			return false;
		has_volume |= device->is_followed;
	}
	return has_volume && recorded.has[EV_BIO_COMPLETE];
}

const char *block_operation_name(enum block_operation operation)
{
	static const char *const names[] = { "read", "write", "discard", "flush", "other" };

	return names[operation];
}

static void on_known_disk(void *state, const void *notice)
{
	struct block *block = state;
	const struct block_fields *known = &((const struct event *)notice)->block;
	const char *name = model_at(block->model, known->name);

	if (name && *name)
		devices_set_name(&block->devices, known->device, name);
}

static void on_give_up(void *state, struct transfer *transfer)
{
	block_note_unended(state, transfer);
	block_leave_device(state, transfer);
}

static void init(void *state)
{
	struct block *block = state;
	struct model *model = block->model;

	block->transfers.model = block->devices.model = model;
	block->transfers.on_give_up = on_give_up;
	block->transfers.state = block;
	block->interrupts = model_use(model, &interrupts_part);
	block->works = model_use(model, &works_part);
	block->records_bios = model->info->coverage.declared.has[EV_BIO_QUEUE];
}

struct entered_write block_last_entered_write(const struct block *block, cgroup_id cgroup)
{
	return cgroup < block->entered_writes.count ? block->entered_writes.items[cgroup]
						    : (struct entered_write){ 0 };
}

static void deinit(void *state)
{
	struct block *block = state;

	transfers_deinit(&block->transfers);
	devices_deinit(&block->devices);
	VEC_FREE(&block->last_remaps);
	VEC_FREE(&block->shares);
	VEC_FREE(&block->entered_writes);
	KEYED_FREE(&block->last_ended);
	KEYED_FREE(&block->loaders);
	dirty_pages_deinit(&block->dirty_pages);
	map_deinit(&block->helps_by_comm);
	map_deinit(&block->future.unended);
}

const struct model_part block_part = {
	.strand = STRAND_CPUS,
	.uses = PARTS(&interrupts_part, &works_part),
	.state_size = sizeof(struct block),
	.init = init,
	.on[EV_KNOWN_DISK] = on_known_disk,
	.on[EV_PAGE_DIRTIED] = block_on_dirtied,
	.on[EV_PAGES_DROPPED] = block_on_dropped,
	.on[EV_BIO_PAGES] = block_on_bio_pages,
	.on[EV_WRITEBACK_BEGIN] = block_on_writeback_edge,
	.on[EV_WRITEBACK_END] = block_on_writeback_edge,
	.on[EV_BIO_HELD] = block_on_held,
	.on[EV_BIO_QUEUE] = block_on_queue,
	.on[EV_BIO_REMAP] = block_on_bio_remap,
	.on[EV_BIO_SPLIT] = block_on_split,
	.on[EV_BIO_BACKMERGE] = block_on_merge,
	.on[EV_BIO_FRONTMERGE] = block_on_merge,
	.on[EV_REQUEST_MERGE] = block_on_merge,
	.on[EV_BIO_COMPLETE] = block_on_bio_complete,
	.on[EV_REQUEST_INSERT] = block_on_insert,
	.on[EV_REQUEST_REMAP] = block_on_request_remap,
	.on[EV_REQUEST_ISSUE] = block_on_issue,
	.on[EV_KNOWN_REQUEST] = block_on_known_request,
	.on[EV_REQUEST_REQUEUE] = block_on_requeue,
	.on[EV_REQUEST_COMPLETE] = block_on_complete,
	.deinit = deinit,
};
