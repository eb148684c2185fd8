/* A janitor of another kind, which does the waiting that closing some descriptors takes. */
#pragma once

#include "base/janitor.h"
#include "record/system.h"

/* Closes the descriptors here, and leaves the wait for that to a process that then ends. */
void janitor_close_later(const number_list *fds);
