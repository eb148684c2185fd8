/* Work done by a forked copy of this process, so that it delays nothing and can be cut short. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* Zeroed, it has not started. */
struct errand {
	pid_t pid;
	int fd; /* readable when errand_collect() has something to do */
	struct buffer output;
};

typedef struct error *errand_work(void *context, struct buffer *into);

struct error *errand_start(errand_work *work, void *context, struct errand *ret);
/* True once it has ended. *ret_error is then the work's, or else `output` is whole. */
bool errand_collect(struct errand *errand, struct error **ret_error);
/* As errand_collect(), with all that is readable. False if it has not started. */
bool errand_has_ended(struct errand *errand, bool waits, struct error **ret_error);
/* Ends it if it still runs. */
void errand_deinit(struct errand *errand);
