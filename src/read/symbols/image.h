/* A vmlinux or a module's file, through libdw. Addresses are the file's own. */
#pragma once

#include "base/buffer.h"
#include "read/symbols/list.h"

struct image;

struct error *image_open(const char *path, struct image **ret);
void image_free(struct image *image);
DEFINE_FREEP(struct image *, image_free)

/* Sorted. In a module, those of .text, whose addresses count from the module's start. */
const symbol_list *image_symbols(const struct image *image);
bool image_is_module(const struct image *image);
/* The kernel release that it was built as, or NULL. */
const char *image_release(const struct image *image);
/* Appends "file:line" if the debugging information has it. */
void image_add_source_line(const struct image *image, uint64_t address, struct buffer *into);
