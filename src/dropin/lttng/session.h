/* The plain LTTng session of lttng-analyses-record, which writes to LTTng's default folder. */
#pragma once

#include "record/janitor.h"
#include "record/request.h"

/* A zeroed one is not started. */
struct lttng_session {
	char name[48];
	char *folder; /* NULL if LTTng did not say */
	struct janitor janitor;
};

/* Whether a session daemon answers questions about the kernel. */
bool lttng_daemon_answers(void);
/* As root, or else through sudo, which may ask for a password. */
struct error *lttng_daemon_start(void);

/* Only the request's kinds count. */
struct error *lttng_session_start(struct lttng_session *session,
				  const struct record_request *request);
struct error *lttng_session_stop(const struct lttng_session *session);
/* Destroys the session, which leaves its trace. */
void lttng_session_deinit(struct lttng_session *session);
