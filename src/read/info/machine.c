#include "read/info/machine.h"

#include "base/text.h"

void machine_deinit(struct machine *machine)
{
	free(machine->hostname);
	free(machine->kernel_release);
	free(machine->boot_id);
	VEC_FREE(&machine->node_of_cpu);
}

void machine_set_release(struct machine *machine, const char *release)
{
	static const unsigned long limits[] = { 0xff, 0xff, 0xfff };
	uint32_t parts[3] = { 0 };

	text_replace(&machine->kernel_release, release);
	for (size_t i = 0; release && i < ARRAY_SIZE(parts); i++) {
		char *end;
		unsigned long part = strtoul(release, &end, 10);

		parts[i] = (uint32_t)MIN(part, limits[i]);
		release = text_after(end, ".");
	}
	machine->kernel_version = VERSION(parts[0], parts[1], parts[2]);
}
