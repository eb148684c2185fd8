/*
 * The living tasks and what each is doing, as the recorder's notes. A recording or another model
 * that starts from these goes on where this one stands, without asking /proc.
 */
#pragma once

#include "model/core/model.h"

extern const struct model_part census_part;

/* Appends notes, without their magic number. The model has seen all that comes before now_ns. */
void census_take(struct model *model, uint64_t now_ns, struct buffer *notes);
