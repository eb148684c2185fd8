/* `kblame kmem record`: kblame's recorder, with the usual options of perf record. */
#include <unistd.h>

#include "base/text.h"
#include "cli/args/help.h"
#include "cli/commands/record.h"
#include "dropin/dropin.h"

struct kmem_record_settings {
	struct record_settings record;
	bool slab, page;
};

/* As in perf, a bare number counts pages. */
static struct error *parse_buffer(void *target, const char *value)
{
	uint64_t pages;

	if (!text_to_unsigned(value, &pages))
		return option_size(target, value);
	*(uint64_t *)target = MIN(pages, UINT32_MAX) * (uint64_t)sysconf(_SC_PAGESIZE);
	return pages ? NULL : error_usage("is not above 0");
}

#define AT(member) offsetof(struct kmem_record_settings, member)

/* clang-format off */
static const struct option_group perf_options = { "As in perf kmem record", OPTIONS(
	{ "slab", 0, NULL, "the slab allocator (the default)", option_flag, AT(slab) },
	{ "page", 0, NULL, "the page allocator, with call chains", option_flag, AT(page) },
	{ "output", 'o', "FILE", "default: perf.data", option_text, AT(record.request.path) },
	{ "stacks", 'g', NULL, "add the kernel's call chains", option_flag, AT(record.request.stacks) },
	{ "mmap-pages", 'm', "SIZE", "each CPU's buffer, in pages or as 64M", parse_buffer,
	  AT(record.request.buffer_bytes) },
	{ "compress", 'z', NULL, "compress with zstd", option_flag, AT(record.request.compress) },
	{ "all-cpus", 'a', NULL, "accepted; it is always so" }) };

const struct command kmem_record_command = {
	"kmem record", .operands = "[COMMAND...]",
	.summary = "Record the kernel's allocations, on all CPUs",
	.examples = "sudo kblame kmem record -- make\n"
		    "sudo kblame kmem --page record -o pages.data sleep 10",
	.groups = OPTION_GROUPS(&perf_options),
	.runs_a_program = true,
	.settings_size = sizeof(struct kmem_record_settings),
	.deinit_settings = record_settings_deinit,
};
/* clang-format on */

struct error *kmem_record(struct invocation *kmem, bool slab, bool page)
{
	CLEANUP(invocation_deinit)
	struct invocation own = { .command = &kmem_record_command, .names_command = true };

	TRY(invocation_parse_words(&own, kmem->operands.items + 1, NULL));
	if (own.wants_help || own.wants_version)
		return print_help_or_version(&own);

	struct kmem_record_settings *settings = own.settings;
	struct record_settings *record = &settings->record;
	page |= settings->page;
	if (slab || settings->slab || !page)
		VEC_PUSH(&record->analyses, memory_copy_text("slab"));
	if (page)
		VEC_PUSH(&record->analyses, memory_copy_text("pages"));
	/* A page's event does not say who asked for it. */
	record->request.stacks |= page;
	record->request.path = record->request.path ?: "perf.data";
	record->omits_summary = true;
	return record_command_line(record, own.operands.items, &kmem->status);
}
