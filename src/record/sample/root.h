/* Keeps a process that started in the initramfs in the same root as init. */
#pragma once

#include "record/sample/procfs.h"

struct boot_root {
	bool is_initramfs;
	dev_t first_device;
	char name_initial;
};

void boot_root_init(struct boot_root *root);
/*
 * Afterwards paths mean what they do to init, and the old root is let go. While that is still the
 * initramfs, the program's name starts with '@', which tells systemd to spare it at the switch.
 */
void boot_root_follow(struct boot_root *root, const struct procfs *procfs);
