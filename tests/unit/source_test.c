/* What opening a trace finds out about the traced kernel's symbols. */
#include "unit.h"

#include <sys/stat.h>
#include <unistd.h>

#include "read/container/scratch.h"
#include "read/source.h"

#define PERF_DATA FIXTURES "/perf-kmem-slab.data"

static struct source *opened(const char *path)
{
	struct source *source = NULL;

	assert_null(source_open(path, &source));
	return source;
}

static void assert_kallsyms(const char *path, const char *expected)
{
	CLEANUP(source_freep) struct source *source = opened(path);

	assert_string_equal(source->info.symbols.kallsyms_path ?: "none", expected);
}

static void make_kallsyms(const char *path)
{
	assert_int_equal(symlink(FIXTURES "/kallsyms", path), 0);
}

static void enter_new_folder(struct scratch *scratch)
{
	const char *folder = NULL;

	assert_null(scratch_add(scratch, "", &folder));
	assert_int_equal(mkdir(folder, 0700) | chdir(folder), 0);
	assert_int_equal(mkdir("top", 0700) | mkdir("top/run", 0700), 0);
}

static void the_nearest_kallsyms_within_the_named_folder_is_taken(void **unused)
{
	CLEANUP(scratch_deinit) struct scratch scratch = { 0 };

	enter_new_folder(&scratch);
	assert_int_equal(symlink(PERF_DATA, "top/run/perf.data"), 0);
	make_kallsyms("kallsyms");
	assert_kallsyms("top", "none");
	make_kallsyms("top/kallsyms");
	assert_kallsyms("top/", "top/kallsyms");
	assert_kallsyms("top/run/perf.data", "none");
	make_kallsyms("top/run/kallsyms");
	assert_kallsyms("top", "top/run/kallsyms");
	assert_kallsyms("top/run/perf.data", "top/run/kallsyms");
}

static void kallsyms_may_lie_beside_a_ctf_directory(void **unused)
{
	CLEANUP(scratch_deinit) struct scratch scratch = { 0 };

	enter_new_folder(&scratch);
	assert_int_equal(symlink(FIXTURES "/lttng-contexts", "top/run/kernel"), 0);
	make_kallsyms("kallsyms");
	assert_kallsyms("top/run", "none");
	assert_kallsyms("top", "kallsyms");
}

/* The values are those of `perf script --show-mmap-events`. */
static void perf_data_says_where_the_kernel_was(void **unused)
{
	CLEANUP(source_freep) struct source *source = opened(PERF_DATA);
	const struct module_range *module = source->info.symbols.modules.items;

	assert_string_equal(source->info.symbols.anchor_symbol, "_text");
	assert_int_equal(source->info.symbols.anchor_address, 0xffffffff81000000);
	assert_int_equal(source->info.symbols.modules.count, 44);
	assert_string_equal(module->name, "virtio_ring");
	assert_int_equal(module->address, 0xffffffffc0401000);
	assert_int_equal(module->size_bytes, 0xb000);
}

RUN_TESTS(cmocka_unit_test(the_nearest_kallsyms_within_the_named_folder_is_taken),
	  cmocka_unit_test(kallsyms_may_lie_beside_a_ctf_directory),
	  cmocka_unit_test(perf_data_says_where_the_kernel_was))
