#include "model/boot/initcalls.h"

struct initcalls {
	struct model *model;
	/* By function: calls nest, and modules load side by side, but none runs twice at once. */
	KEYED(struct {
		struct key key;
		uint64_t begin_ns;
		bool is_running;
	})
	calls;
};

static void on_start(void *state, const void *notice)
{
	struct initcalls *initcalls = state;
	const struct event *event = notice;
	__auto_type call = KEYED_AT(&initcalls->calls, event->initcall.function, 0);

	call->begin_ns = event->time_ns;
	call->is_running = true;
}

static void on_finish(void *state, const void *notice)
{
	struct initcalls *initcalls = state;
	const struct initcall_fields *fields = &((const struct event *)notice)->initcall;
	__auto_type call = KEYED_AT(&initcalls->calls, fields->function, 0);

	if (call->is_running && !model_gap_since(initcalls->model, call->begin_ns))
		model_notify(initcalls->model, NOTICE_OF(EV_INITCALL_FINISH),
			     &(struct initcall_notice){ fields->function, call->begin_ns,
							fields->result });
	call->is_running = false;
}

static void deinit(void *state)
{
	KEYED_FREE(&((struct initcalls *)state)->calls);
}

const struct model_part initcalls_part = {
	.state_size = sizeof(struct initcalls),
	.on[EV_INITCALL_START] = on_start,
	.on[EV_INITCALL_FINISH] = on_finish,
	.deinit = deinit,
};
