#include "base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES (2 * MIB)
#define HUGE_HEAP_BYTES (32 * MIB)
#define LEAN_HEAP_BLOCK_BYTES (128 * KIB)

static void (*exhausted_handler)(void);

void memory_set_exhausted_handler(void (*handler)(void))
{
	exhausted_handler = handler;
}

void memory_use_huge_heap(void)
{
#ifdef __GLIBC__
	uintptr_t begin = (uintptr_t)align_up((uintptr_t)sbrk(0), (uint64_t)getpagesize());

	mallopt(M_MMAP_THRESHOLD, 4 * MIB);
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP_BYTES);
	mallopt(M_TOP_PAD, HUGE_HEAP_BYTES);

	/* Growing the heap once reserves all of the padding, which costs nothing until it is used.
	 */
	void *volatile grown = malloc(MIB);
	free(grown);
	mallopt(M_TOP_PAD, MIB);

	uintptr_t end = (uintptr_t)sbrk(0);
	if (end > begin)
		madvise((void *)begin, end - begin, MADV_HUGEPAGE);
#endif
}

void memory_use_lean_heap(void)
{
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, LEAN_HEAP_BLOCK_BYTES);
	mallopt(M_TOP_PAD, 0);
	malloc_trim(0);
#endif
}

void memory_exhausted(void)
{
	if (exhausted_handler)
		exhausted_handler();
	abort();
}

static void *checked(void *memory)
{
	if (UNLIKELY(!memory))
		memory_exhausted();
	return memory;
}

void *memory_new(size_t count, size_t size_bytes)
{
	return checked(calloc(MAX(count, 1), MAX(size_bytes, 1)));
}

void *memory_resize(void *old, size_t count, size_t size_bytes)
{
	return checked(reallocarray(old, MAX(count, 1), MAX(size_bytes, 1)));
}

char *memory_copy_text(const char *text)
{
	return checked(strdup(text));
}

char *memory_format(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return checked(text);
}

void *memory_map(size_t size_bytes)
{
	if (size_bytes < HUGE_PAGE_BYTES)
		return memory_new(1, size_bytes);

	/* Huge pages need an aligned range: map more, and give back both ends. */
	size_t wanted = (size_t)align_up(size_bytes, HUGE_PAGE_BYTES);
	char *mapped = mmap(NULL, wanted + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mapped = checked(mapped == MAP_FAILED ? NULL : mapped);
	size_t lead = (size_t)(align_up((uintptr_t)mapped, HUGE_PAGE_BYTES) - (uintptr_t)mapped);
	if (lead)
		munmap(mapped, lead);
	munmap(mapped + lead + wanted, HUGE_PAGE_BYTES - lead);
	madvise(mapped + lead, wanted, MADV_HUGEPAGE);
	return mapped + lead;
}

void *memory_remap(void *old, size_t old_count, size_t count, size_t item_bytes)
{
	size_t old_bytes = old_count * item_bytes, size_bytes;

	if (__builtin_mul_overflow(count, item_bytes, &size_bytes) || size_bytes > SIZE_MAX / 2)
		memory_exhausted();
	if (count == old_count)
		return old;

	void *new = memory_map(size_bytes);
	if (old_bytes >= HUGE_PAGE_BYTES && old_bytes % HUGE_PAGE_BYTES == 0 &&
	    mremap(old, old_bytes, old_bytes, MREMAP_MAYMOVE | MREMAP_FIXED, new) != MAP_FAILED)
		return new;
	if (old)
		memcpy(new, old, old_bytes);
	memory_unmap(old, old_bytes);
	return new;
}

void memory_unmap(void *memory, size_t size_bytes)
{
	if (size_bytes < HUGE_PAGE_BYTES)
		free(memory);
	else if (memory)
		munmap(memory, (size_t)align_up(size_bytes, HUGE_PAGE_BYTES));
}
