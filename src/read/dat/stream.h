/* Turns one CPU's pages into events. */
#pragma once

#include "read/dat/classes.h"

struct producer *dat_stream_producer_new(struct dat_classes *classes,
					 const struct dat_stream *stream);
