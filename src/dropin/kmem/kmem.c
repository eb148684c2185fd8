/* `kblame kmem`: the options of perf kmem, and its report. */
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/memory/pages.h"
#include "analysis/memory/slab.h"
#include "base/nearest.h"
#include "base/text.h"
#include "cli/driver/report.h"
#include "dropin/dropin.h"
#include "dropin/kmem/layout.h"

/* As perf's. */
#define STATUS_PERF_USAGE 129
#define STATUS_PERF_FAILURE 255

#define UNNAMED (-1)
#define RECORD_WORDS "rec reco recor record"

/* A -s or -l, with the allocator and the list that were named last before it. */
struct list_option {
	int allocator, list;
	const char *sort_keys; /* NULL for -l */
	uint64_t most_rows;
};

struct kmem_settings {
	struct report_settings report;
	struct kmem_layout layout;
	const char *input;
	bool has_allocator, has_list;
	int last_allocator, last_list;
	VEC(struct list_option) list_options;
	struct buffer orders[KMEM_ALLOCATOR_COUNT][KMEM_LIST_COUNT];
};

static struct error *name_allocator(struct kmem_settings *settings, enum kmem_allocator allocator)
{
	settings->layout.shows_allocator[allocator] = settings->has_allocator = true;
	settings->last_allocator = allocator;
	return NULL;
}

static struct error *name_list(struct kmem_settings *settings, enum kmem_list list)
{
	settings->layout.shows_list[list] = settings->has_list = true;
	settings->last_list = list;
	return NULL;
}

static struct error *parse_slab(void *settings, const char *value)
{
	return name_allocator(settings, KMEM_SLAB);
}

static struct error *parse_page(void *settings, const char *value)
{
	return name_allocator(settings, KMEM_PAGE);
}

static struct error *parse_caller(void *settings, const char *value)
{
	return name_list(settings, KMEM_CALLERS);
}

static struct error *parse_alloc(void *settings, const char *value)
{
	return name_list(settings, KMEM_ADDRESSES);
}

static struct list_option *add_list_option(struct kmem_settings *settings)
{
	VEC_PUSH(&settings->list_options,
		 (struct list_option){ settings->has_allocator ? settings->last_allocator : UNNAMED,
				       settings->has_list ? settings->last_list : UNNAMED });
	return &VEC_LAST(&settings->list_options);
}

static struct error *parse_sort(void *settings, const char *value)
{
	add_list_option(settings)->sort_keys = value;
	return NULL;
}

static struct error *parse_line(void *settings, const char *value)
{
	uint64_t *most_rows = &add_list_option(settings)->most_rows;

	*most_rows = UINT64_MAX;
	return text_equal(value, "-1") ? NULL : option_number(most_rows, value);
}

/* Seconds on the trace's clock, where nothing and 0 are no limit; or from its start, as +1.5s. */
static bool parse_edge(const char *text, struct moment *ret)
{
	*ret = (struct moment){ 0 };
	if (*text == '+')
		return moment_parse(text, ret);
	if (*text && (!text_scan_decimal(&text, NS_PER_SECOND, &ret->ns) || *text))
		return false;
	ret->kind = ret->ns ? MOMENT_TRACE_CLOCK : MOMENT_NONE;
	return true;
}

static struct error *parse_time(void *target, const char *value)
{
	CLEANUP(text_list_deinit) text_list edges = { 0 };
	struct request *request = target;

	text_split(value, ',', &edges);
	if (edges.count > 2 || !parse_edge(edges.items[0], &request->window.begin) ||
	    !parse_edge(edges.count > 1 ? edges.items[1] : "", &request->window.end))
		return error_usage("is not START,STOP in seconds, such as 1234.5,1236");
	if (request->window.begin.kind == request->window.end.kind &&
	    request->window.begin.ns > request->window.end.ns)
		return error_usage("stops before it starts");
	/* perf includes the events at the end. */
	request->window.end.ns = add_saturating(request->window.end.ns, 1);
	return NULL;
}

static const char *sort_columns(const struct kmem_layout *layout, enum kmem_allocator allocator,
				const char *key)
{
	static const struct {
		const char *key, *slab, *page, *live_page;
	} keys[] = {
		{ "ptr", COLUMN(address) },
		{ "page", NULL, COLUMNS(frame, page) },
		{ "callsite", COLUMN(call_site), COLUMN(call_site) },
		{ "bytes", COLUMN(allocated_bytes), COLUMN(allocated_pages), COLUMN(live_pages) },
		{ "hit", COLUMN(hits), COLUMN(allocations), COLUMN(live_allocations) },
		{ "frag", COLUMN(fragmentation) },
		{ "wasted", COLUMN(wasted_bytes) },
		{ "pingpong", COLUMN(pingpong) },
		{ "order", NULL, COLUMN(order) },
		{ "migtype", NULL, COLUMN(migrate_number) },
		{ "gfp", NULL, COLUMN(gfp_flags) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (!text_equal(keys[i].key, key))
			continue;
		if (allocator == KMEM_SLAB)
			return keys[i].slab;
		return layout->live_only && keys[i].live_page ? keys[i].live_page : keys[i].page;
	}
	return NULL;
}

static void add_order(struct buffer *order, const char *sign, const char *columns)
{
	CLEANUP(text_list_deinit) text_list names = { 0 };

	text_split(columns, ',', &names);
	VEC_FOR_EACH(name, &names)
		buffer_format(order, "%s%s,", sign, *name);
}

static struct error *add_sort_keys(struct kmem_settings *settings, enum kmem_allocator allocator,
				   enum kmem_list list, const char *text)
{
	CLEANUP(text_list_deinit) text_list keys = { 0 }, known = { 0 };

	text_split(allocator == KMEM_SLAB ? "ptr callsite bytes hit frag wasted pingpong"
					  : "page callsite bytes hit order migtype gfp",
		   ' ', &known);
	text_split(text, ',', &keys);
	VEC_FOR_EACH(key, &keys) {
		CLEANUP(freep) char *lower = text_in_lower_case(*key);
		const char *columns = sort_columns(&settings->layout, allocator, lower);

		if (!columns) {
			CLEANUP(error_freep)
			struct error *error = error_none_of("is none of", &known);

			return error_usage("--sort: '%s' %s%s", *key, error->message,
					   nearest_in_list(*key, &known).hint);
		}
		add_order(&settings->orders[allocator][list], "-", columns);
	}
	return NULL;
}

/* One that comes before any list or allocator is named goes where perf sends it, if that shows. */
static struct error *apply_list_options(struct kmem_settings *settings)
{
	struct kmem_layout *layout = &settings->layout;
	int usual_allocator = layout->shows_allocator[KMEM_SLAB] ? KMEM_SLAB : KMEM_PAGE;
	int usual_list = layout->shows_list[KMEM_ADDRESSES] ? KMEM_ADDRESSES : KMEM_CALLERS;

	layout->most_rows[KMEM_ADDRESSES] = layout->most_rows[KMEM_CALLERS] = UINT64_MAX;
	VEC_FOR_EACH(option, &settings->list_options) {
		int allocator = option->allocator == UNNAMED ? usual_allocator : option->allocator;
		int list = option->list == UNNAMED ? usual_list : option->list;

		if (option->sort_keys)
			TRY(add_sort_keys(settings, allocator, list, option->sort_keys));
		else
			layout->most_rows[list] = option->most_rows;
	}
	return NULL;
}

static struct error *complete_order(struct kmem_settings *settings, enum kmem_allocator allocator,
				    enum kmem_list list)
{
	struct buffer *order = &settings->orders[allocator][list];

	if (!order->size)
		TRY(add_sort_keys(settings, allocator, list,
				  allocator == KMEM_SLAB ? "frag,hit,bytes" : "bytes,hit"));
	add_order(order, "", list == KMEM_ADDRESSES ? COLUMN(address) : COLUMN(call_site));
	if (list == KMEM_ADDRESSES)
		add_order(order, settings->layout.live_only ? "-" : "", COLUMNS(frame, page));
	buffer_add_text(order, COLUMNS(order, migrate_number, gfp_flags));
	settings->layout.orders[allocator][list] = buffer_text(order);
	return NULL;
}

static const char *usual_input(void)
{
	struct stat input;

	return fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode) ? "-" : "perf.data";
}

static struct error *run_stat(struct invocation *invocation)
{
	struct kmem_settings *settings = invocation->settings;
	struct kmem_layout *layout = &settings->layout;
	bool lacks_events = false;

	if (invocation->operands.count > 1)
		return error_usage("stat takes no operand; write -i %s",
				   invocation->operands.items[1]);
	layout->shows_allocator[KMEM_SLAB] |= !settings->has_allocator;
	if (layout->live_only && !layout->shows_allocator[KMEM_PAGE])
		tell("warning: --live has no effect without --page; for live slab objects, run "
		     "'kblame leaks'");
	TRY(apply_list_options(settings));
	for (int allocator = 0; allocator < KMEM_ALLOCATOR_COUNT; allocator++)
		for (int list = 0; list < KMEM_LIST_COUNT; list++)
			TRY(complete_order(settings, allocator, list));
	kmem_layout_complete(layout, &settings->report.table_names);
	settings->report.request.filters.all_tasks = true;
	/* perf kmem reads the kmem events alone. */
	settings->report.request.ignored_kinds = KINDS(EV_SLAB_BULK_ALLOC... EV_POOL_PAGE);
	settings->report.format = &layout->format;
	layout->ret_lacks_events = &lacks_events;

	struct error *error =
		report_on_trace(&settings->report, "slab pages", settings->input ?: usual_input(),
				&invocation->status);
	layout->ret_lacks_events = NULL;
	if (error || lacks_events)
		invocation->status = STATUS_PERF_FAILURE;
	return error;
}

static struct error *run_record(struct invocation *invocation)
{
	const struct kmem_settings *settings = invocation->settings;
	const bool *named = settings->layout.shows_allocator;

	return kmem_record(invocation, named[KMEM_SLAB], named[KMEM_PAGE]);
}

static struct error *run(struct invocation *invocation)
{
	const char *action = invocation->operands.items[0];

	if (action && text_equal(action, "stat"))
		return run_stat(invocation);
	if (action && text_in_words(action, RECORD_WORDS))
		return run_record(invocation);
	return action ? error_usage("'%s' is neither stat nor record%s", action,
				    nearest_in_words(action, "stat record").hint)
		      : error_usage("give the word stat or record");
}

static void deinit_settings(void *opaque)
{
	struct kmem_settings *settings = opaque;

	report_settings_deinit(&settings->report);
	VEC_FREE(&settings->list_options);
	for (int allocator = 0; allocator < KMEM_ALLOCATOR_COUNT; allocator++)
		for (int list = 0; list < KMEM_LIST_COUNT; list++)
			buffer_deinit(&settings->orders[allocator][list]);
}

#define AT(member) offsetof(struct kmem_settings, member)

/* clang-format off */
static const struct option_group kmem_options = { "As in perf kmem", OPTIONS(
	{ "input", 'i', "TRACE", "any trace (default: perf.data, or standard input if it is a pipe)",
	  option_text, AT(input) },
	{ "slab", 0, NULL, "the slab allocator (the default)", parse_slab },
	{ "page", 0, NULL, "the page allocator", parse_page },
	{ "caller", 0, NULL, "add the table of call sites", parse_caller },
	{ "alloc", 0, NULL, "add the table of addresses", parse_alloc },
	{ "sort", 's', "KEY[,KEY]", "order of the table named last, such as bytes,hit", parse_sort },
	{ "line", 'l', "N", "rows of the table named last", parse_line },
	{ "raw-ip", 0, NULL, "call sites as addresses", option_flag, AT(layout.raw_addresses) },
	{ "live", 0, NULL, "only the pages that are still allocated", option_flag,
	  AT(layout.live_only) },
	{ "time", 0, "START,STOP", "seconds on the trace's clock, or +1.5s from its start", parse_time,
	  AT(report.request) },
	{ "force", 'f', NULL, "accepted; a file's owner is never checked" },
	{ "verbose", 'v', NULL, "accepted; it adds nothing" }) };

const struct command kmem_command = {
	"kmem", .operands = "stat | record [COMMAND...]", .nested_commands = RECORD_WORDS,
	.verbs = "stat record", .nested = &kmem_record_command,
	.summary = "The options and the report of perf kmem",
	.groups = OPTION_GROUPS(&kmem_options, &symbol_options, &page_size_options, &reading_options),
	.examples = "kblame kmem --caller -s bytes -l 20 stat\n"
		    "kblame kmem stat --page --caller --live -i pages.data",
	.usage_status = STATUS_PERF_USAGE,
	.settings_size = sizeof(struct kmem_settings),
	.run = run,
	.deinit_settings = deinit_settings,
};
/* clang-format on */
