/*
 * Whether a task runs a 32-bit program, in traces whose calls carry no mark. In order of trust: the
 * place of its vDSO, or the number with which its exec returned; any register wider than 32 bits,
 * in an earlier call or one that soon follows; a register that points where only such a program
 * has its stack and libraries, or a number or result that only fits its table. With no evidence
 * it is native.
 */
#pragma once

#include "model/core/model.h"

/* What this call of the current task and the next few show; ABI_UNTOLD if nothing. */
enum call_abi abi_of_coming_calls(const struct model *model, const struct event *event);
/* Of the program that an exec started. */
enum call_abi abi_after_exec(enum arch arch, const struct event *exit);
/* An exit that has no entry. */
uint32_t abi_name_exit(enum arch arch, const struct syscall_fields *exit, enum call_abi abi);
/* Some kernels give a 32-bit program's error as a large positive number, and some its pointers as
 * negative ones. */
int64_t abi_compat_result(int64_t result);
/* Whether a call of a 64-bit program has a result that only its 32-bit namesake can have. */
bool result_shows_int80(const struct model *model, const struct event *entry);
