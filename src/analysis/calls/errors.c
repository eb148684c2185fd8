#include "analysis/calls/errors.h"

#include <stdio.h>

#include "base/text.h"

#define LARGEST_ERRNO 4095

static const char *resolve_errno(const char *name)
{
	uint64_t number;

	if (text_to_unsigned(text_after(name, "errno_") ?: name, &number))
		return errno_name((uint32_t)MIN(number, LARGEST_ERRNO));
	return text_equal(name, "ewouldblock") ? "EAGAIN"
	       : text_equal(name, "enotsup")   ? "EOPNOTSUPP"
	       : text_equal(name, "edeadlock") ? "EDEADLK"
					       : NULL;
}

static const char *resolve_call(const char *name)
{
	uint32_t call = call_from_name(name);

	return call < CALL_COUNT ? call_name(call) : NULL;
}

static const char *name_call(unsigned number)
{
	return number > CALL_ANY ? call_name(number) : NULL;
}

const struct closed_set errno_values = { NULL, errno_name, LARGEST_ERRNO + 1, "errno_",
					 resolve_errno };
const struct closed_set syscall_values = { NULL, name_call, CALL_COUNT, "syscall_", resolve_call };

struct cell cell_errno(struct model *model, uint32_t number)
{
	char numbered[32];

	if (!number)
		return cell_unknown();
	if (errno_name(number))
		return cell_text(errno_name(number));
	snprintf(numbered, sizeof(numbered), "errno_%u", number);
	return cell_text(model_keep_text(model, numbered));
}
