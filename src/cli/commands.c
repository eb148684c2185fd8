/* The table of commands. A topic that has no options of its own gets its command from here. */
#include <assert.h>

#include "analysis/sched/cgroups.h"
#include "analysis/trace/events.h"
#include "cli/driver/report.h"
#include "cli/driver/results.h"
#include "dropin/dropin.h"

extern const struct command why_command, html_command, open_command, record_command, pages_command,
	slab_command, leaks_command, sample_command, diff_command, check_command, merge_command,
	export_command, sql_command, profile_command, top_command, watch_command;

struct events_settings {
	struct report_settings report;
	text_list names;
};

static struct error *run_events(struct invocation *invocation)
{
	struct events_settings *settings = invocation->settings;

	plan_add_options(&settings->report.request.plan, &events_analysis, &settings->names);
	return run_report_command(invocation);
}

static void events_settings_deinit(void *settings)
{
	report_settings_deinit(settings);
	text_list_deinit(&((struct events_settings *)settings)->names);
}

/* clang-format off */
const struct command summary_command = {
	"summary", REPORT_COMMAND,
	.summary = "One screen on everything that the trace holds (the default)",
	.groups = OPTION_GROUPS(&grouping_options, USUAL_OPTIONS_WITH(&metric_output_options),
				&symbol_options, &page_size_options, &saving_options),
	.examples = "kblame perf.data\n"
		    "kblame --begin +2s --end +3.5s ~/lttng-traces/build\n"
		    "kblame cpu --by tree --comm 'cc1*,make' trace.dat",
};

static const struct command info_command = {
	"info", REPORT_COMMAND,
	.summary = "What the trace is, what it holds and what it lost",
	.groups = OPTION_GROUPS(&output_options, &reading_options, &lami_options),
	.examples = "kblame info perf.data\n"
		    "kblame info --table event_counts --limit 0 perf.data",
};

static const struct option_group event_options = { "Events", OPTIONS(
	{ "name", 0, "LIST", "only events whose name matches one of these globs", option_list,
	  offsetof(struct events_settings, names) }) };

static const struct command events_command = {
	"events", .operands = "TRACE", .settings_size = sizeof(struct events_settings),
	.run = run_events, .deinit_settings = events_settings_deinit,
	.summary = "The events themselves, with their fields",
	.groups = OPTION_GROUPS(&event_options, &selection_options, &period_window_options,
				&log_output_options, &reading_options, &lami_options),
	.examples = "kblame events --name 'sched_*' --cpu 2 --begin +1s --limit 50 perf.data\n"
		    "kblame events --comm nginx --format jsonl perf.data | jq .fields",
};

static const struct command periods_command = {
	"periods", REPORT_COMMAND,
	.summary = "How long it took from one event to another: requests, frames, calls",
	.groups = OPTION_GROUPS(&period_options, &latency_options, &selection_options,
				&output_options, &reading_options, &lami_options),
	.examples = "kblame periods --period 'tick : $evt.$name == \"app:tick\"' trace\n"
		    "kblame periods --top --period-captures 'req : url = $evt.url' \\\n"
		    "  --period 'req : $evt.$name == \"app:begin\" :\n"
		    "            $evt.$name == \"app:end\" && $evt.id == $begin.$evt.id' trace",
};

static const struct command *const written[] = {
	&summary_command, &why_command, &profile_command, &boot_command, &open_command, &html_command,
	&record_command, &top_command, &watch_command,
	&pages_command, &slab_command, &leaks_command, &kmem_command, &periods_command,
	&sample_command, &diff_command, &check_command, &merge_command, &export_command,
	&sql_command, &info_command, &events_command, &pybootchartgui_command,
};
/* clang-format on */

#define MOST_COMMANDS 64
#define MOST_GROUPS 12

static struct {
	const struct command *all[MOST_COMMANDS + 1];
	struct derived_command {
		struct command command;
		const struct option_group *groups[MOST_GROUPS];
		struct option_group culprits;
		struct option culprit_options[2];
	} derived[MOST_COMMANDS];
	size_t count;
} table;

static const struct command *derive(const struct topic *topic, struct derived_command *ret)
{
	const struct option_group *const usual[] = { USUAL_OPTIONS_WITH(
		topic == &cgroups_topic ? &metric_output_options : &output_options) };
	const struct option_group **next = ret->groups;
	bool has_latencies = false, has_tasks = false, names_functions = false;

	for (const struct analysis *const *each = analyses; *each; each++) {
		if ((*each)->topic != topic)
			continue;
		names_functions |= (*each)->prepare == scope_open_symbols;
		for (const struct table_offer *offer = (*each)->tables; offer->spec; offer++) {
			has_latencies |= offer->view == VIEW_TOP;
			has_tasks |= spec_has_tasks(offer->spec);
		}
	}
	ret->culprit_options[0] = (struct option){
		topic->culprit_option, 0,	    NULL,
		topic->culprit_help,   option_flag, offsetof(struct report_settings, culprits)
	};
	ret->culprits = (struct option_group){ "Culprits", ret->culprit_options };
	if (topic->culprit_option)
		*next++ = &ret->culprits;
	if (has_latencies)
		*next++ = &latency_options;
	if (names_functions)
		*next++ = &symbol_options;
	if (has_tasks)
		*next++ = &grouping_options;
	memcpy(next, usual, sizeof(usual));
	ret->command = (struct command){ topic->name, REPORT_COMMAND, .summary = topic->summary,
					 .examples = topic->examples, .groups = ret->groups };
	return &ret->command;
}

static bool is_listed(const char *name)
{
	for (size_t i = 0; i < table.count; i++)
		if (table.all[i]->name && text_equal(table.all[i]->name, name))
			return true;
	return false;
}

static void add_with_followers(const struct command *command)
{
	assert(table.count < MOST_COMMANDS);
	table.all[table.count++] = command;
	for (const struct analysis *const *each = analyses; *each && command->name; each++) {
		const struct topic *topic = (*each)->topic;

		if (topic->summary && !is_listed(topic->name) &&
		    text_equal(topic->listed_after, command->name))
			add_with_followers(derive(topic, &table.derived[table.count]));
	}
}

const struct command *const *all_commands(void)
{
	if (!table.count)
		for (size_t i = 0; i < ARRAY_SIZE(written); i++)
			add_with_followers(written[i]);
	return table.all;
}

const struct command *command_of_program(const char *program)
{
	for (size_t i = 0; i < ARRAY_SIZE(written); i++)
		if (written[i]->program && text_equal(written[i]->program, program))
			return written[i];
	return lttng_command_named(program);
}
