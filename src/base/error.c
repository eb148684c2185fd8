#include "base/error.h"

#include <errno.h>
#include <string.h>

#include "base/buffer.h"

static struct error *make_error(enum error_kind kind, char *message)
{
	struct error *error = NEW(struct error);

	*error = (struct error){ kind, message };
	return error;
}

struct error *(error_new)(const char *format, ...)
{
	struct buffer text = { 0 };

	BUFFER_ADD_VARIADIC(&text, format);
	return make_error(ERROR_INPUT, buffer_take_text(&text));
}

struct error *(error_usage)(const char *format, ...)
{
	struct buffer text = { 0 };

	BUFFER_ADD_VARIADIC(&text, format);
	return make_error(ERROR_USAGE, buffer_take_text(&text));
}

struct error *(error_from_errno)(const char *what)
{
	char storage[128];

	return error_new("%s: %s", what, strerror_r(errno, storage, sizeof(storage)));
}

struct error *error_cancelled(void)
{
	return make_error(ERROR_CANCELLED, memory_copy_text("nobody reads the output any more"));
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
	struct buffer text = { 0 };

	if (!error || error->kind == ERROR_CANCELLED)
		return error;
	BUFFER_ADD_VARIADIC(&text, format);
	buffer_format(&text, ": %s", error->message);
	free(error->message);
	error->message = buffer_take_text(&text);
	return error;
}

void error_free(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}
