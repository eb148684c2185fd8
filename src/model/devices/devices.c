#include "model/devices/devices.h"

#include <stdio.h>

#include "base/text.h"

#define LOOP_MAJOR 7
#define ZFS_VOLUME_MAJOR 230
/* Of partitions that do not fit among their disk's own minor numbers. */
#define EXTENDED_MAJOR 259

void devices_deinit(struct devices *devices)
{
	VEC_FOR_EACH(entry, &devices->all) {
		service_deinit(&entry->device->service);
		free(entry->device);
	}
	KEYED_FREE(&devices->all);
}

void devices_set_name(struct devices *devices, uint32_t number, const char *name)
{
	struct device *device = devices_at(devices, number);

	device->name = model_keep_text(devices->model, name);
	device->is_on_files = text_after(name, "zloop") || text_after(name, "zd");
	device->is_memory =
		text_after(name, "zram") || text_after(name, "ram") || text_after(name, "pmem");
	device->is_mapped = text_after(name, "dm-");
}

bool devices_hides_below(struct devices *devices, uint32_t number)
{
	const struct device *device = devices_at(devices, number);

	return device_major(number) == LOOP_MAJOR || device_major(number) == ZFS_VOLUME_MAJOR ||
	       device->is_on_files || (device->is_mapped && device->takes_requests);
}

const char *devices_name(struct devices *devices, uint32_t number)
{
	struct device *device = devices_at(devices, number);
	char numbers[24];

	if (!device->name) {
		snprintf(numbers, sizeof(numbers), "%u:%u", device_major(number),
			 device_minor(number));
		device->name = model_keep_text(devices->model, numbers);
	}
	return device->name;
}

enum device_layer devices_layer(struct devices *devices, uint32_t number)
{
	const struct device *device = devices_at(devices, number);

	if (device->takes_requests)
		return device->has_below || devices_hides_below(devices, number) ? LAYER_VIRTUAL
										 : LAYER_DISK;
	if (device->takes_bios)
		return device->is_followed ? LAYER_VOLUME : LAYER_UNFOLLOWED;
	if (device_major(number) == EXTENDED_MAJOR ||
	    (device_major(number) == device_major(device->below) &&
	     devices_at(devices, device->below)->takes_requests))
		return LAYER_PARTITION;
	return LAYER_VOLUME;
}

const char *devices_below(struct devices *devices, uint32_t number)
{
	const struct device *device = devices_at(devices, number);

	return device->has_below && !device->has_several_below
		       ? devices_name(devices, device->below)
		       : NULL;
}

void devices_note_below(struct devices *devices, uint32_t upper, uint32_t lower)
{
	struct device *device = devices_at(devices, upper);

	device->has_several_below |= device->has_below && device->below != lower;
	device->has_below = true;
	device->below = lower;
}
