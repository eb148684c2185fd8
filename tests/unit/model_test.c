#include "unit.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/engine/analysis.h"
#include "model/core/feed.h"
#include "model/sched/states.h"

static const struct trace_info info;

struct meter {
	struct model *model;
	uint64_t total_bytes;
};

static void add_up(void *state, const void *notice)
{
	struct meter *meter = state;

	meter->total_bytes += ((const struct event *)notice)->net.size_bytes;
	model_notify(meter->model, NOTICE_OF(EV_NET_SEND), &meter->total_bytes);
}

static const struct model_part meter_part = {
	.state_size = sizeof(struct meter),
	.on[EV_NET_SEND] = add_up,
};

static void copy_total(void *state, const void *notice)
{
	*(uint64_t *)state = *(const uint64_t *)notice;
}

static void a_private_part_is_heard_by_the_kind_that_it_handles(void **unused)
{
	static const struct event events[] = {
		{ .kind = EV_NET_SEND, .net.size_bytes = 40 },
		{ .kind = EV_NET_RECEIVE, .net.size_bytes = 100 },
		{ .kind = EV_NET_SEND, .net.size_bytes = 2 },
	};
	const struct event *end = events + ARRAY_SIZE(events);
	CLEANUP(model_freep) struct model *model = model_new(&info);
	uint64_t heard = 0;

	model_add(model, &meter_part);
	model_listen(model, NOTICE_OF(EV_NET_SEND), copy_total, &heard);
	model_feed(model, &(struct event_run){ events, end, end });
	assert_int_equal(heard, 42);
}

static void kinds_follow_from_handlers_and_from_parts_that_are_used(void **unused)
{
	const struct model_part user = { .uses = PARTS(&meter_part) };
	const struct model_part consulter = { .consults = PARTS(&meter_part) };

	assert_true(model_kinds(PARTS(&user)).has[EV_NET_SEND]);
	assert_false(model_kinds(PARTS(&user)).has[EV_NET_RECEIVE]);
	assert_false(model_kinds(PARTS(&consulter)).has[EV_NET_SEND]);
	assert_true(model_kinds(PARTS(&states_part)).has[EV_WAKING]);
}

static void use_meter(void *state)
{
	model_use(*(struct model **)state, &meter_part);
}

static bool aborts_when_added(const struct model_part *part)
{
	pid_t child = fork();
	int status;

	if (!child) {
		struct model *model = model_new(&info);

		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
		model_add(model, &meter_part);
		model_add(model, part);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

static void a_part_cannot_use_one_that_it_has_not_declared(void **unused)
{
	struct model_part part = { .state_size = sizeof(struct model *), .init = use_meter };

	assert_true(aborts_when_added(&part));
	part.uses = PARTS(&meter_part);
	assert_false(aborts_when_added(&part));
}

/* It would compile, and never be called. */
static void no_analysis_handles_an_event_itself(void **unused)
{
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		for (int kind = 0; kind < FIRST_NOTICE; kind++)
			assert_true(!(*analysis)->on[kind]);
}

RUN_TESTS(cmocka_unit_test(a_private_part_is_heard_by_the_kind_that_it_handles),
	  cmocka_unit_test(kinds_follow_from_handlers_and_from_parts_that_are_used),
	  cmocka_unit_test(a_part_cannot_use_one_that_it_has_not_declared),
	  cmocka_unit_test(no_analysis_handles_an_event_itself))
