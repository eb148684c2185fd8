#include "read/container/search.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/map.h"
#include "base/outputs.h"
#include "base/text.h"
#include "read/boot/archive.h"

#define MOST_DEPTH 32
#define MOST_DIRECTORIES 100000
#define MOST_FILES 20000

struct search {
	const char *top;
	file_ranker *rank_of;
	size_t head_bytes;
	struct finds *finds;
	struct map visited;
	size_t files_seen;
};

void finds_deinit(struct finds *finds)
{
	text_list_deinit(&finds->ctf_directories);
	text_list_deinit(&finds->files);
	text_list_deinit(&finds->boot_directories);
}

static void search_deinit(struct search *search)
{
	map_deinit(&search->visited);
}

static void raise_rank(struct finds *finds, enum find_rank rank)
{
	if (rank <= finds->rank)
		return;
	while (finds->files.count)
		free(finds->files.items[--finds->files.count]);
	finds->rank = rank;
}

static struct error *look_at_file(struct search *search, const char *path)
{
	CLEANUP(file_deinit) struct file file = { 0 };
	CLEANUP(buffer_deinit) struct buffer head = { 0 };
	struct finds *finds = search->finds;

	if (++search->files_seen > MOST_FILES)
		return error_new("%s: more than %d files to search; name the trace itself",
				 search->top, MOST_FILES);
	TRY(file_open_to_peek(path, &file));
	TRY(file_read_into(&file, 0, search->head_bytes, &head));

	enum find_rank rank = search->rank_of((const uint8_t *)buffer_text(&head), head.size);
	if (rank == FIND_TRACE && text_length_before(path, ".old"))
		rank = FIND_OLD_TRACE;
	if (rank)
		input_at_fd(file.fd);
	raise_rank(finds, rank);
	if (rank && rank == finds->rank)
		VEC_PUSH(&finds->files, memory_copy_text(path));
	return NULL;
}

static bool is_first_visit(struct search *search, const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode) ||
	    map_get(&search->visited, status.st_dev, status.st_ino) != MAP_MISSING)
		return false;
	map_set(&search->visited, status.st_dev, status.st_ino, 0);
	return true;
}

static bool is_ambiguous(const struct finds *finds)
{
	return finds->rank == FIND_TRACE && finds->files.count + !!finds->ctf_directories.count > 1;
}

static bool has_boot_logs(const text_list *entries)
{
	VEC_FOR_EACH(entry, entries)
		if (boot_file_has_samples(*entry) && path_is_file(*entry))
			return true;
	return false;
}

static struct error *look_in(struct search *search, const char *directory, unsigned depth)
{
	CLEANUP(text_list_deinit) text_list entries = { 0 };
	CLEANUP(freep) char *metadata = memory_format("%s/metadata", directory);
	struct finds *finds = search->finds;

	if (depth > MOST_DEPTH || !is_first_visit(search, directory) ||
	    (depth && text_equal(basename(directory), "lost+found")))
		return NULL;
	if (search->visited.count > MOST_DIRECTORIES)
		return error_new("%s: more than %d directories to search; name the trace itself",
				 search->top, MOST_DIRECTORIES);
	TRY(directory_list(directory, &entries));

	bool is_ctf = path_is_file(metadata);
	input_in_folder(directory, is_ctf ? "*" : "metadata");
	if (is_ctf) {
		CLEANUP(freep) char *index = memory_format("%s/index", directory);

		input_in_folder(index, "*");
		raise_rank(finds, FIND_TRACE);
		VEC_PUSH(&finds->ctf_directories, memory_copy_text(directory));
	}
	if (has_boot_logs(&entries))
		VEC_PUSH(&finds->boot_directories, memory_copy_text(directory));
	VEC_FOR_EACH(entry, &entries) {
		if (is_ambiguous(finds))
			break;
		if (!path_is_file(*entry))
			TRY(look_in(search, *entry, depth + 1));
		else if (is_ctf)
			input_at_path(*entry);
		else
			TRY(look_at_file(search, *entry));
	}
	return NULL;
}

struct error *search_directory(const char *path, file_ranker *rank_of, size_t head_bytes,
			       struct finds *into)
{
	CLEANUP(search_deinit) struct search search = { path, rank_of, head_bytes, into };

	return look_in(&search, path, 0);
}

static char *kallsyms_in(const char *directory, size_t length)
{
	/* The second is where `perf record --kcore` puts it. */
	static const char *const places[] = { "kallsyms", "kcore_dir/kallsyms" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		char *path =
			memory_format("%.*s%s%s", (int)length, directory,
				      length && directory[length - 1] != '/' ? "/" : "", places[i]);

		input_at_path(path);
		if (path_is_file(path))
			return path;
		free(path);
	}
	return NULL;
}

char *search_kallsyms(const char *trace, const char *top, bool also_beside_top)
{
	size_t length = strlen(trace), top_length = strlen(top);
	char *found = kallsyms_in(trace, length);

	while (top_length > 1 && top[top_length - 1] == '/')
		top_length--;
	while (!found && length) {
		while (length && trace[length - 1] == '/')
			length--;
		if (length < top_length + !also_beside_top)
			break;
		while (length && trace[length - 1] != '/')
			length--;
		found = kallsyms_in(trace, length);
	}
	return found;
}
