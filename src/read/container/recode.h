/* Copies text that is held in another encoding into the scratch folder, as plain UTF-8. */
#pragma once

#include "base/file.h"
#include "base/warnings.h"
#include "read/container/scratch.h"

enum recoding {
	RECODING_NONE,
	RECODING_UTF16,	     /* as PowerShell's > writes it */
	RECODING_TRACE_JSON, /* of systrace, traceconv and Chrome, with ftrace's text in a string */
};

enum recoding recoding_of(const uint8_t *head, size_t size_bytes);

/* The scratch owns the result. If the input is cut, it holds what came before, with a warning. */
struct error *recode(struct scratch *scratch, const struct file *file, enum recoding recoding,
		     warning_list *warnings, const char **ret_path);

/* For a small file that a user may have saved on Windows: gives UTF-8 with no byte-order mark. */
struct error *read_users_text(const char *path, size_t limit_bytes, struct buffer *ret);
