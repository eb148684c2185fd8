/*
 * Traces, through whole commands, whose output is discarded. The program's name picks the target.
 *
 * The input is the trace's files with SEPARATOR between them, then a byte that picks the command.
 * scripts/fuzz-seeds writes such inputs. Set FUZZ_KEEP to keep the last trace and see its command.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/args/command.h"
#include "mutate.h"
#include "read/perf/preface.h"

#define SEPARATOR "\n--next file--\n"
#define SEPARATOR_BYTES (sizeof(SEPARATOR) - 1)
#define MOST_FILES 4
#define MOST_WORDS 16

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_bytes, size_t most_bytes, unsigned seed);

static const struct target {
	const char *name;
	const char *file_names[MOST_FILES];
	size_t first_mutated, last_mutated;
	int most_changes; /* at once: few where one error ends the run */
	bool is_text;
} targets[] = {
	{ "tsdl", { "metadata", "s0", "s1", "s2" }, 0, 0, 1, true },
	{ "ctf2_metadata", { "metadata", "s0", "s1", "s2" }, 0, 0, 1, true },
	{ "ctf_streams", { "metadata", "s0", "s1", "s2" }, 1, 3, 12 },
	{ "perf_data", { "data", "data.0", "data.1", "data.2" }, 0, 3, 12 },
	{ "trace_dat", { "trace.dat" }, 0, 0, 12 },
	{ "text", { "trace.txt" }, 0, 0, 24, true },
};

static const char *const command_lines[] = {
#include "commands.inc"
};

static const struct target *target;
static char *folder;
static FILE *real_stderr;

struct part {
	size_t offset, size_bytes;
};

static size_t split(const uint8_t *data, size_t size_bytes, struct part *ret)
{
	for (size_t count = 0, at = 0;; count++) {
		bool may_go_on = count + 1 < MOST_FILES && target->file_names[count + 1];
		const uint8_t *end =
			may_go_on ? memmem(data + at, size_bytes - at, SEPARATOR, SEPARATOR_BYTES)
				  : NULL;

		ret[count] = (struct part){ at, (end ? (size_t)(end - data) : size_bytes) - at };
		if (!end)
			return count + 1;
		at += ret[count].size_bytes + SEPARATOR_BYTES;
	}
}

static char *path_of(size_t file)
{
	return memory_format("%s/%s", folder, target->file_names[file]);
}

static void remove_files(size_t first)
{
	for (size_t file = first; file < MOST_FILES && target->file_names[file]; file++) {
		CLEANUP(freep) char *path = path_of(file);

		unlink(path);
	}
}

static void remove_folder(void)
{
	remove_files(0);
	rmdir(folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (text_equal(targets[i].name, basename(**argv)))
			target = &targets[i];
	folder = memory_format("%s/kblame-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!target || !mkdtemp(folder))
		abort();
	if (getenv("FUZZ_KEEP"))
		return 0;
	atexit(remove_folder);

	/* Descriptor 2 stays open for libFuzzer and the sanitizers. */
	real_stderr = stderr;
	stderr = fopen("/dev/null", "w");
	if (!stderr || dup2(fileno(stderr), STDOUT_FILENO) < 0)
		abort();
	return 0;
}

static void write_file(size_t file, const uint8_t *data, size_t size_bytes)
{
	CLEANUP(freep) char *path = path_of(file);
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	if (fd < 0 || write(fd, data, size_bytes) != (ssize_t)size_bytes)
		abort();
	close(fd);
}

static void run_command(const char *command_line, char *path)
{
	CLEANUP(freep) char *line = memory_format("kblame %s", command_line);
	struct invocation invocation = { 0 };
	char *words[MOST_WORDS] = { 0 };
	int count = 0;

	if (!real_stderr)
		fprintf(stderr, "%s %s\n", line, path);
	for (char *rest = line; rest;)
		words[count++] = strsep(&rest, " ");
	words[count++] = path;
	words[count++] = "--jobs=1";
	/* A command line that has gone stale would test nothing. */
	if (invocation_parse(&invocation, count, words) || !invocation.names_command)
		abort();
	error_free(invocation.command->run(&invocation));
	invocation_deinit(&invocation);
}

/* As `kblame watch` does with the files in its folder. */
static void peek_at_name(const char *path)
{
	CLEANUP(file_deinit) struct file file = { 0 };
	CLEANUP(error_freep) struct error *error = file_open_to_peek(path, &file);

	if (!error)
		free(perf_preface_saved_name(&file));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	struct part parts[MOST_FILES];

	if (!size_bytes)
		return 0;

	size_t count = split(data, size_bytes - 1, parts);
	CLEANUP(freep) char *first = path_of(0);

	for (size_t file = 0; file < count; file++)
		write_file(file, data + parts[file].offset, parts[file].size_bytes);
	remove_files(count);
	peek_at_name(first);
	run_command(command_lines[data[size_bytes - 1] % ARRAY_SIZE(command_lines)],
		    count > 1 || text_equal(target->file_names[0], "metadata") ? folder : first);
	return 0;
}

/* Changes the command, or one of the files that the target is about. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_bytes, size_t most_bytes, unsigned seed)
{
	struct part parts[MOST_FILES];

	if (!size_bytes)
		return LLVMFuzzerMutate(data, size_bytes, most_bytes);
	if (rand_r(&seed) % 4 == 0)
		data[size_bytes - 1] = (uint8_t)rand_r(&seed);

	size_t last = MIN(split(data, size_bytes - 1, parts) - 1, target->last_mutated);
	size_t first = MIN(target->first_mutated, last);
	struct part part = parts[first + (size_t)rand_r(&seed) % (last - first + 1)];
	size_t tail_bytes = size_bytes - part.offset - part.size_bytes;
	uint8_t *parked = data + most_bytes - tail_bytes;

	if (!part.size_bytes || size_bytes > most_bytes)
		return LLVMFuzzerMutate(data, MIN(size_bytes, most_bytes), most_bytes);
	memmove(parked, data + size_bytes - tail_bytes, tail_bytes);
	for (int left = 1 + rand_r(&seed) % target->most_changes; left && part.size_bytes; left--)
		part.size_bytes = (target->is_text ? mutate_text : mutate_binary)(
			data + part.offset, part.size_bytes, most_bytes - tail_bytes - part.offset,
			&seed);
	memmove(data + part.offset + part.size_bytes, parked, tail_bytes);
	return part.offset + part.size_bytes + tail_bytes;
}
