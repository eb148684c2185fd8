/* The kernel's heap: who allocates, from where, and who still holds it. */
#include "analysis/memory/slab.h"
#include "analysis/memory/unconfirmed.h"
#include "base/sparse.h"
#include "model/memory/slab.h"

/* clang-format off */
/* Text has no room for all: the two levels are those of what matters for sites and for tasks. */
#define USAGE_COLUMNS(hits, of_sites, of_tasks) \
	{ hits, "ALLOCS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT }, \
	{ "requested_bytes", "REQUESTED", UNIT_BYTES, RULE_SUM, LEVEL_WIDE }, \
	{ "allocated_bytes", "ALLOCATED", UNIT_BYTES, RULE_SUM, LEVEL_TEXT }, \
	{ "wasted_bytes", "WASTED", UNIT_BYTES, RULE_DIFFERENCE, LEVEL_WIDE, \
	  "allocated_bytes", "requested_bytes" }, \
	{ "fragmentation", "FRAG", UNIT_RATIO, RULE_QUOTIENT, of_sites, \
	  "wasted_bytes", "allocated_bytes" }, \
	{ "remote_allocations", "REMOTE", UNIT_COUNT, RULE_SUM, LEVEL_WIDE }, \
	{ "failures", "FAILED", UNIT_COUNT, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true }, \
	{ "frees", "FREES", UNIT_COUNT, RULE_SUM, LEVEL_WIDE }, \
	{ "freed_bytes", "FREED", UNIT_BYTES, RULE_SUM, of_tasks }, \
	{ "released_bytes", "RELEASED", UNIT_BYTES, RULE_SUM, LEVEL_WIDE }, \
	{ "retired_bytes", "RETIRED", UNIT_BYTES, RULE_SUM, LEVEL_WIDE }, \
	{ "pingpong", "PINGPONG", UNIT_COUNT, RULE_SUM, of_sites }, \
	{ "lifetimes", NULL, UNIT_COUNT, RULE_SUM, LEVEL_HIDDEN }, \
	{ "lifetime_total_ns", NULL, UNIT_NS, RULE_SUM, LEVEL_HIDDEN }, \
	{ "lifetime_mean_ns", "LIFETIME", UNIT_NS, RULE_QUOTIENT, of_sites, \
	  "lifetime_total_ns", "lifetimes" }, \
	{ "lifetime_max_ns", "LONGEST", UNIT_NS, RULE_MAX, LEVEL_WIDE }, \
	{ "peak_bytes", "PEAK", UNIT_BYTES, RULE_PEAK, of_tasks }, \
	{ "live_objects", "OBJECTS", UNIT_COUNT, RULE_SUM, LEVEL_WIDE }, \
	{ "live_bytes", "LIVE", UNIT_BYTES, RULE_SUM, LEVEL_TEXT, .has_bar = true }, \
	UNCONFIRMED_COLUMN, HELD_COLUMN(LEVEL_WIDE)

#define HELD_FIRST "held_bytes,live_bytes,allocated_bytes"

static const struct table_spec callers_table = {
	"slab_callers", "Slab by call site", .order = HELD_FIRST ",call_site",
	COLUMNS(CALL_SITE_COLUMNS, USAGE_COLUMNS("hits", LEVEL_TEXT, LEVEL_WIDE)),
};

static const struct table_spec threads_table = {
	"slab_threads", "Slab by task", .order = HELD_FIRST,
	COLUMNS(TASK_COLUMNS, USAGE_COLUMNS("allocations", LEVEL_WIDE, LEVEL_TEXT)),
};

static const struct table_spec caches_table = {
	"slab_caches", "Slab by cache; by size where no event names it",
	.order = HELD_FIRST ",cache,object_bytes",
	COLUMNS({ "cache", "CACHE", UNIT_TEXT, RULE_KEY, LEVEL_TEXT },
		{ "object_bytes", "SIZE", UNIT_BYTES, RULE_KEY, LEVEL_TEXT },
		USAGE_COLUMNS("allocations", LEVEL_TEXT, LEVEL_WIDE)),
};

static const struct table_spec addresses_table = {
	"slab_addresses", "Slab by address", .order = HELD_FIRST ",address",
	COLUMNS({ "address", "ADDRESS", UNIT_ADDRESS, RULE_KEY, LEVEL_TEXT },
		USAGE_COLUMNS("hits", LEVEL_TEXT, LEVEL_WIDE)),
};

static const struct table_spec totals_table = {
	"slab_totals", "All slab objects", .shape = SHAPE_TOTALS,
	COLUMNS(USAGE_COLUMNS("allocations", LEVEL_TEXT, LEVEL_TEXT),
		{ "retirements", "RETIREMENTS", UNIT_COUNT, RULE_SUM, LEVEL_WIDE },
		{ "unmatched_frees", "UNMATCHED FREES", UNIT_COUNT, RULE_SUM, LEVEL_WIDE },
		{ "double_frees", "DOUBLE FREES", UNIT_COUNT, RULE_SUM, LEVEL_WIDE },
		{ "null_frees", "NULL FREES", UNIT_COUNT, RULE_SUM, LEVEL_WIDE }),
};

static const struct table_spec lifetimes_table = {
	"slab_lifetimes", "How long freed slab objects had lived", .shape = SHAPE_FIXED,
	COLUMNS({ "from_ns", "FROM", UNIT_NS, RULE_KEY, LEVEL_TEXT },
		{ "below_ns", "BELOW", UNIT_NS, RULE_KEY, LEVEL_TEXT },
		{ "count", "OBJECTS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT, .has_bar = true }),
};
/* clang-format on */

#define COLUMNS_FROM_FREES                                                                   \
	"frees freed_bytes released_bytes retired_bytes pingpong lifetimes lifetime_max_ns " \
	"peak_bytes live_objects live_bytes unconfirmed_bytes retirements unmatched_frees "  \
	"double_frees null_frees"

struct usage {
	uint64_t allocations, requested_bytes, allocated_bytes;
	struct level bytes;
	uint64_t live_objects, unconfirmed_bytes;
	uint64_t frees, freed_bytes; /* by whoever freed */
	uint64_t released_bytes, pingpong, lifetimes, lifetime_total_ns, lifetime_max_ns;
	uint64_t retired_bytes, remote_allocations, failures;
};

struct address_usage {
	struct key key;
	struct usage usage;
};

struct slab_state {
	struct scope *scope;
	const struct slab *slab;
	SPARSE(struct usage) tasks;
	VEC(struct usage) origins;
	VEC(struct level) sites;
	struct level bytes;
	bool by_address;
	KEYED(struct address_usage) addresses;

	uint64_t oddities[MEMORY_NULL_FREE + 1]; /* by change */
	uint64_t lifetimes[HISTOGRAM_OCTAVES];
	bool lacks_topology; /* a node was asked for on a CPU whose own is unknown */
};

/* Applies a statement to `usage`, for each of the rows that an object counts in. */
#define IN_EACH_USAGE(state, task, origin, address, ...)                           \
	do {                                                                       \
		struct usage *usage = SPARSE_AT(&(state)->tasks, task);            \
		__VA_ARGS__;                                                       \
		usage = VEC_REACH(&(state)->origins, origin);                      \
		__VA_ARGS__;                                                       \
		if (UNLIKELY((state)->by_address) && (address)) {                  \
			usage = &KEYED_AT(&(state)->addresses, address, 0)->usage; \
			__VA_ARGS__;                                               \
		}                                                                  \
	} while (0)

ALWAYS_INLINE struct level *site_of(struct slab_state *state, const struct allocation *object)
{
	return VEC_REACH(&state->sites, state->slab->origins.all.items[object->origin].site);
}

ALWAYS_INLINE void hold(struct usage *usage, uint64_t size_bytes)
{
	level_raise(&usage->bytes, size_bytes);
	usage->live_objects++;
}

ALWAYS_INLINE void let_go(struct usage *usage, uint64_t size_bytes)
{
	usage->bytes.live -= size_bytes;
	usage->live_objects--;
}

static void seed(void *opaque, uint64_t address, const struct allocation *object,
		 uint64_t size_bytes)
{
	struct slab_state *state = opaque;

	if (!scope_selects_owner(state->scope, object))
		return;
	IN_EACH_USAGE(state, object->owner, object->origin, address, hold(usage, size_bytes));
	level_raise(site_of(state, object), size_bytes);
	level_raise(&state->bytes, size_bytes);
}

static void count_unconfirmed(void *opaque, uint64_t address, const struct allocation *object,
			      uint64_t size_bytes)
{
	struct slab_state *state = opaque;

	IN_EACH_USAGE(state, object->owner, object->origin, address,
		      usage->unconfirmed_bytes += size_bytes);
}

static void begin(void *opaque)
{
	struct slab_state *state = opaque;

	state->slab = model_use(state->scope->model, &slab_part);
	state->by_address = scope_wants(state->scope, &addresses_table);
	slab_visit_live(state->slab, seed, state);
}

static void count_named_node(struct slab_state *state, const struct memory_notice *change)
{
	const struct event *event = change->event;
	int32_t own_node = machine_node_of(&state->scope->model->info->machine, event->cpu);

	state->lacks_topology |= own_node < 0;
	IN_EACH_USAGE(state, change->actor, change->allocation->origin, event->slab.address,
		      usage->remote_allocations += event->slab.node != own_node);
}

ALWAYS_INLINE void count_allocation(struct slab_state *state, const struct memory_notice *change)
{
	const struct allocation *object = change->allocation;
	uint64_t size_bytes = change->amount, requested_bytes = change->event->slab.requested_bytes;

	if (!scope_selects_owner(state->scope, object))
		return;
	IN_EACH_USAGE(state, object->owner, object->origin, change->event->slab.address, {
		usage->allocations++;
		usage->requested_bytes += requested_bytes;
		usage->allocated_bytes += size_bytes;
		hold(usage, size_bytes);
	});
	level_raise(site_of(state, object), size_bytes);
	level_raise(&state->bytes, size_bytes);
	if (UNLIKELY(change->event->slab.node >= 0))
		count_named_node(state, change);
}

ALWAYS_INLINE void count_free(struct slab_state *state, const struct memory_notice *change)
{
	const struct allocation *object = change->allocation;
	const struct event *event = change->event;
	uint64_t size_bytes = change->amount;

	if (scope_selects(state->scope, change->actor, event->cpu))
		IN_EACH_USAGE(state, change->actor, object->origin, event->slab.address, {
			usage->frees++;
			usage->freed_bytes += size_bytes;
		});
	if (!scope_selects_owner(state->scope, object))
		return;

	/* In a gap, the address may have been freed and allocated again. */
	bool is_timed = !model_gap_since(state->scope->model, object->born_ns);
	uint64_t lifetime_ns = is_timed ? event->time_ns - object->born_ns : 0;
	bool has_moved = event->cpu != object->cpu;

	IN_EACH_USAGE(state, object->owner, object->origin, event->slab.address, {
		let_go(usage, size_bytes);
		usage->released_bytes += size_bytes;
		usage->pingpong += has_moved;
		usage->lifetimes += is_timed;
		usage->lifetime_total_ns = add_saturating(usage->lifetime_total_ns, lifetime_ns);
		usage->lifetime_max_ns = MAX(usage->lifetime_max_ns, lifetime_ns);
	});
	site_of(state, object)->live -= size_bytes;
	state->bytes.live -= size_bytes;
	state->lifetimes[lifetime_ns ? 64 - __builtin_clzll(lifetime_ns) : 0] += is_timed;
}

static NEVER_INLINE void count_oddity(struct slab_state *state, const struct memory_notice *change)
{
	const struct allocation *object = change->allocation;

	if (!scope_selects_owner(state->scope, object))
		return;
	state->oddities[change->change]++;
	if (change->change != MEMORY_RETIRED) {
		IN_EACH_USAGE(state, object->owner, object->origin, change->event->slab.address,
			      ++*(change->change == MEMORY_FAILED ? &usage->failures
								  : &usage->allocations));
		return;
	}
	IN_EACH_USAGE(state, object->owner, object->origin, change->event->slab.address, {
		let_go(usage, change->amount);
		usage->retired_bytes += change->amount;
	});
	site_of(state, object)->live -= change->amount;
	state->bytes.live -= change->amount;
}

static void on_change(void *opaque, const void *notice)
{
	struct slab_state *state = opaque;
	const struct memory_notice *change = notice;

	if (change->change == MEMORY_ALLOCATED)
		count_allocation(state, change);
	else if (change->change == MEMORY_FREED)
		count_free(state, change);
	else if (change->allocation)
		count_oddity(state, change);
	else if (scope_selects(state->scope, change->actor, change->event->cpu))
		state->oddities[change->change]++;
}

static bool is_used(const struct usage *usage)
{
	return usage->allocations || usage->failures || usage->frees || usage->bytes.peak;
}

/* All but the peak, which does not add up. */
static void add_usage(struct usage *sum, const struct usage *part)
{
	sum->allocations += part->allocations;
	sum->requested_bytes += part->requested_bytes;
	sum->allocated_bytes += part->allocated_bytes;
	sum->bytes.live += part->bytes.live;
	sum->live_objects += part->live_objects;
	sum->unconfirmed_bytes += part->unconfirmed_bytes;
	sum->frees += part->frees;
	sum->freed_bytes += part->freed_bytes;
	sum->released_bytes += part->released_bytes;
	sum->pingpong += part->pingpong;
	sum->lifetimes += part->lifetimes;
	sum->lifetime_total_ns = add_saturating(sum->lifetime_total_ns, part->lifetime_total_ns);
	sum->lifetime_max_ns = MAX(sum->lifetime_max_ns, part->lifetime_max_ns);
	sum->retired_bytes += part->retired_bytes;
	sum->remote_allocations += part->remote_allocations;
	sum->failures += part->failures;
}

static void row_add_usage(struct row *row, const struct usage *usage)
{
	ROW_ADD(row, cell_unsigned(usage->allocations), cell_unsigned(usage->requested_bytes),
		cell_unsigned(usage->allocated_bytes), cell_unsigned(usage->remote_allocations),
		cell_unsigned(usage->failures), cell_unsigned(usage->frees),
		cell_unsigned(usage->freed_bytes), cell_unsigned(usage->released_bytes),
		cell_unsigned(usage->retired_bytes), cell_unsigned(usage->pingpong),
		cell_unsigned(usage->lifetimes),
		cell_if(usage->lifetime_total_ns != UINT64_MAX,
			cell_unsigned(usage->lifetime_total_ns)),
		cell_if(usage->lifetimes, cell_unsigned(usage->lifetime_max_ns)),
		cell_unsigned(usage->bytes.peak), cell_unsigned(usage->live_objects),
		cell_unsigned(usage->bytes.live), cell_unsigned(usage->unconfirmed_bytes));
}

static void report_tasks(struct slab_state *state)
{
	struct row row = { scope_table(state->scope, &threads_table) };
	struct usage all = { .bytes.peak = state->bytes.peak };

	SPARSE_FOR_EACH(task, &state->tasks) {
		if (!is_used(SPARSE_AT(&state->tasks, task)))
			continue;
		add_usage(&all, SPARSE_AT(&state->tasks, task));
		ROW_ADD(&row, TASK_CELLS(state->scope, task));
		row_add_usage(&row, SPARSE_AT(&state->tasks, task));
		row_finish(&row);
	}
	row.table = scope_table(state->scope, &totals_table);
	row_add_usage(&row, &all);
	ROW_ADD(&row, cell_unsigned(state->oddities[MEMORY_RETIRED]),
		cell_unsigned(state->oddities[MEMORY_UNMATCHED_FREE]),
		cell_unsigned(state->oddities[MEMORY_DOUBLE_FREE]),
		cell_unsigned(state->oddities[MEMORY_NULL_FREE]));
	row_finish(&row);
}

static void report_callers(struct slab_state *state)
{
	struct row row = { scope_table(state->scope, &callers_table) };
	KEYED(struct address_usage) sites = { 0 };

	for (origin_id id = 1; id < state->origins.count; id++) {
		const struct origin *origin = &state->slab->origins.all.items[id];

		if (!is_used(&state->origins.items[id]))
			continue;

		struct usage *site = &KEYED_AT(&sites, origin->call_site, 0)->usage;
		add_usage(site, &state->origins.items[id]);
		site->bytes.peak = VEC_REACH(&state->sites, origin->site)->peak;
	}
	VEC_FOR_EACH(site, &sites) {
		row_add_call_site(&row, state->scope, site->key.major);
		row_add_usage(&row, &site->usage);
		row_finish(&row);
	}
	make_room_for_source(state->scope, row.table, "pingpong lifetime_mean_ns");
	if (sites.count)
		warn_if_nameless(state->scope);
	KEYED_FREE(&sites);
}

static void report_caches(struct slab_state *state)
{
	struct row row = { scope_table(state->scope, &caches_table) };

	for (origin_id id = 1; id < state->origins.count; id++) {
		const struct origin *origin = &state->slab->origins.all.items[id];

		if (!is_used(&state->origins.items[id]))
			continue;
		ROW_ADD(&row, cell_text(origin->cache), cell_unsigned(origin->allocated_bytes));
		row_add_usage(&row, &state->origins.items[id]);
		row_finish(&row);
	}
	scope_merge_last_table(state->scope);
}

static void report_addresses(struct slab_state *state)
{
	struct row row = { scope_table(state->scope, &addresses_table) };

	VEC_FOR_EACH(address, &state->addresses) {
		ROW_ADD(&row, cell_unsigned(address->key.major));
		row_add_usage(&row, &address->usage);
		row_finish(&row);
	}
}

static void report_lifetimes(struct slab_state *state)
{
	struct table *table = scope_table(state->scope, &lifetimes_table);
	unsigned first = 0, end = HISTOGRAM_OCTAVES;

	while (first < end && !state->lifetimes[first])
		first++;
	while (first < end && !state->lifetimes[end - 1])
		end--;
	for (unsigned bits = first; bits < end; bits++)
		TABLE_ADD(table, cell_unsigned(bits ? UINT64_C(1) << (bits - 1) : 0),
			  cell_unsigned(add_saturating(low_bits_mask(bits), 1)),
			  cell_unsigned(state->lifetimes[bits]));
	table->is_unrecorded = !scope_recorded(state->scope, EV_SLAB_FREE);
}

static void report(void *opaque)
{
	struct slab_state *state = opaque;
	struct scope *scope = state->scope;
	bool has_frees = scope_recorded(scope, EV_SLAB_FREE);
	size_t first = scope->tables.count;

	if (has_frees)
		warn_of_doubts(scope, slab_visit_unconfirmed(scope, count_unconfirmed, state) &
					      DOUBT_OTHER_TASKS);
	report_tasks(state);
	if (scope_wants(scope, &callers_table))
		report_callers(state);
	if (scope_wants(scope, &caches_table))
		report_caches(state);
	report_addresses(state);
	report_lifetimes(state);
	for (; first < scope->tables.count; first++) {
		if (!has_frees)
			table_blank(scope->tables.items[first], COLUMNS_FROM_FREES);
		if (state->lacks_topology)
			table_blank(scope->tables.items[first], "remote_allocations");
	}
	if (!has_frees)
		scope_warn_not_recorded(scope, "slab", "kfree or kmem_cache_free events",
					"what is freed and what is live are unknown");
}

static void adjust_reading(const struct scope *scope, struct read_request *reading)
{
	reading->cache_names |= scope_wants(scope, &caches_table);
}

static void deinit(void *opaque)
{
	struct slab_state *state = opaque;

	SPARSE_FREE(&state->tasks);
	VEC_FREE(&state->origins);
	VEC_FREE(&state->sites);
	KEYED_FREE(&state->addresses);
}

const struct topic slab_topic = {
	"slab",
	.recording = RECORD_WITH_ALL,
};

const struct analysis slab_analysis = {
	.topic = &slab_topic,
	.events = "kmalloc or kmem_cache_alloc events",
	.needs = KINDS(EV_SLAB_ALLOC),
	.parts = PARTS(&slab_part),
	.tables = TABLES({ &callers_table, VIEW_MAIN, true }, { &threads_table, VIEW_MAIN, true },
			 { &caches_table, VIEW_MAIN }, { &totals_table, VIEW_MAIN, true },
			 { &lifetimes_table, VIEW_HISTOGRAM }, { &addresses_table, VIEW_BY_NAME }),
	.panels = PANELS({ "Slab still held", &totals_table,
			   "{held_bytes} held[, {unconfirmed_bytes} unconfirmed]", &threads_table,
			   "{comm}[ {tid}]", "held_bytes" }),
	.adjust_reading = adjust_reading,
	.prepare = scope_open_symbols,
	.state_size = sizeof(struct slab_state),
	.open = begin,
	.on[NOTICE_SLAB] = on_change,
	.report = report,
	.deinit = deinit,
};
