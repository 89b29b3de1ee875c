/* Changing arrays and objects. */
#include "spec/json.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

void json_freeze(struct json *value, bool frozen)
{
	if (value)
		value->frozen = frozen;
	json_each(item, value)
		json_freeze(item, frozen);
}

static void will_change(const struct json *container)
{
	if (container && container->frozen)
		abort();
}

void json_append(struct json *array, struct json *value)
{
	will_change(array);
	array_push(array->arena, array, value);
}

void json_append_text(struct json *array, const char *text)
{
	json_append(array, json_new_text(array->arena, text));
}

void json_insert(struct json *array, size_t index, struct json *value)
{
	json_append(array, value);
	memmove(array->items + index + 1, array->items + index,
	        (array->count - 1 - index) * sizeof(struct json *));
	array->items[index] = value;
}

void json_filter(struct json *container, bool (*unwanted)(struct json *item, void *context),
                 void *context)
{
	size_t kept = 0;

	if (!container)
		return;
	will_change(container);
	json_each(item, container)
		if (!unwanted(item, context))
			container->items[kept++] = item;
	container->count = kept;
}

static bool has_key(struct json *member, void *key)
{
	return text_is(member->key, key);
}

void json_put(struct json *object, const char *key, struct json *value)
{
	if (!value) {
		json_filter(object, has_key, (void *)key);
		return;
	}
	will_change(object);
	value->key = arena_strdup(object->arena, key);
	for (size_t i = 0; i < object->count; i++) {
		if (text_is(object->items[i]->key, key)) {
			object->items[i] = value;
			return;
		}
	}
	json_append(object, value);
}

struct json *json_set(struct json *object, const char *path, struct json *value)
{
	const char *dot = strrchr(path, '.');

	if (dot) {
		const char *parent = arena_strndup(object->arena, path, (size_t)(dot - path));

		object =
		        value ? json_ensure(object, parent, JSON_OBJECT) : json_get(object, parent);
	}
	json_put(object, dot ? dot + 1 : path, value);
	return value;
}

void json_set_text(struct json *object, const char *path, const char *text)
{
	json_set(object, path, text ? json_new_text(object->arena, text) : NULL);
}

void json_set_int(struct json *object, const char *path, int64_t value)
{
	json_set(object, path, json_new_int(object->arena, value));
}

void json_set_bool(struct json *object, const char *path, bool value)
{
	json_set(object, path, json_new_bool(object->arena, value));
}

struct json *json_ensure(struct json *object, const char *path, enum json_type type)
{
	struct json *found = json_get(object, path);

	if (found && found->type == type)
		return found;
	return json_set(object, path, json_new(object->arena, type));
}

void json_merge(struct json *object, const struct json *over)
{
	json_each(member, over) {
		struct json *old = json_member(object, member->key);

		if (old && old->type == JSON_OBJECT && member->type == JSON_OBJECT)
			json_merge(old, member);
		else if (!old || member->type != JSON_NULL)
			json_put(object, member->key, json_copy(object->arena, member));
	}
}
