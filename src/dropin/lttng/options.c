#include <errno.h>
#include <math.h>

#include "base/text.h"
#include "dropin/lttng/front_end.h"

#define USUAL_LIMIT 10
#define USUAL_BINS 20
#define MOST_BINS 1000000

static bool parse_integer(const char *text, long long *ret)
{
	char *end;

	errno = 0;
	*ret = strtoll(text, &end, 10);
	return end != text && !*end && !errno;
}

static struct error *parse_limit(void *target, const char *value)
{
	struct lttng_settings *settings = target;
	long long limit = 0;

	if (!text_equal(value, "unlimited") && !parse_integer(value, &limit))
		return error_usage("is neither a whole number nor 'unlimited'");
	settings->options.limit = (size_t)MAX(limit, 0);
	settings->has_limit = true;
	return NULL;
}

static struct error *parse_bin_count(void *target, const char *value)
{
	long long count;

	if (!parse_integer(value, &count) || count < 1 || count > MOST_BINS)
		return error_usage("is not a number from 1 to %d", MOST_BINS);
	*(size_t *)target = (size_t)count;
	return NULL;
}

struct error *lttng_option_bound(void *target, const char *value)
{
	char *end;
	double real = strtod(value, &end);

	if (end == value || *end || !(fabs(real) < 1e15))
		return error_usage("is not a number below 1e15");
	*(struct real_bound *)target = (struct real_bound){ true, real };
	return NULL;
}

#define MODE_PARSER(name, mode)                                    \
	static struct error *name(void *target, const char *value) \
	{                                                          \
		*(unsigned *)target |= (mode);                     \
		return NULL;                                       \
	}

MODE_PARSER(add_log, MODE_LOG)
MODE_PARSER(add_top, MODE_TOP)
MODE_PARSER(add_stats, MODE_STATS)
MODE_PARSER(add_freq, MODE_FREQ)
MODE_PARSER(add_usage, MODE_USAGE)

#define AT(member) offsetof(struct lttng_settings, member)

/* clang-format off */
const struct option_group lttng_window_options = { "Window", OPTIONS(
	{ "begin", 0, "TIME", "'[YYYY-MM-DD ]hh:mm:ss[.nnnnnnnnn]', or nanoseconds since the epoch",
	  option_text, AT(begin) },
	{ "end", 0, "TIME", "likewise; an event at this time is included", option_text, AT(end) },
	{ "timerange", 0, "[T,T]", "both at once", option_text, AT(timerange) },
	{ "gmt", 0, NULL, "times are in UTC, not in the local zone", option_flag, AT(is_utc) },
	{ "refresh", 'r', "TIME", "one report for each such stretch, in s (default), ms, us or ns",
	  option_text, AT(refresh) },
	{ "cpu", 0, "LIST", "only these CPUs, such as 0,2", option_text, AT(cpus) },
	{ "no-intersection", 0, NULL, "also report on times that some streams do not cover", option_flag,
	  AT(reads_everything) }) };

const struct option_group lttng_general_options = { "General", OPTIONS(
	{ "skip-validation", 0, NULL, "omit the line about lost events; losses are reported anyway",
	  option_flag, AT(skips_validation) },
	{ "no-color", 0, NULL, "plain messages", option_flag, AT(is_plain) },
	{ "progress-use-size", 0, NULL, "no effect: progress always goes by size" },
	{ "debug", 0, NULL, "no effect" },
	{ "version", 'V', NULL, "print the version", option_flag, AT(wants_version) }) };

const struct option_group lttng_text_options = { "Terminal", OPTIONS(
	{ "no-progress", 0, NULL, "no progress bar", option_flag, AT(hides_progress) }) };

const struct option_group lttng_lami_options = LAMI_OPTIONS(AT(lami));

const struct option_group lttng_thread_options = { "Threads", OPTIONS(
	{ "procname", 0, "LIST", "only threads while they have one of these names", option_text,
	  AT(procnames) },
	{ "tid", 0, "LIST", "only these threads", option_text, AT(tids) }) };

const struct option_group lttng_top_options = { "Rankings", OPTIONS(
	{ "top", 0, NULL, "show the ranking", add_top, AT(options.modes) },
	{ "limit", 0, "N", "its rows (default 10); 0 or 'unlimited' is all", parse_limit, 0 }) };

const struct option_group lttng_latency_options = { "Durations", OPTIONS(
	{ "log", 0, NULL, "show each one", add_log, AT(options.modes) },
	{ "stats", 0, NULL, "show their statistics", add_stats, AT(options.modes) },
	{ "freq", 0, NULL, "show their histograms", add_freq, AT(options.modes) },
	{ "freq-resolution", 0, "N", "bins in a histogram (default 20)", parse_bin_count,
	  AT(options.bin_count) },
	{ "freq-uniform", 0, NULL, "the same bins in all histograms", option_flag,
	  AT(options.has_uniform_bins) },
	{ "freq-series", 0, NULL, "likewise, and in LAMI one table for all", option_flag,
	  AT(options.merges_histograms) },
	{ "min", 0, "MICROSECONDS", "count none that is shorter", lttng_option_bound, AT(options.min_us) },
	{ "max", 0, "MICROSECONDS", "count none that is longer", lttng_option_bound, AT(options.max_us) }) };

const struct option_group lttng_sched_options = { "Grouping of statistics and histograms", OPTIONS(
	{ "total", 0, NULL, "all waits together", option_flag, AT(options.in_total) },
	{ "per-tid", 0, NULL, "by thread (default)", option_flag, AT(options.per_tid) },
	{ "per-prio", 0, NULL, "by priority", option_flag, AT(options.per_prio) }) };

const struct option_group lttng_irq_options = { "Interrupts", OPTIONS(
	{ "irq", 0, "LIST", "only these hard interrupts", option_text, AT(irqs) },
	{ "softirq", 0, "LIST", "only these softirqs", option_text, AT(softirqs) }) };

const struct option_group lttng_io_options = { "I/O", OPTIONS(
	{ "usage", 0, NULL, "show bytes by process, file, disk and interface", add_usage,
	  AT(options.modes) },
	{ "minsize", 0, "BYTES", "count no operation that is smaller", lttng_option_bound, AT(options.min_bytes) },
	{ "maxsize", 0, "BYTES", "count none that is larger", lttng_option_bound, AT(options.max_bytes) }) };
/* clang-format on */

struct error *lttng_parse_ids(const char *option, const char *text, int32_t largest, id_list *ret)
{
	CLEANUP(text_list_deinit) text_list words = { 0 };
	long long id;

	if (text && *text)
		text_split(text, ',', &words);
	VEC_FOR_EACH(word, &words) {
		if (!parse_integer(*word, &id) || id < 0 || id > largest)
			return error_new("--%s: '%s' is not a list of numbers from 0 to %d", option,
					 text, largest);
		VEC_PUSH(ret, (int32_t)id);
	}
	return NULL;
}

/* The margin keeps 1.001 us at 1001 ns, which as a double it is not quite. */
static void apply_bounds(const struct lttng_options *options, struct request *request)
{
	const double margin_ns = 1e-4;
	double min_ns = ceil(options->min_us.value * (double)NS_PER_US - margin_ns);
	double max_ns = floor(options->max_us.value * (double)NS_PER_US + margin_ns);

	request->bounds.min_ns = (uint64_t)MAX(min_ns, 0);
	request->bounds.max_ns = (uint64_t)MAX(max_ns, 0);
	if (options->max_us.is_set && !request->bounds.max_ns)
		request->bounds.min_ns = UINT64_MAX;
}

struct error *lttng_settings_apply(struct lttng_settings *settings,
				   const struct lttng_command *command)
{
	struct lttng_options *options = &settings->options;
	struct request *request = &settings->request;

	options->is_mi = command->is_mi;
	options->modes |= command->mode;
	options->limit = settings->has_limit ? options->limit : USUAL_LIMIT;
	options->bin_count = options->bin_count ?: USUAL_BINS;
	options->has_uniform_bins |= options->merges_histograms;
	TRY(lttng_parse_ids("irq", settings->irqs, INT32_MAX, &options->irqs));
	TRY(lttng_parse_ids("softirq", settings->softirqs, INT32_MAX, &options->softirqs));

	request->jobs = available_cpus();
	request->filters.all_tasks = true;
	TRY(lttng_parse_ids("cpu", settings->cpus, MOST_CPUS - 1, &request->filters.cpus));
	options->cpus = &request->filters.cpus;
	TRY(lttng_parse_ids("tid", settings->tids, INT32_MAX, &request->filters.tids));
	if (settings->procnames && *settings->procnames)
		text_split(settings->procnames, ',', &settings->counting.procnames);
	apply_bounds(options, request);
	TRY(lttng_periods_apply(settings, command->family == &lttng_periods));
	command->family->add_tables(options, &request->plan);
	lttng_count_as_original(&settings->counting, options, request);
	return NULL;
}

void lttng_settings_deinit(void *opaque)
{
	struct lttng_settings *settings = opaque;

	lttng_period_settings_deinit(&settings->periods);
	request_deinit(&settings->request);
	VEC_FREE(&settings->edges.times_ns);
	text_list_deinit(&settings->counting.procnames);
	VEC_FREE(&settings->options.irqs);
	VEC_FREE(&settings->options.softirqs);
}
