/* Reading and making values. */
#include "spec/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static bool is(const struct json *value, enum json_type type)
{
	return value && value->type == type;
}

static struct json *find(const struct json *object, const char *key, size_t length)
{
	if (!is(object, JSON_OBJECT))
		return NULL;
	json_each(member, object)
		if (strncmp(member->key, key, length) == 0 && member->key[length] == '\0')
			return member->type == JSON_NULL ? NULL : member;
	return NULL;
}

struct json *json_member(const struct json *object, const char *key)
{
	return find(object, key, strlen(key));
}

struct json *json_get(const struct json *object, const char *path)
{
	size_t length = strcspn(path, ".");
	struct json *member = find(object, path, length);

	return path[length] ? json_get(member, path + length + 1) : member;
}

const char *json_text(const struct json *value)
{
	return is(value, JSON_STRING) ? value->text : NULL;
}

int64_t json_int(const struct json *value, int64_t fallback)
{
	if (is(value, JSON_NUMBER))
		text_to_int(value->text, &fallback);
	return fallback;
}

bool json_true(const struct json *value)
{
	return is(value, JSON_BOOL) && text_is(value->text, "true");
}

size_t json_count(const struct json *container)
{
	return container ? container->count : 0;
}

struct json *json_item(const struct json *array, size_t index)
{
	return index < json_count(array) ? array->items[index] : NULL;
}

const char *json_get_text(const struct json *object, const char *path)
{
	return json_text(json_get(object, path));
}

int64_t json_get_int(const struct json *object, const char *path, int64_t fallback)
{
	return json_int(json_get(object, path), fallback);
}

bool json_has_text(const struct json *array, const char *text)
{
	json_each(item, array)
		if (text_is(json_text(item), text))
			return true;
	return false;
}

struct strv json_to_strv(const struct json *array)
{
	struct strv list = { 0 };

	json_each(item, array)
		if (item->type == JSON_STRING)
			strv_add(array->arena, &list, item->text);
	return list;
}

bool json_equal(const struct json *a, const struct json *b)
{
	if (!a || !b)
		return a == b;
	if (a->type != b->type || a->count != b->count || a->length != b->length ||
	    (a->length && memcmp(a->text, b->text, a->length) != 0))
		return false;
	for (size_t i = 0; i < a->count; i++)
		if ((a->type == JSON_OBJECT && !text_is(a->items[i]->key, b->items[i]->key)) ||
		    !json_equal(a->items[i], b->items[i]))
			return false;
	return true;
}

typedef int (*key_comparison)(const char *a, const char *b);

static int compare_members(const void *a, const void *b, void *compare)
{
	return (*(key_comparison *)compare)((*(struct json *const *)a)->key,
	                                    (*(struct json *const *)b)->key);
}

const struct json *json_find_twin(const struct json *object, key_comparison compare)
{
	if (object->count < 2)
		return NULL;

	size_t size = object->count * sizeof(struct json *);
	struct json **sorted = memcpy(arena_alloc(object->arena, size), object->items, size);

	qsort_r(sorted, object->count, sizeof(struct json *), compare_members, &compare);
	for (size_t i = 1; i < object->count; i++)
		if (compare(sorted[i - 1]->key, sorted[i]->key) == 0)
			return sorted[i - 1]->line > sorted[i]->line ? sorted[i - 1] : sorted[i];
	return NULL;
}

struct json *json_new(struct arena *arena, enum json_type type)
{
	struct json *value = arena_alloc(arena, sizeof(*value));

	value->type = type;
	value->arena = arena;
	return value;
}

static struct json *new_scalar(struct arena *arena, enum json_type type, const char *text)
{
	struct json *value = json_new(arena, type);

	value->text = text;
	value->length = strlen(text);
	return value;
}

struct json *json_new_bool(struct arena *arena, bool value)
{
	return new_scalar(arena, JSON_BOOL, value ? "true" : "false");
}

struct json *json_new_int(struct arena *arena, int64_t value)
{
	return new_scalar(arena, JSON_NUMBER, arena_printf(arena, "%" PRId64, value));
}

struct json *json_new_uint(struct arena *arena, uint64_t value)
{
	return new_scalar(arena, JSON_NUMBER, arena_printf(arena, "%" PRIu64, value));
}

struct json *json_new_text(struct arena *arena, const char *text)
{
	if (!text)
		return json_new(arena, JSON_NULL);
	return new_scalar(arena, JSON_STRING, arena_strdup(arena, text));
}

struct json *json_from_strv(struct arena *arena, const struct strv *list)
{
	struct json *array = json_new(arena, JSON_ARRAY);

	strv_each(text, list)
		json_append_text(array, text);
	return array;
}

/* Text is never changed in place, so a copy within one arena shares it. */
struct json *json_copy(struct arena *arena, const struct json *value)
{
	if (!value)
		return NULL;

	struct json *copy = json_new(arena, value->type);
	bool shared = arena == value->arena;

	copy->line = value->line;
	copy->file = shared || !value->file ? value->file : arena_strdup(arena, value->file);
	copy->length = value->length;
	copy->key = shared || !value->key ? value->key : arena_strdup(arena, value->key);
	copy->text = shared || !value->text ? value->text
	                                    : arena_strndup(arena, value->text, value->length);
	json_each(item, value)
		json_append(copy, json_copy(arena, item));
	return copy;
}
