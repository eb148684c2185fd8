/*
 * An analysis listens to the model and fills tables. It is one file, and one line in the registry
 * in analysis/meson.build. Its command, its place in the summary, exports and the page, and what
 * `record --for` enables all follow from what it declares here.
 *
 * It has a zeroed state for each scope, which starts with a `struct scope *` that is set before
 * anything is called. Its listeners are subscribed while the scope is open. They clip spans of
 * time with scope_clip(), count a latency where it ends, and ask scope_selects() first. It never
 * prints, and keeps nothing between scopes: what must outlast one belongs in a model part.
 *
 * Its listeners run beside those of other strands, so they touch only its own state and model. All
 * else is called while no events are being fed.
 */
#pragma once

#include "analysis/engine/finding.h"
#include "config.h"
#include "read/source.h"

/* What makes a table appear. Any table can also be asked for by its name. */
enum view {
	VIEW_MAIN,
	VIEW_DETAIL, /* in JSON, but not in text */
	VIEW_TOP,
	VIEW_HISTOGRAM,
	VIEW_LOG,
	VIEW_CULPRITS, /* who or what was waited for: --blame, --locks */
	VIEW_BY_NAME,  /* too large or costly to be given unasked */
};

struct table_offer {
	const struct table_spec *spec;
	enum view view;
	bool in_summary;
	const struct latency_spec *latencies; /* whose classes its column `kind` holds */
	bool is_ingredient;		      /* its analysis's `combine` needs it, wanted or not */
};

/* The first is the one that CSV gives by default. */
#define TABLES(...) ((const struct table_offer[]){ __VA_ARGS__, { 0 } })

/*
 * In the text, each "{}" stands for a cell of the next column. A part in square brackets is left
 * out if a cell in it is unknown, or is a 0 that text would not show.
 */
struct phrase {
	const char *text, *columns;
};

/* clang-format off */
#define PHRASE(text, ...) { text, COLUMNS(__VA_ARGS__) }
/* clang-format on */

/* A box of the summary's text, about 48 columns wide, drawn from tables that are in_summary. */
struct panel {
	const char *title;
	const struct table_spec *totals;
	struct phrase headline; /* for the first row of `totals` */
	const struct table_spec *rows;
	struct phrase label;
	const char *value; /* the column to rank by; rows where it is 0 are left out */
};

#define PANELS(...) ((const struct panel[]){ __VA_ARGS__, { 0 } })

enum topic_export {
	EXPORT_USUAL_TABLES,
	EXPORT_ALL_TABLES,
	EXPORT_BY_NAME,
	EXPORT_NOTHING,
};

/* Each is in those before it too. */
enum topic_recording {
	RECORD_NOT_OFFERED,
	RECORD_IF_NAMED,
	RECORD_WITH_ALL,
	RECORD_BY_DEFAULT,
	RECORD_WITH_TASKS_ONLY,
};

/* What users ask for by name. Several analyses can serve one. */
struct topic {
	const char *name;
	/* With these it is a command, with the options that its tables can honour. */
	const char *summary, *examples;
	const char *listed_after;		   /* a command, in the help */
	const char *culprit_option, *culprit_help; /* for VIEW_CULPRITS */

	bool shows_findings; /* its command gives those of its analyses, as the summary does */

	enum topic_recording recording;
	const char *recording_option;	/* of `record`, if that is not --for and its name */
	const struct kind_set *records; /* if that is less than all that its analyses can use */
	bool is_seldom_needed;		/* so the summary does not say how to record it */
	enum topic_export export;
	/* It looks back or reads every event, which would change the other analyses' numbers. */
	bool needs_own_pass;
};

#define TOPIC(...) (&(const struct topic){ __VA_ARGS__ })

/* Its usual tables are on the HTML page. */
static inline bool topic_measures(const struct topic *topic)
{
	return topic->export == EXPORT_USUAL_TABLES && !topic->needs_own_pass;
}

struct analysis {
	const struct topic *topic;
	/* Another whose command shows all its tables: as its culprits, if it has that option. */
	const struct topic *also_in;
	const char *events;	  /* "this trace has no ...": "sched_switch events" */
	struct kind_set needs;	  /* it has results if any of these was recorded, or if empty */
	struct kind_set reads;	  /* beyond what the core and its parts read */
	struct kind_set may_read; /* its adjust_reading asks for these, if a table needs them */
	const struct model_part *const *parts;
	const struct table_offer *tables;
	const struct panel *panels;
	const struct finding_rule *findings;
	/* A summary, or the rest of its topic, spares its cost unless the trace declares a need. */
	bool is_rarely_recorded;
	bool needs_births;    /* the ages of live allocations, or lots_by_birth_in() its scope */
	bool hears_latencies; /* those of the others, through scope.latencies */
	/* It works from the model's history, so the trace is read before a scope opens. */
	bool looks_back;
	/* If it looks back: before the first event, so that it can keep less. */
	void (*expect_window)(struct scope *window);
	/* If it looks back: now and then past the window's end. Reading stops once it is false. */
	bool (*awaits_events)(const struct scope *window);

	/* These two get what all scopes start as. This one has no model yet. */
	void (*adjust_reading)(const struct scope *scope, struct read_request *reading);
	/* Once, before the first event, such as to configure a part or load symbols. */
	struct error *(*prepare)(const struct scope *scope);
	/* If it reads boot archives too: the whole run on one. */
	struct error *(*analyse_archive)(struct source *source, struct scope scope,
					 const struct run_sink *sink, struct outcome *outcome);

	size_t state_size;
	void (*open)(void *state);
	listener *on[NOTICE_KIND_COUNT];
	/*
	 * At the scope's end. It is called for events that were not recorded too, after which the
	 * rows are dropped, and the cells of a totals table made unknown.
	 */
	void (*report)(void *state);
	void (*deinit)(void *state);
	/* After --by has merged the rows, for cells that no rule of merging can give. */
	void (*combine)(struct report *report);
};

#define LETTER_FOR(name) "a"
#define ANALYSIS_COUNT (sizeof(REGISTRY(LETTER_FOR)) - 1)

/* In the order of the summary. Ends with NULL. */
extern const struct analysis *const analyses[];

/* NULL if there is none. */
const struct topic *topic_named(const char *name);

static inline bool analysis_serves(const struct analysis *analysis, const struct topic *topic)
{
	return topic && (analysis->topic == topic || analysis->also_in == topic);
}

/* Every kind of event that it makes use of: what a recording for it should hold. */
struct kind_set analysis_kinds(const struct analysis *analysis);

/* NULL if no analysis offers a table of that name. `ret_analysis` may be NULL. */
const struct table_offer *find_offer(const char *name, const struct analysis **ret_analysis);
/* Drops the tables that no panel or finding is drawn from. */
void plan_keep_panels_and_findings(struct plan *plan);
/* Asks for all that the summary is drawn from. */
void plan_add_summary(struct plan *plan);
/* Asks for a table, which must exist, and for the analysis that fills it. */
void plan_add_table(struct plan *plan, const struct table_spec *spec);
