/* What the files of the model's core call in each other. */
#pragma once

#include "model/core/model.h"

void lives_attach(struct model *model);
void lives_end(struct model *model, task_id task, const struct event *event);

void cpus_attach(struct model *model);
/* An event on this CPU came from another thread than its last one. */
void cpus_see_task(struct model *model, struct cpu *cpu, int32_t tid);
/* Ends the CPU's run here: what follows is not known. */
void cpus_forget(struct model *model, uint32_t cpu);

void gaps_attach(struct model *model);
