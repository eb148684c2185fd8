#include "base/temporary.h"

#include <assert.h>
#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/janitor.h"
#include "base/text.h"

#define MOST_AT_ONCE 4
#define OPEN_DIRECTORIES 8

/* The janitor shares this memory. A path is entered before it exists, and erased after. */
static char (*paths)[PATH_MAX];
static struct janitor janitor;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)remove(path);
	return 0;
}

static void remove_tree(const char *path)
{
	nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}

static void remove_all(const void *context)
{
	for (size_t i = 0; i < MOST_AT_ONCE; i++)
		if (*paths[i])
			remove_tree(paths[i]);
}

static char *slot_holding(const char *path)
{
	size_t i = 0;

	while (i < MOST_AT_ONCE && !text_equal(paths[i], path))
		i++;
	assert(i < MOST_AT_ONCE);
	return paths[i];
}

const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

struct error *temporary_new(const char *prefix, char **ret_path)
{
	uint64_t random;

	if (!janitor.pid) {
		paths = mmap(NULL, MOST_AT_ONCE * sizeof(*paths), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		if (paths == MAP_FAILED)
			memory_exhausted();
		TRY(janitor_start(remove_all, NULL, &janitor));
	}
	if (getentropy(&random, sizeof(random)) != 0)
		return error_from_errno("getentropy");

	CLEANUP(freep) char *path = memory_format("%s%016" PRIx64, prefix, random);
	if (strlen(path) >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return error_from_errno(prefix);
	}
	/* With its first byte last, the janitor never sees the start of a path: a folder. */
	char *slot = slot_holding("");
	snprintf(slot + 1, PATH_MAX - 1, "%s", path + 1);
	__atomic_store_n(slot, *path, __ATOMIC_RELEASE);
	*ret_path = TAKE(path);
	return NULL;
}

void temporary_free(char *path)
{
	if (!path)
		return;
	remove_tree(path);
	*slot_holding(path) = '\0';
	free(path);
}

void temporaries_disown(void)
{
	if (janitor.pid)
		close(janitor.socket);
	janitor = (struct janitor){ 0 };
}

bool temporaries_sweep(void)
{
	bool has_janitor = janitor.pid;

	janitor_hand_over(&janitor);
	return has_janitor;
}
