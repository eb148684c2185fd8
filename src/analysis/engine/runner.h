/*
 * A run while it is under way, for the ways of cutting it into windows.
 *
 * A run makes one pass, or first a survey where it needs what only the end tells, such as last
 * names. Its windowing then feeds the models up to each edge, and opens and closes the scopes.
 */
#pragma once

#include "analysis/engine/open_scope.h"
#include "analysis/engine/request.h"
#include "analysis/period/windows.h"

struct run {
	struct source *source;
	const struct request *request;
	const struct windowing *windowing;
	const struct run_sink *sink;
	struct outcome *outcome;
	struct read_request reading;
	first_tasks first;
	uint64_t begin_ns, end_ns; /* as asked for; the trace may end first */
	uint64_t history_edge_ns;  /* how far run_read_history() went */

	struct symbols *symbols;
	struct team *survey_team, *main_team;
	struct model *survey; /* the only one of its team */
	struct model *model;  /* of the first analysis; the only one, if they look back */

	const struct moves *moves; /* the survey's, if there are any and they matter */

	struct team *team; /* that the pass feeds */
	struct pass *pass;
	bool pass_ended;
	bool looks_back, writes_logs, needs_births;
	double progress_from, progress_span;

	struct scope scope;	       /* what all scopes start as */
	VEC(struct open_scope *) open; /* by window with periods, else just one; NULL once closed */
	struct period_windows windows;
	struct place_finder finder;
	struct losses losses;
};

struct run *run_new(struct source *source, const struct request *request,
		    const struct run_sink *sink, struct outcome *outcome);
void run_free(struct run *run);
DEFINE_FREEP(struct run *, run_free)

/* The steps of setting it up, in their order. A survey has its team and pass before the others. */
struct error *run_plan_reading(struct run *run);
bool run_needs_moves(const struct run *run);
void run_add_team(struct run *run, struct team **ret);
struct error *run_begin_pass(struct run *run);
struct error *run_prepare_analyses(struct run *run);
/* That does it too. Again, once the survey has met more tasks. */
void run_select_tasks(struct run *run);

struct windowing {
	/* Feeds a model that no scope listens to yet: the survey's, or one that keeps a history. */
	struct error *(*look_ahead)(struct run *run, struct model *model, uint64_t edge_ns);
	struct error *(*analyse)(struct run *run);
	bool needs_survey;
};

extern const struct windowing by_intervals, by_periods;

/* For analyses that look back: feeds the model all that they need, before any scope opens. */
struct error *run_read_history(struct run *run);

/* Feeds what comes before the edge. */
struct error *run_feed_before(struct run *run, uint64_t edge_ns);
/* The same, and what lies on the edge if the trace ends there. */
struct error *run_feed_until(struct run *run, uint64_t edge_ns);
/* Feeds what comes before an event that a survey has found. */
struct error *run_feed_to_place(struct run *run, struct event_place place);
bool run_ends_by(const struct run *run, uint64_t edge_ns);

/* As open_scope_new(). */
struct open_scope *run_new_scope(struct run *run, uint64_t begin_ns, bool *own_tasks,
				 bool holds_logs);
/* For one scope at a time. */
void run_open_scope(struct run *run, uint64_t begin_ns, uint64_t end_ns);
struct error *run_close_scope(struct run *run, uint64_t end_ns, bool is_last);
/* The two halves of closing. The first frees the scope. */
struct error *run_make_report(struct run *run, struct open_scope **open, uint64_t end_ns,
			      task_id period_task, struct report *report);
struct error *run_send_report(struct run *run, struct report *report);
