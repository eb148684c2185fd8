/*
 * Period definitions, from their text to the instances in a few fixed events. The input is the
 * options' values, separated by form feeds. One that starts with '+' is a list of captures, and one
 * that starts with '.' a key to group by.
 */
#include "analysis/period/groups.h"
#include "analysis/period/matcher.h"
#include "analysis/period/request.h"
#include "base/text.h"
#include "model/core/feed.h"

/* Each level of nesting can multiply the instances by the number of events. */
#define MOST_OPTIONS 6
#define EVENT_COUNT 8

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);

static void feed_event(struct model *model, unsigned number)
{
	static const char *const names[] = { "a", "b", "c" };
	CLEANUP(buffer_deinit) struct buffer arena = { 0 };
	const arena_ref extra_at = 8;
	const struct event event = { number + 1, 100, 100, .extra = extra_at };
	const struct event_extra extra = { names[number % ARRAY_SIZE(names)],
					   .fields = extra_at + sizeof(extra) };

	buffer_repeat(&arena, " ", extra_at);
	buffer_add(&arena, &extra, sizeof(extra));
	value_add(&arena, NULL, VALUE_STRUCT, 0);
	value_add(&arena, "x", VALUE_HEX, UINT64_MAX);
	value_add(&arena, NULL, VALUE_END, 0);
	value_add(&arena, NULL, VALUE_STRUCT, 0);
	value_add(&arena, "x", VALUE_SIGNED, (uint64_t)(number % 2) - 1);
	value_add(&arena, "r", VALUE_REAL, 0)->real = number / 2.0;
	if (number % 4)
		value_add_text(&arena, "s", "/a/b", number);
	value_add(&arena, NULL, VALUE_END, 0);
	model_feed(model, &(struct event_run){ &event, &event + 1, &event + 1, arena.data });
}

static void match(const struct period_request *request)
{
	static const struct trace_info info;
	CLEANUP(model_freep) struct model *model = model_new(&info);
	CLEANUP(instance_vec_deinit) instance_vec roots = { 0 };
	CLEANUP(grouper_deinit)
	struct period_grouper grouper = { request->group_keys, datum_add_text };
	CLEANUP(buffer_deinit) struct buffer captures = { 0 };
	struct period_matcher *matcher = period_matcher_start(
		model, (struct matcher_settings){ request->set, 0, true, &roots });

	for (unsigned number = 0; number < EVENT_COUNT; number++)
		feed_event(model, number);
	period_matcher_finish(matcher, EVENT_COUNT);
	VEC_FOR_EACH(root, &roots) {
		grouper_groups_of(&grouper, *root);
		instance_captures(*root, &captures);
	}
}

static struct error *parse(const text_list *options, struct period_request *request)
{
	for (size_t i = 0; i < MIN(options->count, MOST_OPTIONS); i++) {
		const char *option = options->items[i];

		if (*option == '+')
			VEC_PUSH(&request->captures, memory_copy_text(option + 1));
		else if (*option == '.')
			VEC_PUSH(&request->group_names, memory_copy_text(option + 1));
		else
			TRY(period_request_define(request, option));
	}
	return period_request_complete(request);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	CLEANUP(period_request_deinit) struct period_request request = { 0 };
	CLEANUP(text_list_deinit) text_list options = { 0 };
	CLEANUP(buffer_deinit) struct buffer text = { 0 };

	buffer_add(&text, data, size_bytes);
	text_split(buffer_text(&text), '\f', &options);

	CLEANUP(error_freep) struct error *error = parse(&options, &request);
	if (!error && request.set)
		match(&request);
	return 0;
}
