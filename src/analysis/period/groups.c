#include "analysis/period/groups.h"

#include "analysis/period/search.h"
#include "base/text.h"

void group_keys_deinit(struct group_keys *keys)
{
	VEC_FOR_EACH(key, &keys->keys)
		free(key->title);
	VEC_FREE(&keys->keys);
}

static int compare_titles(const void *a, const void *b)
{
	return strcmp(((const struct group_key *)a)->title, ((const struct group_key *)b)->title);
}

static bool names_capture(const char *text, const struct period *period, const char *capture)
{
	const char *rest = text_after(text, period->path) ?: text_after(text, period->name);

	return text_equal(text, capture) || (rest && *rest == '.' && text_equal(rest + 1, capture));
}

static struct nearest nearest_capture(const struct period_set *set, const char *text)
{
	struct nearest nearest = { text };

	VEC_FOR_EACH(period, &set->periods) {
		VEC_FOR_EACH(capture, &(*period)->captures) {
			CLEANUP(freep)
			char *whole = memory_format("%s.%s", (*period)->name, capture->unique_name);

			nearest_offer(&nearest, capture->unique_name);
			nearest_offer(&nearest, whole);
		}
	}
	return nearest;
}

struct error *group_keys_add(struct group_keys *keys, const struct period_set *set,
			     const char *text)
{
	const struct nearest nearest = nearest_capture(set, text);
	struct group_key key = { 0 };

	text = nearest.is_same ? nearest.word : text;
	VEC_FOR_EACH(period, &set->periods) {
		for (uint32_t i = 0; i < (*period)->captures.count; i++) {
			if (!names_capture(text, *period, (*period)->captures.items[i].unique_name))
				continue;
			if (key.period)
				return error_usage("several periods capture '%s'; write %s.%s",
						   text, key.period->name, text);
			key = (struct group_key){ *period, i };
		}
	}
	if (!key.period)
		return error_usage("'%s' is no PERIOD.CAPTURE of --period-captures%s", text,
				   nearest.hint);
	if (!keys->deepest || period_is_within(key.period, keys->deepest))
		keys->deepest = key.period;
	if (!period_is_within(keys->deepest, key.period))
		return error_usage("neither of '%s' and '%s' lies in the other, so no instance has "
				   "the captures of both",
				   key.period->path, keys->deepest->path);
	key.title = memory_format("%s.%s", key.period->name,
				  key.period->captures.items[key.capture].unique_name);
	VEC_PUSH(&keys->keys, key);
	VEC_SORT(&keys->keys, compare_titles);
	return NULL;
}

void grouper_deinit(struct period_grouper *grouper)
{
	intern_pool_deinit(&grouper->labels);
	buffer_deinit(&grouper->label);
	VEC_FREE(&grouper->groups);
	VEC_FREE(&grouper->listed_in);
}

static struct datum value_for(const struct group_key *key, const struct instance *instance)
{
	while (instance->period != key->period)
		instance = instance->parent;
	if (instance->captures)
		return instance->captures[key->capture];
	return operand_value(&key->period->captures.items[key->capture].operand,
			     &(struct term_context){ NULL, instance, instance->parent });
}

static void add_own_group(struct period_grouper *grouper, const struct instance *instance)
{
	struct buffer *label = &grouper->label;

	label->size = 0;
	VEC_FOR_EACH(key, &grouper->keys->keys) {
		struct datum value = value_for(key, instance);

		buffer_add_text(label, label->size ? ", " : "");
		buffer_add_text(label, key->title);
		buffer_add_text(label, " = ");
		grouper->add_datum(label, &value);
	}

	intern_id group = intern_text(&grouper->labels, buffer_text(label));
	uint64_t *listed_in = VEC_REACH(&grouper->listed_in, group);
	if (*listed_in != grouper->calls)
		VEC_PUSH(&grouper->groups, group);
	*listed_in = grouper->calls;
}

static void add_groups(struct period_grouper *grouper, const struct instance *instance)
{
	if (period_is_within(instance->period, grouper->keys->deepest)) {
		add_own_group(grouper, instance);
		return;
	}
	if (!period_is_within(grouper->keys->deepest, instance->period))
		return;
	for (struct instance *child = instance->closed_children.first; child; child = child->next)
		if (child->fate == INSTANCE_FINISHED &&
		    (!grouper->counts || grouper->counts(grouper->context, child)))
			add_groups(grouper, child);
}

const group_list *grouper_groups_of(struct period_grouper *grouper, const struct instance *instance)
{
	grouper->groups.count = 0;
	grouper->calls++;
	if (grouper->keys)
		add_groups(grouper, instance);
	return &grouper->groups;
}
