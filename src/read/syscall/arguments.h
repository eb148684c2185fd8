/*
 * From a raw call's number and registers to its name and the parts that its arguments play.
 *
 * A kernel that also runs 32-bit programs traces their calls with no mark, though the numbers mean
 * other calls. One register wider than 32 bits shows a 64-bit program. Without that, or the
 * tracer's word, an entry is left unsettled for the model, which knows the task's earlier calls:
 * its abi is below ABI_NATIVE, its call is CALL_BY_NUMBER, and its other fields hold the registers.
 * An exit with such an abi is named as a native call, and keeps its number in `argument`.
 */
#pragma once

#include "read/event.h"
#include "read/syscall/calls.h"

#define CALL_REGISTERS 6
/* As perf numbers them. */
#define X86_REGISTER_CX 2
#define X86_REGISTER_R9 17

#define LINUX_O_CLOEXEC 02000000
/*
 * openat2 passes its flags by pointer. Until a detail tells them, its descriptor is taken to close
 * on exec: if it does not, its name is lost, where the opposite guess would give a wrong one.
 */
#define UNTOLD_OPEN_FLAGS LINUX_O_CLOEXEC

/* `entry` comes with the number in `call`, and with whatever the tracer told in `abi`. */
void call_read_entry(struct syscall_fields *entry, enum arch arch,
		     const uint64_t registers[CALL_REGISTERS]);
/* Names an unsettled entry. ABI_UNTOLD reads it as native. */
void call_settle_entry(struct syscall_fields *entry, enum arch arch, enum call_abi abi);
/* Fills in an entry that has its name, for arguments that came later. */
void call_place_arguments(struct syscall_fields *entry, const uint64_t arguments[CALL_REGISTERS]);

/* What socketcall does with this first argument; CALL_socketcall if it is none. */
enum call call_behind_socketcall(uint64_t selector);
bool call_can_be_behind_socketcall(uint32_t call);
