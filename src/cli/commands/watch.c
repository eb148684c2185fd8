#include "analysis/sched/cgroups.h"
#include "base/text.h"
#include "cli/commands/record.h"
#include "cli/live/exporter.h"
#include "cli/live/feed.h"
#include "cli/live/saver.h"
#include "cli/live/triggers.h"
#include "output/whole_file.h"

#define USUAL_BEFORE_NS (10 * NS_PER_SECOND)
#define USUAL_AFTER_NS (2 * NS_PER_SECOND)
#define USUAL_COOL_DOWN_NS (10 * NS_PER_SECOND)
#define USUAL_KEEP_BYTES (1024 * MIB)
#define LOSSES_TOLD_EVERY_NS (60 * NS_PER_SECOND)

struct given_duration {
	uint64_t ns;
	bool is_given;
};

struct watch_settings {
	struct report_settings report;
	struct feed_settings feed;
	struct rule_settings rules;
	const char *folder, *command, *metrics_path;
	struct given_duration before, after, cool_down;
	uint64_t keep_bytes;
};

static void watch_settings_deinit(void *opaque)
{
	struct watch_settings *settings = opaque;

	report_settings_deinit(&settings->report);
	text_list_deinit(&settings->feed.analyses);
	VEC_FREE(&settings->rules.sources);
}

struct watcher {
	struct watch_settings *settings;
	struct live_feed feed;
	struct triggers triggers;
	struct incident incident; /* that waits for the time after it, or for the saver */
	struct saver saver;
	struct exporter exporter;
	uint64_t next_loss_ns, told_lost_events;
};

static void watcher_deinit(struct watcher *watcher)
{
	saver_deinit(&watcher->saver);
	feed_deinit(&watcher->feed);
	triggers_deinit(&watcher->triggers);
	incident_deinit(&watcher->incident);
	exporter_deinit(&watcher->exporter);
}

static uint64_t given_or(struct given_duration duration, uint64_t usual_ns)
{
	return duration.is_given ? duration.ns : usual_ns;
}

static struct error *check_options(const struct invocation *invocation)
{
	const struct watch_settings *settings = invocation->settings;

	if (invocation->operands.count)
		return error_usage(
			"'%s': it watches the running system; 'kblame check' takes a trace",
			*invocation->operands.items);
	if (settings->rules.sources.count && (!settings->folder || !*settings->folder))
		return error_usage("give -o DIR, for the recordings");
	if (settings->rules.sources.count)
		return NULL;
	if (!settings->metrics_path)
		return error_usage("give a rule with --when, or a file for --metrics");
	if (settings->folder || settings->command || settings->keep_bytes ||
	    settings->before.is_given || settings->after.is_given || settings->cool_down.is_given ||
	    settings->rules.baseline_path)
		return error_usage(
			"without --when, no recording is saved, so the options for those "
			"have no use");
	return NULL;
}

static void tell_cost(struct kind_set asked, struct kind_set needed)
{
	if (kinds_overlap(kinds_without(needed, asked),
			  KINDS(EV_SYSCALL_ENTRY, EV_IRQ_ENTRY, EV_PAGE_ALLOC, EV_SLAB_ALLOC,
				EV_NET_SEND)))
		tell("the rules need more than the light events, which can slow busy programs "
		     "severalfold");
}

static struct error *start(struct watcher *watcher)
{
	struct watch_settings *settings = watcher->settings;
	struct request *request = &settings->report.request;
	struct kind_set asked = feed_kinds(&settings->feed), kinds = asked;

	request->window.interval_ns = request->window.interval_ns ?: USUAL_LIVE_INTERVAL_NS;
	request->jobs = 1;
	watcher->triggers.after_ns = given_or(settings->after, USUAL_AFTER_NS);
	watcher->triggers.cool_down_ns = given_or(settings->cool_down, USUAL_COOL_DOWN_NS);
	TRY(triggers_load(&watcher->triggers, &settings->rules, &settings->report, &kinds));
	if (settings->metrics_path)
		plan_add_table(&request->plan, &cgroups_table);
	TRY(plan_output(settings->metrics_path));
	watcher->triggers.filters = &request->filters;
	watcher->exporter.path = settings->metrics_path;
	watcher->feed.request = request;
	watcher->feed.past_ns = add_saturating(given_or(settings->before, USUAL_BEFORE_NS),
					       request->window.interval_ns);
	TRY(feed_start(&watcher->feed, &settings->feed, kinds));
	if (settings->folder)
		TRY(saver_open(&watcher->saver, settings->folder,
			       settings->keep_bytes ?: USUAL_KEEP_BYTES, settings->command));
	tell_cost(asked, kinds);
	tell("watching%s", settings->feed.duration_ns ? "" : "; press Ctrl-C to stop");
	return NULL;
}

static void tell_losses(struct watcher *watcher, const struct report *report)
{
	uint64_t untold = watcher->feed.lost_events - watcher->told_lost_events;

	if (!untold || (report->end_ns < watcher->next_loss_ns && !report->is_last))
		return;
	feed_tell_losses(untold);
	watcher->told_lost_events += untold;
	watcher->next_loss_ns = report->end_ns + LOSSES_TOLD_EVERY_NS;
}

static struct flight_file span_of_incident(const struct watcher *watcher)
{
	const struct incident *incident = &watcher->incident;
	uint64_t before_ns = given_or(watcher->settings->before, USUAL_BEFORE_NS);
	struct flight_file file = { .core_begin_ns = UINT64_MAX };

	VEC_FOR_EACH(hit, &incident->hits) {
		file.core_begin_ns = MIN(file.core_begin_ns, hit->begin_ns);
		file.core_end_ns = hit->end_ns;
	}

	/* It may have held from its interval's start. */
	uint64_t held_ns =
		incident->hits.items->end_ns -
		MIN(incident->hits.items->end_ns, watcher->feed.request->window.interval_ns);
	file.begin_ns = MIN(held_ns - MIN(held_ns, before_ns), file.core_begin_ns);
	file.end_ns = add_saturating(file.core_end_ns, watcher->triggers.after_ns);
	return file;
}

static void save_if_due(struct watcher *watcher)
{
	struct live_feed *feed = &watcher->feed;

	if (!watcher->incident.hits.count)
		return;

	struct flight_file file = span_of_incident(watcher);
	feed->pinned_ns = MAX(file.begin_ns, 1);

	/* The time after is not worth the stall itself. */
	bool is_due = feed->outcome.end_ns >= file.end_ns || feed->is_over ||
		      feed_will_drop(feed, file.core_begin_ns);
	if (!is_due || saver_is_busy(&watcher->saver))
		return;
	saver_start(&watcher->saver, feed->flight, file, &watcher->incident);
	incident_deinit(&watcher->incident);
	feed->pinned_ns = 0;
}

static struct error *take_turn(struct watcher *watcher)
{
	CLEANUP(report_deinit) struct report report = { 0 };
	struct saver *saver = &watcher->saver;

	TRY(feed_wait(&watcher->feed, &saver->errand.fd, saver_is_busy(saver), &report));
	saver_go_on(saver, watcher->feed.is_over);
	if (report.tables.count) {
		tell_losses(watcher, &report);
		watcher->exporter.lost_events = watcher->feed.lost_events;
		watcher->exporter.recordings = saver->saved_count;
		if (watcher->exporter.path)
			exporter_add(&watcher->exporter, &report);
		triggers_check(&watcher->triggers, &report, &watcher->feed.outcome,
			       &watcher->incident);
	}
	save_if_due(watcher);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	CLEANUP(watcher_deinit) struct watcher watcher = { invocation->settings };

	TRY(check_options(invocation));
	TRY(start(&watcher));
	while (!watcher.feed.is_over)
		TRY(take_turn(&watcher));
	saver_go_on(&watcher.saver, true);
	watcher.exporter.recordings = watcher.saver.saved_count;
	if (watcher.exporter.path)
		exporter_finish(&watcher.exporter);
	/* From here on, a signal ends us at once. */
	flight_free(TAKE(watcher.feed.flight));
	saver_await_commands(&watcher.saver);
	if (watcher.saver.has_failed || watcher.exporter.has_failed)
		invocation->status = STATUS_BAD_INPUT;
	return NULL;
}

static struct error *parse_duration(void *target, const char *value)
{
	struct given_duration *duration = target;

	duration->is_given = true;
	return option_duration(&duration->ns, value);
}

#define AT(member) offsetof(struct watch_settings, member)

/* clang-format off */
static const struct option_group rule_options = { "When", OPTIONS(
	{ "when", 0, "RULE", "as for 'kblame check', but one row is enough (repeatable)", option_rule,
	  AT(rules) },
	{ "rules", 0, "FILE", "a rule on each line; # starts a comment", option_rules_file, AT(rules) },
	{ "baseline", 0, "INPUT", "the trace or saved result that 'baseline' stands for", option_text,
	  AT(rules.baseline_path) },
	{ "cool-down", 0, "DURATION", "a rule's rest after its recording (default: 10s)",
	  parse_duration, AT(cool_down) }) };

static const struct option_group output_to_folder = { "What it writes", OPTIONS(
	{ "output", 'o', "DIR", "for the recordings and their texts", option_text, AT(folder) },
	{ "before", 0, "DURATION", "how much a recording has before the rule held (default: 10s)",
	  parse_duration, AT(before) },
	{ "after", 0, "DURATION", "and after it (default: 2s)", parse_duration, AT(after) },
	{ "keep", 0, "SIZE", "beyond this, its own oldest are deleted (default: 1G)", option_size,
	  AT(keep_bytes) },
	{ "exec", 0, "COMMAND", "run by sh after each, with the recording as $1 and its text as $2",
	  option_text, AT(command) },
	{ "metrics", 0, "FILE", "keep time lost by cgroup and cause there, for node_exporter",
	  option_text, AT(metrics_path) }) };

static const struct option_group feed_options = FEED_OPTIONS(AT(feed));

const struct command watch_command = {
	"watch",
	.operands = "",
	.summary = "Keep the last seconds, and save and explain them when a rule holds",
	.examples = "sudo kblame watch --when 'sched_threads[comm=nginx].wakeup_wait_max_ns > 100ms' -o stalls\n"
		    "sudo kblame watch --when 'disks.service_max_ns > 1s' --when 'count(oom_kills) > 0' -o stalls\n"
		    "sudo kblame watch --metrics /var/lib/prometheus/node-exporter/kblame.prom",
	.groups = OPTION_GROUPS(&rule_options, &output_to_folder, &live_selection_options, &feed_options),
	.settings_size = sizeof(struct watch_settings),
	.run = run,
	.deinit_settings = watch_settings_deinit,
};
/* clang-format on */
