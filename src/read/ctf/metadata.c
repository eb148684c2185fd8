#include "read/ctf/metadata.h"

#include "base/text.h"

void ctf_metadata_deinit(struct ctf_metadata *metadata)
{
	VEC_FREE(&metadata->env);
	VEC_FREE(&metadata->clocks);
	VEC_FREE(&metadata->streams);
	VEC_FREE(&metadata->events);
	arena_deinit(&metadata->arena);
}

struct error *ctf_metadata_check_lists(const struct ctf_metadata *metadata)
{
	if (metadata->clocks.count > CTF_MOST_CLOCKS)
		return error_new("more clocks than the limit of %d", CTF_MOST_CLOCKS);
	if (metadata->env.count > CTF_MOST_ENV_ENTRIES)
		return error_new("more entries in the environment than the limit of %d",
				 CTF_MOST_ENV_ENTRIES);
	return NULL;
}

const char *ctf_env(const struct ctf_metadata *metadata, const char *name)
{
	VEC_FOR_EACH(entry, &metadata->env)
		if (text_equal(entry->name, name))
			return entry->value;
	return "";
}
