#include "base/outputs.h"

#include <assert.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/text.h"

#define MOST_OUTPUTS 2

static struct output {
	const char *path;
	char *name;
	struct stat folder, file; /* the second is zeroed if there is none yet */
	_Atomic bool is_input, is_among_inputs;
} outputs[MOST_OUTPUTS];
static size_t output_count;

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

struct error *outputs_declare(const char *path, const char *target)
{
	CLEANUP(freep) char *folder = path_folder(target);
	const char *name = basename(target);
	struct stat place, file;

	if (stat(folder, &place) != 0)
		return error_from_errno(path);
	if (stat(path, &file) != 0)
		file = (struct stat){ 0 };
	for (struct output *other = outputs; other < outputs + output_count; other++)
		if (is_same(&other->folder, &place) && text_equal(other->name, name))
			return error_usage("'%s' is named for two outputs", path);
	assert(output_count < MOST_OUTPUTS);
	outputs[output_count++] = (struct output){ path, memory_copy_text(name), place, file };
	return NULL;
}

void outputs_forget(void)
{
	while (output_count)
		free(outputs[--output_count].name);
}

void input_at_fd(int fd)
{
	struct stat status;

	for (struct output *output = outputs; output < outputs + output_count; output++)
		if (fstat(fd, &status) == 0 && is_same(&status, &output->file))
			output->is_input = true;
}

void input_in_folder(const char *folder, const char *glob)
{
	struct stat status;

	for (struct output *output = outputs; output < outputs + output_count; output++)
		if (fnmatch(glob, output->name, 0) == 0 && stat(folder, &status) == 0 &&
		    is_same(&status, &output->folder))
			output->is_among_inputs = true;
}

void input_at_path(const char *path)
{
	struct stat status;

	for (size_t i = 0; path && i < output_count; i++) {
		CLEANUP(freep) char *folder = path_folder(path);

		if (stat(path, &status) == 0 && is_same(&status, &outputs[i].file))
			outputs[i].is_input = true;
		else if (text_equal(basename(path), outputs[i].name))
			input_in_folder(folder, "*");
	}
}

struct error *outputs_check(void)
{
	for (struct output *output = outputs; output < outputs + output_count; output++) {
		if (output->is_among_inputs)
			return error_usage("'%s' would lie among the trace's own files",
					   output->path);
		if (output->is_input)
			return error_usage("'%s' is an input, which is never overwritten",
					   output->path);
	}
	return NULL;
}
