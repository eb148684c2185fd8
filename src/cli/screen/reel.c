#include "cli/screen/reel.h"

#define FRAMES_EACH_WAY 60

void reel_forget_frames(struct reel *reel)
{
	VEC_FOR_EACH(frame, &reel->frames)
		report_deinit(frame);
	VEC_FREE(&reel->frames);
	outcome_deinit(&reel->outcome);
	reel->outcome = (struct outcome){ 0 };
}

void reel_deinit(struct reel *reel)
{
	reel_forget_frames(reel);
	source_free(reel->source);
	*reel = (struct reel){ 0 };
}

struct winding {
	struct reel *reel;
	size_t wanted;
};

static struct error *keep_if_near(void *context, struct report *report)
{
	const struct winding *winding = context;
	struct reel *reel = winding->reel;
	size_t number = reel->count++;

	if (number > winding->wanted && number - winding->wanted > FRAMES_EACH_WAY)
		return NULL;
	if (reel->frames.count > 2 * (size_t)FRAMES_EACH_WAY) {
		report_deinit(reel->frames.items);
		memmove(reel->frames.items, reel->frames.items + 1,
			--reel->frames.count * sizeof(*reel->frames.items));
		reel->first++;
	}
	VEC_PUSH(&reel->frames, *report);
	*report = (struct report){ 0 };
	return NULL;
}

bool reel_has_at_hand(const struct reel *reel, size_t number)
{
	return reel->frames.count &&
	       MIN(number, reel->count - 1) - reel->first < reel->frames.count;
}

struct error *reel_frame(struct reel *reel, const struct request *request, size_t *number,
			 struct report **ret)
{
	if (!reel_has_at_hand(reel, *number)) {
		struct winding winding = { reel, *number };

		reel_forget_frames(reel);
		reel->first = reel->count = 0;
		TRY(analyses_run(reel->source, request,
				 &(struct run_sink){ &winding, .report = keep_if_near },
				 &reel->outcome));
	}
	*number = MIN(*number, reel->count - 1);
	*ret = &reel->frames.items[*number - reel->first];
	return NULL;
}
