#include "analysis/analysis.h"

extern const struct analysis info_analysis;
extern const struct analysis events_analysis;
extern const struct analysis cpu_analysis;
extern const struct analysis sched_analysis;
extern const struct analysis irq_analysis;
extern const struct analysis syscalls_analysis;
extern const struct analysis pages_analysis;
extern const struct analysis slab_analysis;

/* clang-format off */
const struct analysis *const analyses[] = {
	&info_analysis,
	&events_analysis,
	&cpu_analysis,
	&sched_analysis,
	&pages_analysis,
	&slab_analysis,
	&irq_analysis,
	&syscalls_analysis,
	NULL,
};
/* clang-format on */

event_mask analysis_kinds(const struct analysis *analysis)
{
	return MODEL_CORE_KINDS | analysis->needs | analysis->reads |
	       model_parts_kinds(analysis->parts);
}
