#include "read/trace_info.h"

#include "base/text.h"

void trace_info_deinit(struct trace_info *info)
{
	free(info->path);
	free(info->tracer);
	free(info->hostname);
	free(info->kernel_release);
	free(info->boot_id);
	free(info->kallsyms_path);
	free(info->anchor_symbol);
	VEC_FOR_EACH(module, &info->modules) {
		free(module->name);
		free(module->path);
	}
	VEC_FREE(&info->modules);
	VEC_FREE(&info->node_of_cpu);
	switch_filter_deinit(&info->switch_filter);
	text_list_deinit(&info->counter_names);
	VEC_FOR_EACH(flag, &info->gfp_names)
		free(flag->name);
	VEC_FREE(&info->gfp_names);
	buffer_deinit(&info->kallsyms);
	buffer_deinit(&info->notes);
	VEC_FREE(&info->subject_pids);
	VEC_FREE(&info->recorder_pids);
	warning_list_deinit(&info->warnings);
}

void trace_info_set_text(char **member, const char *text)
{
	free(*member);
	*member = text && *text ? memory_copy_text(text) : NULL;
}

void trace_info_set_release(struct trace_info *info, const char *release)
{
	static const unsigned long limits[] = { 0xff, 0xff, 0xfff };
	uint32_t parts[3] = { 0 };

	trace_info_set_text(&info->kernel_release, release);
	for (size_t i = 0; release && i < ARRAY_SIZE(parts); i++) {
		char *end;
		unsigned long part = strtoul(release, &end, 10);

		parts[i] = (uint32_t)MIN(part, limits[i]);
		release = text_after(end, ".");
	}
	info->kernel_version = VERSION(parts[0], parts[1], parts[2]);
}
