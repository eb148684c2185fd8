/* The page allocator: who allocates, from where, and who still holds the pages. */
#include "analysis/memory/pages.h"
#include "analysis/memory/page_request.h"
#include "analysis/memory/unconfirmed.h"
#include "base/sparse.h"
#include "model/memory/pages.h"

/* clang-format off */
#define USAGE_COLUMNS(level) \
	{ "allocations", "ALLOCS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT }, \
	{ "failures", "FAILED", UNIT_COUNT, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true }, \
	{ "allocated_pages", "PAGES", UNIT_PAGES, RULE_SUM, LEVEL_TEXT }, \
	{ "allocated_bytes", "ALLOCATED", UNIT_BYTES, RULE_SUM, LEVEL_WIDE }, \
	{ "frees", "FREES", UNIT_COUNT, RULE_SUM, LEVEL_WIDE }, \
	{ "freed_pages", "FREED", UNIT_PAGES, RULE_SUM, level }, \
	{ "released_pages", "RELEASED", UNIT_PAGES, RULE_SUM, LEVEL_WIDE }, \
	{ "retired_pages", "RETIRED", UNIT_PAGES, RULE_SUM, LEVEL_WIDE }, \
	{ "peak_pages", "PEAK", UNIT_PAGES, RULE_PEAK, level }, \
	{ "live_allocations", "LIVE BLOCKS", UNIT_COUNT, RULE_SUM, LEVEL_WIDE }, \
	{ "live_pages", "LIVE", UNIT_PAGES, RULE_SUM, LEVEL_TEXT }, \
	{ "unconfirmed_pages", "UNCONFIRMED", UNIT_PAGES, RULE_SUM, LEVEL_TEXT, \
	  .shown_unless_zero = true }, \
	{ "held_pages", "HELD PAGES", UNIT_PAGES, RULE_DIFFERENCE, LEVEL_WIDE, "live_pages", \
	  "unconfirmed_pages" }, \
	{ "live_bytes", "LIVE SIZE", UNIT_BYTES, RULE_SUM, LEVEL_TEXT, .has_bar = true }, \
	{ "unconfirmed_bytes", "UNCONFIRMED SIZE", UNIT_BYTES, RULE_SUM, LEVEL_WIDE }, \
	HELD_COLUMN(LEVEL_WIDE)

#define LIVE_FIRST "held_pages,live_pages,allocated_pages"

static const struct table_spec threads_table = {
	"page_threads", "Pages by task", .order = LIVE_FIRST,
	COLUMNS(TASK_COLUMNS, USAGE_COLUMNS(LEVEL_TEXT)),
};

static const struct table_spec callers_table = {
	"page_callers", "Pages by call site", .order = LIVE_FIRST ",call_site",
	COLUMNS(CALL_SITE_COLUMNS, USAGE_COLUMNS(LEVEL_WIDE)),
};

static const struct table_spec orders_table = {
	"page_orders", "Pages by order and migrate type", .order = LIVE_FIRST ",order,migrate_type",
	COLUMNS(ORDER_COLUMNS, USAGE_COLUMNS(LEVEL_WIDE)),
};

static const struct table_spec flags_table = {
	"page_flags", "Pages by GFP flags", .order = LIVE_FIRST ",gfp_flags",
	COLUMNS(GFP_COLUMNS(LEVEL_WIDE), { "label", "GFP", UNIT_TEXT, RULE_SAME, LEVEL_TEXT },
		USAGE_COLUMNS(LEVEL_WIDE)),
};

static const struct table_spec requests_table = {
	"page_requests", "Pages by call site and request",
	.order = LIVE_FIRST ",call_site,order,migrate_type,gfp_flags",
	COLUMNS(CALL_SITE_COLUMNS, ORDER_COLUMNS, GFP_COLUMNS(LEVEL_TEXT), USAGE_COLUMNS(LEVEL_WIDE)),
};

static const struct table_spec totals_table = {
	"page_totals", "All pages", .shape = SHAPE_TOTALS,
	COLUMNS(USAGE_COLUMNS(LEVEL_TEXT),
		{ "failed_pages", "FAILED PAGES", UNIT_PAGES, RULE_SUM, LEVEL_WIDE },
		{ "unmatched_frees", "UNMATCHED FREES", UNIT_COUNT, RULE_SUM, LEVEL_WIDE },
		{ "unmatched_pages", "UNMATCHED PAGES", UNIT_PAGES, RULE_SUM, LEVEL_WIDE },
		{ "page_size_bytes", "PAGE SIZE", UNIT_BYTES, RULE_SAME, LEVEL_TEXT }),
};
/* clang-format on */

#define COLUMNS_FROM_FREES                                                                 \
	"frees freed_pages released_pages retired_pages peak_pages live_pages live_bytes " \
	"unconfirmed_pages unconfirmed_bytes live_allocations unmatched_frees unmatched_pages"

struct usage {
	uint64_t allocations, allocated_pages;
	struct level pages;
	uint64_t frees, freed_pages; /* by whoever freed */
	uint64_t released_pages, retired_pages, failures, live_allocations, unconfirmed_pages;
};

struct pages_state {
	struct scope *scope;
	const struct pages *model;
	SPARSE(struct usage) tasks;
	VEC(struct usage) origins;
	VEC(struct level) sites;
	struct level pages;
	uint64_t failed_pages, unmatched_frees, unmatched_pages;
	struct map counted_blocks;
};

/* The rows that an allocation counts in. */
struct accounts {
	struct usage *owner, *origin;
	struct level *site;
};

ALWAYS_INLINE struct accounts accounts_of(struct pages_state *state, const struct allocation *block)
{
	return (struct accounts){
		SPARSE_AT(&state->tasks, block->owner), VEC_REACH(&state->origins, block->origin),
		VEC_REACH(&state->sites, state->model->origins.all.items[block->origin].site)
	};
}

ALWAYS_INLINE void hold(struct pages_state *state, struct accounts accounts, uint64_t pages)
{
	level_raise(&accounts.owner->pages, pages);
	level_raise(&accounts.origin->pages, pages);
	level_raise(accounts.site, pages);
	level_raise(&state->pages, pages);
}

static void seed(void *opaque, uint64_t frame, const struct allocation *block, uint64_t pages)
{
	struct pages_state *state = opaque;

	if (scope_selects_owner(state->scope, block))
		hold(state, accounts_of(state, block), pages);
}

static void begin(void *opaque)
{
	struct pages_state *state = opaque;

	state->model = model_use(state->scope->model, &pages_part);
	pages_visit_live(state->model, seed, state);
}

ALWAYS_INLINE void count_free(struct pages_state *state, const struct memory_notice *change)
{
	struct usage *usage = SPARSE_AT(&state->tasks, change->actor);

	usage->frees += !change->continues;
	usage->freed_pages += change->amount;
	if (change->allocation) {
		usage = VEC_REACH(&state->origins, change->allocation->origin);
		usage->frees += !change->continues;
		usage->freed_pages += change->amount;
	} else {
		state->unmatched_frees += !change->continues;
		state->unmatched_pages += change->amount;
	}
}

ALWAYS_INLINE void count_for_owner(struct usage *usage, enum memory_change change, uint64_t pages)
{
	if (change == MEMORY_ALLOCATED) {
		usage->allocations++;
		usage->allocated_pages += pages;
	} else if (change == MEMORY_FAILED) {
		usage->failures++;
	} else {
		*(change == MEMORY_FREED ? &usage->released_pages : &usage->retired_pages) += pages;
		usage->pages.live -= pages;
	}
}

static void on_change(void *opaque, const void *notice)
{
	struct pages_state *state = opaque;
	const struct memory_notice *change = notice;
	enum memory_change kind = change->change;
	uint64_t pages = change->amount;

	if ((kind == MEMORY_FREED || kind == MEMORY_UNMATCHED_FREE) &&
	    scope_selects(state->scope, change->actor, change->event->cpu))
		count_free(state, change);
	if (!change->allocation || !scope_selects_owner(state->scope, change->allocation))
		return;

	struct accounts accounts = accounts_of(state, change->allocation);
	count_for_owner(accounts.owner, kind, pages);
	count_for_owner(accounts.origin, kind, pages);
	if (kind == MEMORY_ALLOCATED) {
		hold(state, accounts, pages);
	} else if (kind == MEMORY_FAILED) {
		state->failed_pages += pages;
	} else {
		accounts.site->live -= pages;
		state->pages.live -= pages;
	}
}

/* A block counts once, however few of its pages are left. */
static void count_live_block(void *opaque, uint64_t frame, const struct allocation *block,
			     uint64_t pages)
{
	struct pages_state *state = opaque;
	uint64_t first = pages_first_frame(state->model, frame, block);

	if (!scope_selects_owner(state->scope, block))
		return;
	if (state->model->origins.all.items[block->origin].order) {
		if (map_get(&state->counted_blocks, first, block->born_ns) != MAP_MISSING)
			return;
		map_set(&state->counted_blocks, first, block->born_ns, 0);
	}

	struct accounts accounts = accounts_of(state, block);
	accounts.owner->live_allocations++;
	accounts.origin->live_allocations++;
}

static void count_unconfirmed(void *state, uint64_t frame, const struct allocation *block,
			      uint64_t pages)
{
	struct accounts accounts = accounts_of(state, block);

	accounts.owner->unconfirmed_pages += pages;
	accounts.origin->unconfirmed_pages += pages;
}

static bool is_used(const struct usage *usage)
{
	return usage->failures || usage->freed_pages || usage->pages.peak;
}

/* All but the peak, which does not add up. */
static void add_usage(struct usage *sum, const struct usage *part)
{
	sum->allocations += part->allocations;
	sum->allocated_pages += part->allocated_pages;
	sum->pages.live += part->pages.live;
	sum->frees += part->frees;
	sum->freed_pages += part->freed_pages;
	sum->released_pages += part->released_pages;
	sum->retired_pages += part->retired_pages;
	sum->failures += part->failures;
	sum->live_allocations += part->live_allocations;
	sum->unconfirmed_pages += part->unconfirmed_pages;
}

static void row_add_usage(struct row *row, const struct scope *scope, const struct usage *usage)
{
	ROW_ADD(row, cell_unsigned(usage->allocations), cell_unsigned(usage->failures),
		cell_unsigned(usage->allocated_pages),
		cell_page_bytes(scope, usage->allocated_pages), cell_unsigned(usage->frees),
		cell_unsigned(usage->freed_pages), cell_unsigned(usage->released_pages),
		cell_unsigned(usage->retired_pages), cell_unsigned(usage->pages.peak),
		cell_unsigned(usage->live_allocations), cell_unsigned(usage->pages.live),
		cell_unsigned(usage->unconfirmed_pages), cell_page_bytes(scope, usage->pages.live),
		cell_page_bytes(scope, usage->unconfirmed_pages));
}

static void report_tasks(struct pages_state *state)
{
	struct scope *scope = state->scope;
	struct row row = { scope_table(scope, &threads_table) };
	struct usage all = { .pages.peak = state->pages.peak };

	SPARSE_FOR_EACH(task, &state->tasks) {
		if (!is_used(SPARSE_AT(&state->tasks, task)))
			continue;
		add_usage(&all, SPARSE_AT(&state->tasks, task));
		ROW_ADD(&row, TASK_CELLS(scope, task));
		row_add_usage(&row, scope, SPARSE_AT(&state->tasks, task));
		row_finish(&row);
	}
	row.table = scope_table(scope, &totals_table);
	row_add_usage(&row, scope, &all);
	ROW_ADD(&row, cell_unsigned(state->failed_pages), cell_unsigned(state->unmatched_frees),
		cell_unsigned(state->unmatched_pages), cell_page_bytes(scope, 1));
	row_finish(&row);
}

static void report_callers(struct pages_state *state)
{
	struct scope *scope = state->scope;
	struct row row = { scope_table(scope, &callers_table) };
	KEYED(struct {
		struct key key;
		struct usage usage;
	})
	sites = { 0 };

	if (!state->model->origins.stacks.entries.count && state->model->origins.all.count) {
		row.table->is_unrecorded = true;
		if (scope->plan->tables.count == 1)
			warn_of_no_stacks(scope, "pages have no call sites");
		return;
	}
	for (origin_id id = 1; id < state->origins.count; id++) {
		const struct origin *origin = &state->model->origins.all.items[id];

		if (!is_used(&state->origins.items[id]))
			continue;

		struct usage *site = &KEYED_AT(&sites, origin->call_site, 0)->usage;
		add_usage(site, &state->origins.items[id]);
		site->pages.peak = VEC_REACH(&state->sites, origin->site)->peak;
	}
	VEC_FOR_EACH(site, &sites) {
		row_add_call_site(&row, scope, site->key.major);
		row_add_usage(&row, scope, &site->usage);
		row_finish(&row);
	}
	if (sites.count)
		warn_if_nameless(scope);
	KEYED_FREE(&sites);
}

static void report_origins(struct pages_state *state, const struct table_spec *spec)
{
	struct scope *scope = state->scope;

	if (!scope_wants(scope, spec))
		return;

	struct row row = { scope_table(scope, spec) };
	for (origin_id id = 1; id < state->origins.count; id++) {
		const struct origin *origin = &state->model->origins.all.items[id];

		if (!is_used(&state->origins.items[id]))
			continue;
		if (spec == &requests_table)
			row_add_call_site(&row, scope, origin->call_site);
		if (spec != &flags_table)
			row_add_order(&row, origin);
		if (spec != &orders_table)
			row_add_gfp(&row, scope, origin->gfp_flags);
		if (spec == &flags_table)
			row_add_gfp_label(&row, scope, origin->gfp_flags);
		row_add_usage(&row, scope, &state->origins.items[id]);
		row_finish(&row);
	}
	scope_merge_last_table(scope);
	if (spec == &requests_table && state->model->origins.stacks.entries.count)
		warn_if_nameless(scope);
}

static void report(void *opaque)
{
	struct pages_state *state = opaque;
	struct scope *scope = state->scope;
	size_t first = scope->tables.count;

	pages_visit_live(state->model, count_live_block, state);
	if (scope_recorded(scope, EV_PAGE_FREE))
		warn_of_doubts(scope, pages_visit_unconfirmed(scope, count_unconfirmed, state) &
					      DOUBT_OTHER_TASKS);
	report_tasks(state);
	if (scope_wants(scope, &callers_table))
		report_callers(state);
	report_origins(state, &orders_table);
	report_origins(state, &flags_table);
	report_origins(state, &requests_table);
	warn_of_unknown_page_size(scope);
	if (scope_recorded(scope, EV_PAGE_FREE))
		return;
	for (; first < scope->tables.count; first++)
		table_blank(scope->tables.items[first], COLUMNS_FROM_FREES);
	scope_warn_not_recorded(scope, "pages", "mm_page_free events",
				"what is freed and what is live are unknown");
}

static void adjust_reading(const struct scope *scope, struct read_request *reading)
{
	reading->stacks |=
		scope_wants(scope, &callers_table) || scope_wants(scope, &requests_table);
}

static void deinit(void *opaque)
{
	struct pages_state *state = opaque;

	SPARSE_FREE(&state->tasks);
	VEC_FREE(&state->origins);
	VEC_FREE(&state->sites);
	map_deinit(&state->counted_blocks);
}

const struct topic pages_topic = {
	"pages",
	.recording = RECORD_BY_DEFAULT,
};

const struct analysis pages_analysis = {
	.topic = &pages_topic,
	.events = "mm_page_alloc events",
	.needs = KINDS(EV_PAGE_ALLOC),
	.parts = PARTS(&pages_part),
	.tables = TABLES({ &threads_table, VIEW_MAIN, true }, { &callers_table, VIEW_MAIN },
			 { &orders_table, VIEW_MAIN }, { &flags_table, VIEW_MAIN },
			 { &totals_table, VIEW_MAIN, true }, { &requests_table, VIEW_BY_NAME }),
	.panels = PANELS({ "Pages still held", &totals_table,
			   "{held_pages} held[, {held_bytes}][; {unconfirmed_pages} unconfirmed]",
			   &threads_table, "{comm}[ {tid}]", "held_pages" }),
	.adjust_reading = adjust_reading,
	.prepare = scope_open_symbols,
	.state_size = sizeof(struct pages_state),
	.open = begin,
	.on[NOTICE_PAGES] = on_change,
	.report = report,
	.deinit = deinit,
};
