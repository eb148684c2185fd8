/* Every page frame that a block began at. It is large, and so is made only when asked for. */
#include "analysis/memory/page_request.h"
#include "analysis/memory/pages.h"
#include "model/memory/pages.h"

/* clang-format off */
static const struct table_spec frames_table = {
	"page_frames", "Pages by first frame, with the latest call site",
	.order = "live_pages,allocated_pages,frame,page,order,migrate_type,gfp_flags",
	COLUMNS({ "frame", "PFN", UNIT_ID, RULE_KEY, LEVEL_TEXT },
		{ "page", "PAGE", UNIT_ADDRESS, RULE_KEY, LEVEL_TEXT },
		ORDER_COLUMNS, GFP_COLUMNS(LEVEL_TEXT), CALL_SITE_COLUMNS_AS(RULE_SAME),
		{ "allocations", "ALLOCS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT },
		{ "allocated_pages", "PAGES", UNIT_PAGES, RULE_SUM, LEVEL_WIDE },
		{ "live_allocations", "LIVE BLOCKS", UNIT_COUNT, RULE_SUM, LEVEL_WIDE },
		{ "live_pages", "LIVE", UNIT_PAGES, RULE_SUM, LEVEL_TEXT }),
};
/* clang-format on */

struct frame_usage {
	struct key key;
	origin_id latest;
	uint64_t allocations, allocated_pages, live_pages;
};

struct frames_state {
	struct scope *scope;
	const struct pages *model;
	KEYED(struct frame_usage) frames;
	KEYED(struct { struct key key; }) requests;
};

static void begin(void *opaque)
{
	struct frames_state *state = opaque;

	state->model = model_use(state->scope->model, &pages_part);
}

static struct frame_usage *usage_of(struct frames_state *state, uint64_t frame,
				    const struct allocation *block)
{
	const struct origin *origin = &state->model->origins.all.items[block->origin];
	const void *request =
		KEYED_AT(&state->requests, origin->gfp_flags,
			 (uint64_t)origin->order << 32 | (uint32_t)origin->migrate_type);
	struct frame_usage *usage =
		KEYED_AT(&state->frames, frame,
			 (uint64_t)((const char *)request - (const char *)state->requests.items));

	usage->latest = block->origin;
	return usage;
}

static void on_change(void *opaque, const void *notice)
{
	struct frames_state *state = opaque;
	const struct memory_notice *change = notice;

	if (change->change != MEMORY_ALLOCATED || change->event->kind == EV_VMALLOC ||
	    !scope_selects_owner(state->scope, change->allocation))
		return;

	struct frame_usage *usage = usage_of(state, change->event->page.frame, change->allocation);
	usage->allocations++;
	usage->allocated_pages += change->amount;
}

static void add_live(void *opaque, uint64_t frame, const struct allocation *block, uint64_t pages)
{
	struct frames_state *state = opaque;

	if (frame != NO_FRAME && scope_selects_owner(state->scope, block))
		usage_of(state, pages_first_frame(state->model, frame, block), block)->live_pages +=
			pages;
}

static void report(void *opaque)
{
	struct frames_state *state = opaque;
	struct row row = { scope_table(state->scope, &frames_table) };
	bool are_pointers = state->model->frames_are_pointers;

	pages_visit_live(state->model, add_live, state);
	VEC_FOR_EACH(usage, &state->frames) {
		const struct origin *origin = &state->model->origins.all.items[usage->latest];
		uint64_t frame = usage->key.major;

		ROW_ADD(&row, cell_if(!are_pointers, cell_unsigned(frame)),
			cell_if(are_pointers, cell_unsigned(frame * PAGE_POINTER_UNIT_BYTES)));
		row_add_order(&row, origin);
		row_add_gfp(&row, state->scope, origin->gfp_flags);
		row_add_call_site(&row, state->scope, origin->call_site);
		ROW_ADD(&row, cell_unsigned(usage->allocations),
			cell_unsigned(usage->allocated_pages),
			cell_unsigned(usage->live_pages != 0), cell_unsigned(usage->live_pages));
		row_finish(&row);
	}
	if (state->model->origins.stacks.entries.count)
		warn_if_nameless(state->scope);
	if (scope_recorded(state->scope, EV_PAGE_FREE))
		return;
	table_blank(row.table, "live_allocations live_pages");
	scope_warn_not_recorded(state->scope, "pages", "mm_page_free events",
				"what is freed and what is live are unknown");
}

static void read_stacks(const struct scope *scope, struct read_request *reading)
{
	reading->stacks = true;
}

static void deinit(void *opaque)
{
	struct frames_state *state = opaque;

	KEYED_FREE(&state->frames);
	KEYED_FREE(&state->requests);
}

const struct analysis page_frames_analysis = {
	.topic = &pages_topic,
	.events = "mm_page_alloc events",
	.needs = KINDS(EV_PAGE_ALLOC),
	.parts = PARTS(&pages_part),
	.tables = TABLES({ &frames_table, VIEW_BY_NAME }),
	.adjust_reading = read_stacks,
	.prepare = scope_open_symbols,
	.state_size = sizeof(struct frames_state),
	.open = begin,
	.on[NOTICE_PAGES] = on_change,
	.report = report,
	.deinit = deinit,
};
