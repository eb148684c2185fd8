/* System calls and error numbers of the traced architecture, not of the one we run on. */
#pragma once

#include "base/macros.h"

enum arch {
	ARCH_UNKNOWN,
	ARCH_X86_64,
	ARCH_I386,
	ARCH_ARM,
	ARCH_ARM64,
	ARCH_RISCV64,
	ARCH_PPC64,
	ARCH_S390X,
	ARCH_COUNT
};

/* A call is one of these, the same on every architecture... */
enum call {
	CALL_ANY, /* an exit that does not say which call it ends */
#define CALL(name, ...) CALL_##name,
#include "read/syscall/calls.inc"
#undef CALL
	CALL_COUNT
};

/* ...or its number with this bit, if the architecture or the number is unknown... */
#define CALL_BY_NUMBER (UINT32_C(1) << 31)
/* ...or this, with a name in the event's text that no table has. */
#define CALL_BY_NAME (UINT32_C(1) << 30)

/* In the numbers of x32 programs, which otherwise share the table of x86-64. */
#define X32_CALL_BIT (UINT32_C(1) << 30)

/* Takes the names of uname -m, Debian and perf. */
enum arch arch_from_name(const char *name);
/* Finds one of those names in a kernel release such as 6.1.0-50-amd64. */
enum arch arch_from_release(const char *release);
/* NULL if unknown. */
const char *arch_name(enum arch arch);
unsigned arch_word_bits(enum arch arch);
/* 0 where it depends on the kernel's configuration. */
uint32_t arch_page_size_bytes(enum arch arch);
bool arch_has_call(enum arch arch, enum call call);
/* Whether its kernel also runs 32-bit programs, whose numbers mean other calls. */
bool arch_has_two_tables(enum arch arch);

uint32_t call_from_number(enum arch arch, bool compat, uint32_t number);
/* Takes the kernel's internal names too, such as newstat. Gives CALL_BY_NAME if unknown. */
uint32_t call_from_name(const char *name);
const char *call_name(enum call call);

static inline bool call_is_exec(uint32_t call)
{
	return call == CALL_execve || call == CALL_execveat;
}

#define LARGEST_ERRNO 4095

/* NULL if unknown. Includes the kernel's restart codes. */
const char *errno_name(uint32_t number);
