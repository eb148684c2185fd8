/*
 * The files of /proc, /sys and cgroups that the recorder parses. The input is a list of files,
 * each a line with the end of its path and then its text. The linker sends the recorder's reads
 * here, and one that several files match gets each in turn.
 */
#include "base/text.h"
#include "record/cgroup_files.h"
#include "record/observer.h"
#include "record/system.h"

#define SEPARATOR "\n--next file--\n"
#define MOST_FILES 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
char *__wrap_system_read(struct buffer *into, const char *path_format, ...) PRINTF_LIKE(2, 3);
char *__wrap_system_read_link(struct buffer *into, const char *path_format, ...)
	__attribute__((alias("__wrap_system_read")));
void __wrap_system_list_numbers(number_list *into, const char *path_format, ...);
bool __wrap_system_is_in_pid_namespace(void);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static struct {
	const char *name, *text;
	unsigned reads;
} files[MOST_FILES];
static size_t file_count;

char *__wrap_system_read(struct buffer *into, const char *path_format, ...)
{
	size_t best = file_count;

	into->size = 0;
	BUFFER_ADD_VARIADIC(into, path_format);
	for (size_t i = 0; i < file_count; i++)
		if (text_length_before(buffer_text(into), files[i].name) &&
		    (best == file_count || files[i].reads < files[best].reads))
			best = i;
	/* Nothing lies past the text's end, so that the sanitizer sees a read there. */
	buffer_deinit(into);
	if (best == file_count)
		return NULL;
	files[best].reads++;
	into->data = memory_copy_text(files[best].text);
	into->size = strlen(into->data);
	into->capacity = into->size + 1;
	return into->data;
}

/* Every directory has these processes, threads or descriptors. */
void __wrap_system_list_numbers(number_list *into, const char *path_format, ...)
{
	into->count = 0;
	for (uint32_t number = 1; number <= 3; number++)
		VEC_PUSH(into, number);
}

bool __wrap_system_is_in_pid_namespace(void)
{
	return false;
}

static void split_files(char *rest)
{
	for (file_count = 0; rest && file_count < MOST_FILES; file_count++) {
		char *text = rest, *end = strstr(rest, SEPARATOR);

		rest = end ? end + strlen(SEPARATOR) : NULL;
		if (end)
			*end = '\0';
		files[file_count].name = strsep(&text, "\n");
		files[file_count].text = text ?: "";
		files[file_count].reads = 0;
	}
}

static void read_cgroups(enum cgroup_version version, const struct record_request *request,
			 const struct inventory *inventory)
{
	CLEANUP(hierarchy_deinit) struct hierarchy found = { 0 };
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	uint64_t throttled_ns;

	hierarchy_find(&found, version, request);
	VEC_FOR_EACH(task, &inventory->tasks) {
		free(hierarchy_path_of_task(&found, task->cgroups));
		free(hierarchy_path_of_task(&(struct hierarchy){ found.id, .root_path = "/a/b" },
					    task->cgroups));
	}
	for (int limit = 0; limit < CGROUP_LIMIT_COUNT; limit++)
		cgroup_read_limit(version, "/group", limit, &storage);
	cgroup_read_throttled(version, "/group", &throttled_ns);
}

static void observe(const struct record_request *request, const struct inventory *inventory)
{
	CLEANUP(observers_close) struct observers observers = { 0 };
	CLEANUP(buffer_deinit) struct buffer notes = { 0 };

	observers_open(&observers, request, NULL, NULL);
	observers_describe(&observers, ALL_OBSERVERS, inventory, &notes);
	for (int look = 0; look < 2; look++)
		observers_look(&observers, true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	CLEANUP(buffer_deinit) struct buffer input = { 0 };
	CLEANUP(inventory_deinit) struct inventory inventory = { 0 };
	/* With tasks_only nothing is written to a cgroup. These observers watch no real file. */
	const struct record_request request = { .tasks_only = true,
						.kinds.has = { [EV_STEAL] = true,
							       [EV_KNOWN_MAPPING] = true,
							       [EV_KNOWN_SLOT] = true } };

	buffer_add(&input, data, size_bytes);
	buffer_text(&input);
	split_files(input.data);
	inventory_list_tasks(&inventory, NULL);
	inventory_list_namespaces(&inventory);
	inventory_list_files(&inventory);
	for (int version = 0; version < CGROUP_VERSION_COUNT; version++)
		read_cgroups(version, &request, &inventory);
	observe(&request, &inventory);
	return 0;
}
