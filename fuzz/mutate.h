/*
 * Mutations that leave most of a trace readable, so that odd values reach the analyses. Each takes
 * at least one byte, and returns the new size.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size_bytes, size_t most_bytes);

size_t mutate_text(uint8_t *data, size_t size_bytes, size_t most_bytes, unsigned *seed);
size_t mutate_binary(uint8_t *data, size_t size_bytes, size_t most_bytes, unsigned *seed);
