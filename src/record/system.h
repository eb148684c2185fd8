/* Small questions to the running system. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

typedef VEC(uint32_t) number_list;

static inline void number_list_deinit(number_list *list)
{
	VEC_FREE(list);
}

/* Replaces `into` with the file at a formatted path, and gives its text; NULL if unreadable. */
char *system_read(struct buffer *into, const char *path_format, ...) PRINTF_LIKE(2, 3);
/* The same for a symbolic link's target. */
char *system_read_link(struct buffer *into, const char *path_format, ...) PRINTF_LIKE(2, 3);
/* The entries of a directory whose names are numbers; none if it is unreadable. */
void system_list_numbers(number_list *into, const char *path_format, ...) PRINTF_LIKE(2, 3);

/* The number after `label` in the text, or 0. */
uint64_t number_after_label(const char *text, const char *label, int base);

/* Those that are "online", "present" or "possible", in order. */
struct error *system_list_cpus(const char *which, number_list *ret);
/* Runs on the CPU for an instant, if this task may. */
void system_visit_cpu(int cpu);
/* If so, our process ids are not those in the kernel's events. */
bool system_is_in_pid_namespace(void);
uint64_t clock_now_ns(clockid_t clock);

/* Closes *fd unless it is negative, and leaves -1 there. */
void closep(int *fd);
