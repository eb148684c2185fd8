/* --format lami: each of kblame's tables is a LAMI table class of the same name. */
#pragma once

#include "analysis/analysis.h"

/* Declares every table that the request's analyses offer. */
void lami_describe_request(struct buffer *into, const struct request *request, const char *command,
			   const char *description);
