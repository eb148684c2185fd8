#include "read/syscall/calls.h"

#include "base/text.h"

#define MOST_NUMBERS 1024
/* From here on, all architectures number their calls alike. */
#define FIRST_COMMON_NUMBER 424
#define LAST_COMMON_NUMBER 511
/* The calls that only 32-bit ARM has, such as set_tls, and where its table keeps them. */
#define ARM_PRIVATE_BASE 0xf0000
#define ARM_PRIVATE_PLACE 1008

static const char *const call_names[CALL_COUNT] = {
#define CALL(name, ...) [CALL_##name] = #name,
#include "read/syscall/calls.inc"
#undef CALL
};

/* A call that an architecture lacks gets a place of its own past the numbers. */
#define PLACE(arch, number, call) [arch][(number) < 0 ? MOST_NUMBERS + (call) : (number)] = (call)
#define CALL(name, x86_64, x86_32, arm, arm64, riscv64, ppc64, s390x, x32)                        \
	PLACE(ARCH_X86_64, x86_64, CALL_##name), PLACE(ARCH_I386, x86_32, CALL_##name),           \
		PLACE(ARCH_ARM, arm, CALL_##name), PLACE(ARCH_ARM64, arm64, CALL_##name),         \
		PLACE(ARCH_RISCV64, riscv64, CALL_##name), PLACE(ARCH_PPC64, ppc64, CALL_##name), \
		PLACE(ARCH_S390X, s390x, CALL_##name),                                            \
		PLACE((x32) < 0 ? ARCH_UNKNOWN : ARCH_X86_64, x32, CALL_##name),
static const uint16_t calls_by_number[ARCH_COUNT][MOST_NUMBERS + CALL_COUNT] = {
#include "read/syscall/calls.inc"
};
#undef CALL

static const struct {
	const char *name, *other_names;
	unsigned word_bits;
	uint32_t page_size_bytes;
	enum arch compat;
} arches[ARCH_COUNT] = {
	[ARCH_X86_64] = { "x86_64", "amd64 x86-64", 64, 4096, ARCH_I386 },
	[ARCH_I386] = { "i386", "i486 i586 i686 686", 32, 4096 },
	[ARCH_ARM] = { "arm", "armv5tel armv5tejl armv6l armv7l armv8l armhf armmp", 32, 4096 },
	[ARCH_ARM64] = { "arm64", "aarch64", 64, 0, ARCH_ARM },
	[ARCH_RISCV64] = { "riscv64", "", 64, 4096, ARCH_RISCV64 },
	[ARCH_PPC64] = { "ppc64", "ppc64le ppc64el powerpc64 powerpc64le", 64, 0, ARCH_PPC64 },
	[ARCH_S390X] = { "s390x", "", 64, 4096 },
};

enum arch arch_from_name(const char *name)
{
	for (enum arch arch = ARCH_UNKNOWN + 1; arch < ARCH_COUNT; arch++)
		if (text_equal(name, arches[arch].name) ||
		    text_in_words(name, arches[arch].other_names))
			return arch;
	return ARCH_UNKNOWN;
}

enum arch arch_from_release(const char *release)
{
	CLEANUP(freep) char *copy = memory_copy_text(release);
	enum arch arch = ARCH_UNKNOWN;

	for (char *rest = copy; rest && !arch;) {
		const char *part = strsep(&rest, "-.+");

		/* A bare 686 may be a build number. */
		if (!text_equal(part, "686"))
			arch = arch_from_name(part);
	}
	return arch;
}

const char *arch_name(enum arch arch)
{
	return arches[arch].name;
}

unsigned arch_word_bits(enum arch arch)
{
	return arches[arch].word_bits;
}

uint32_t arch_page_size_bytes(enum arch arch)
{
	return arches[arch].page_size_bytes;
}

bool arch_has_call(enum arch arch, enum call call)
{
	for (size_t number = 0; number < MOST_NUMBERS; number++)
		if (calls_by_number[arch][number] == call)
			return true;
	return false;
}

bool arch_has_two_tables(enum arch arch)
{
	return arches[arch].compat && arches[arch].compat != arch;
}

static uint32_t call_from_far_number(enum arch arch, uint32_t number)
{
	uint32_t place = MOST_NUMBERS;

	if (arch == ARCH_X86_64)
		place = number - X32_CALL_BIT;
	else if (arch == ARCH_ARM && number >= ARM_PRIVATE_BASE)
		place = number - ARM_PRIVATE_BASE + ARM_PRIVATE_PLACE;
	if (place < MOST_NUMBERS && calls_by_number[arch][place])
		return calls_by_number[arch][place];
	return CALL_BY_NUMBER | number;
}

uint32_t call_from_number(enum arch arch, bool compat, uint32_t number)
{
	if (compat)
		arch = arches[arch].compat;
	if (!arch && number >= FIRST_COMMON_NUMBER && number <= LAST_COMMON_NUMBER)
		arch = ARCH_X86_64;
	if (number < ARM_PRIVATE_PLACE && calls_by_number[arch][number])
		return calls_by_number[arch][number];
	return call_from_far_number(arch, number);
}

static int compare_names(const void *name, const void *entry)
{
	return strcmp(name, *(const char *const *)entry);
}

uint32_t call_from_name(const char *name)
{
	static const struct {
		const char *internal;
		enum call call;
	} aliases[] = {
		{ "newstat", CALL_stat },     { "newlstat", CALL_lstat },
		{ "newfstat", CALL_fstat },   { "newuname", CALL_uname },
		{ "umount", CALL_umount2 },   { "sendfile64", CALL_sendfile },
		{ "pread", CALL_pread64 },    { "pwrite", CALL_pwrite64 },
		{ "mmap_pgoff", CALL_mmap2 }, { "llseek", CALL__llseek },
		{ "sysctl", CALL__sysctl },
	};

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (text_equal(name, aliases[i].internal))
			return aliases[i].call;

	const char *const *found =
		bsearch(name, call_names + 1, CALL_COUNT - 1, sizeof(*call_names), compare_names);
	return found ? (uint32_t)(found - call_names) : CALL_BY_NAME;
}

const char *call_name(enum call call)
{
	return call_names[call];
}

const char *errno_name(uint32_t number)
{
	static const char *const names[] = {
#define ERRNO(value, name) [value] = #name,
#include "read/syscall/errno.inc"
#undef ERRNO
		[512] = "ERESTARTSYS", [513] = "ERESTARTNOINTR",	[514] = "ERESTARTNOHAND",
		[515] = "ENOIOCTLCMD", [516] = "ERESTART_RESTARTBLOCK", [517] = "EPROBE_DEFER",
		[524] = "ENOTSUPP",
	};

	return number < ARRAY_SIZE(names) ? names[number] : NULL;
}
