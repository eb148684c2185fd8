#include "analysis/calls/errors.h"

#include <stdio.h>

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
