/* The commands on kernel memory. */
#include "cli/memory_commands.h"

#include "base/text.h"

#define SMALLEST_PAGE_BYTES KIB
#define LARGEST_PAGE_BYTES MIB

static struct error *parse_page_size(void *target, const char *value)
{
	const char *unit = value + strspn(value, "0123456789");
	uint64_t bytes;

	if (!text_scan_decimal(&value, *unit ? KIB : 1, &bytes) ||
	    (*unit && !text_in_words(unit, "k K KiB")) || bytes & (bytes - 1) ||
	    bytes < SMALLEST_PAGE_BYTES || bytes > LARGEST_PAGE_BYTES)
		return error_usage("is not a page size such as 4096 or 64K");
	*(uint32_t *)target = (uint32_t)bytes;
	return NULL;
}

#define AT(member) offsetof(struct report_settings, member)
#define USUAL_OPTIONS \
	&grouping_options, &selection_options, &output_options, &reading_options, &lami_options

/* clang-format off */
const struct option_group symbol_options = { "Symbols", OPTIONS(
	{ "kallsyms", 0, "FILE", "the traced boot's /proc/kallsyms (default: in or beside the trace)",
	  option_text, AT(request.symbol_files.kallsyms) },
	{ "vmlinux", 0, "FILE", "the traced kernel's image, for names, files and lines",
	  option_text, AT(request.symbol_files.vmlinux) }) };

const struct option_group page_size_options = { "Pages", OPTIONS(
	{ "page-size", 0, "SIZE", "the traced machine's, such as 64K, if the trace does not say",
	  parse_page_size, AT(page_size_bytes) }) };

static const struct option_group slab_options = { "Lifetimes", OPTIONS(
	{ "hist", 0, NULL, "how long the freed objects had lived", option_flag, AT(histogram) }) };

const struct command slab_command = {
	"slab", REPORT_COMMAND,
	.summary = "The kernel's heap by call site, task and cache",
	.groups = OPTION_GROUPS(&slab_options, &symbol_options, USUAL_OPTIONS),
	.examples = "kblame slab --sort allocated_bytes perf.data\n"
		    "kblame slab --kallsyms kallsyms.txt --comm nginx ~/lttng-traces/web",
};

const struct command pages_command = {
	"pages", REPORT_COMMAND,
	.summary = "Pages by task, call site, order and flags",
	.groups = OPTION_GROUPS(&page_size_options, &symbol_options, USUAL_OPTIONS),
	.examples = "kblame pages --by tree perf.data\n"
		    "kblame pages --interval 1s --table page_totals --format csv perf.data",
};
/* clang-format on */
