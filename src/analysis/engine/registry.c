#include <assert.h>

#include "analysis/engine/analysis.h"
#include "base/text.h"

extern const struct analysis info_analysis;
extern const struct analysis events_analysis;
extern const struct analysis boot_analysis;
extern const struct analysis cpu_analysis;
extern const struct analysis priorities_analysis;
extern const struct analysis sched_analysis;
extern const struct analysis irq_analysis;
extern const struct analysis blame_analysis;
extern const struct analysis locks_analysis;
extern const struct analysis why_analysis;
extern const struct analysis tasks_analysis;
extern const struct analysis slices_analysis;
extern const struct analysis states_analysis;
extern const struct analysis wakeups_analysis;
extern const struct analysis calls_analysis;
extern const struct analysis interrupts_analysis;
extern const struct analysis requests_analysis;
extern const struct analysis allocations_analysis;
extern const struct analysis syscalls_analysis;
extern const struct analysis io_files_analysis;
extern const struct analysis io_disks_analysis;
extern const struct analysis io_network_analysis;
extern const struct analysis pages_analysis;
extern const struct analysis slab_analysis;
extern const struct analysis pressure_analysis;
extern const struct analysis page_frames_analysis;
extern const struct analysis page_stacks_analysis;
extern const struct analysis slab_stacks_analysis;
extern const struct analysis slab_leaks_analysis;
extern const struct analysis page_leaks_analysis;
extern const struct analysis periods_analysis;

/* clang-format off */
const struct analysis *const analyses[] = {
	&info_analysis,
	&events_analysis,
	&boot_analysis,
	&cpu_analysis,
	&priorities_analysis,
	&sched_analysis,
	&io_files_analysis,
	&io_disks_analysis,
	&io_network_analysis,
	&pages_analysis,
	&slab_analysis,
	&pressure_analysis,
	&page_frames_analysis,
	&page_stacks_analysis,
	&slab_stacks_analysis,
	&slab_leaks_analysis,
	&page_leaks_analysis,
	&irq_analysis,
	&syscalls_analysis,
	&blame_analysis,
	&locks_analysis,
	&why_analysis,
	&periods_analysis,
	&tasks_analysis,
	&slices_analysis,
	&states_analysis,
	&wakeups_analysis,
	&calls_analysis,
	&interrupts_analysis,
	&requests_analysis,
	&allocations_analysis,
	NULL,
};
/* clang-format on */

event_mask analysis_kinds(const struct analysis *analysis)
{
	return MODEL_CORE_KINDS | analysis->needs | analysis->reads |
	       model_parts_kinds(analysis->parts);
}

static void add_analysis(struct request *request, const struct analysis *analysis)
{
	VEC_FOR_EACH(known, &request->analyses)
		if (*known == analysis)
			return;
	VEC_PUSH(&request->analyses, analysis);
}

const struct table_offer *find_offer(const char *name, const struct analysis **ret_analysis)
{
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++) {
		for (const struct table_offer *offer = (*analysis)->tables; offer->spec; offer++) {
			if (!text_equal(offer->spec->name, name))
				continue;
			if (ret_analysis)
				*ret_analysis = *analysis;
			return offer;
		}
	}
	return NULL;
}

void request_add_table(struct request *request, const char *name)
{
	const struct analysis *analysis = NULL;
	const struct table_offer *offer = find_offer(name, &analysis);

	assert(offer);
	add_analysis(request, analysis);
	if (!request_wants(request, offer->spec))
		VEC_PUSH(&request->tables, offer->spec);
}
