#include "record/sample/root.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool root_is_in_memory(void)
{
	struct statfs status;

	return statfs("/", &status) == 0 &&
	       ((uint32_t)status.f_type == RAMFS_MAGIC || status.f_type == TMPFS_MAGIC);
}

void boot_root_init(struct boot_root *root)
{
	struct stat status = { 0 };

	stat("/", &status);
	*root = (struct boot_root){
		.is_initramfs = root_is_in_memory() && access("/init", X_OK) == 0,
		.first_device = status.st_dev,
		.name_initial = program_invocation_name[0],
	};
	if (root->is_initramfs && root->name_initial)
		program_invocation_name[0] = '@';
}

void boot_root_follow(struct boot_root *root, const struct procfs *procfs)
{
	CLEANUP(closep) int fd = openat(procfs->fd, "1/root", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0 || fchdir(fd) != 0 || chroot(".") != 0)
		return;
	if (root->is_initramfs && status.st_dev != root->first_device) {
		root->is_initramfs = false;
		/* Or the shutdown would spare it too. */
		program_invocation_name[0] = root->name_initial;
	}
}
