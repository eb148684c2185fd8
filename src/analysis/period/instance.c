#include "analysis/period/instance.h"

static size_t bytes_with_texts(const struct datum *data, size_t count)
{
	size_t size_bytes = count * sizeof(*data);

	for (size_t i = 0; i < count; i++)
		size_bytes += data[i].text ? strlen(data[i].text) + 1 : 0;
	return (size_t)align_up(size_bytes, 8);
}

static void copy_with_texts(struct datum *into, const struct datum *data, size_t count)
{
	char *texts = (char *)(into + count);

	for (size_t i = 0; i < count; i++) {
		into[i] = data[i];
		if (!data[i].text)
			continue;
		into[i].text = texts;
		texts = stpcpy(texts, data[i].text) + 1;
	}
}

struct instance *instance_new(const struct period *period, const struct datum *kept)
{
	size_t size_bytes = sizeof(struct instance) + bytes_with_texts(kept, period->kept.count);
	struct instance *instance = memory_new(
		1, size_bytes + period->descendant_count * sizeof(struct instance_total));

	instance->period = period;
	instance->descendants = (void *)((char *)instance + size_bytes);
	copy_with_texts(instance->kept, kept, period->kept.count);
	return instance;
}

void instance_set_captures(struct instance *instance, const struct datum *captures)
{
	size_t count = instance->period->captures.count;

	if (!count)
		return;
	instance->captures = memory_new(1, bytes_with_texts(captures, count));
	copy_with_texts(instance->captures, captures, count);
}

void instance_free(struct instance *instance)
{
	for (struct instance *child = instance->closed_children.first, *next; child; child = next) {
		next = child->next;
		instance_free(child);
	}
	free(instance->captures);
	free(instance);
}

void instance_vec_deinit(instance_vec *instances)
{
	VEC_FOR_EACH(instance, instances)
		instance_free(*instance);
	VEC_FREE(instances);
}

void instance_list_append(struct instance_list *list, struct instance *instance)
{
	instance->previous = list->last;
	instance->next = NULL;
	*(list->last ? &list->last->next : &list->first) = instance;
	list->last = instance;
}

void instance_list_remove(struct instance_list *list, struct instance *instance)
{
	*(instance->previous ? &instance->previous->next : &list->first) = instance->next;
	*(instance->next ? &instance->next->previous : &list->last) = instance->previous;
}

const struct value *instance_captures(const struct instance *instance, struct buffer *scratch)
{
	if (!instance->captures)
		return NULL;
	scratch->size = 0;
	value_add(scratch, NULL, VALUE_STRUCT, 0);
	for (size_t i = 0; i < instance->period->captures.count; i++)
		datum_add_value(&instance->captures[i],
				instance->period->captures.items[i].unique_name, scratch);
	value_add(scratch, NULL, VALUE_END, 0);
	return (const void *)scratch->data;
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE((*(struct instance *const *)a)->number,
		       (*(struct instance *const *)b)->number);
}

void instance_vec_sort(instance_vec *instances)
{
	VEC_SORT(instances, compare_numbers);
}
