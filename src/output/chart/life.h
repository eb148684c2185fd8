/* The bar of one row of processes: their states, stacked in each pixel. */
#pragma once

#include "output/chart/bars.h"

struct life_layer {
	enum amount amount;
	colour ink;
	const char *label;
};

/* From the bottom of a bar up. */
extern const struct life_layer life_layers[SLICED_AMOUNTS];

static inline bool life_has_layer(const struct process *process, int layer)
{
	return process->totals[life_layers[layer].amount];
}

/* For each pixel of one row: how long its processes were alive, and in each state. */
struct life_raster {
	struct extent extent;
	double *alive_ns;
	double *layer_ns[SLICED_AMOUNTS];
	uint8_t *heights[SLICED_AMOUNTS + 1]; /* where each layer starts, and the last ends */
	uint8_t *is_alive;
};

void life_raster_init(struct life_raster *raster, size_t width);
void life_raster_deinit(struct life_raster *raster);
void life_raster_fill(const struct sheet *sheet, struct life_raster *raster,
		      const struct chart_row *row);
void draw_life(struct sheet *sheet, const struct life_raster *raster);
