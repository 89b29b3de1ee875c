#include "policy/edit.h"

#include <string.h>

static const char *full_path(const struct plan *plan, const char *path)
{
	if (!plan->scope || !*path)
		return plan->scope ? plan->scope : path;
	return arena_printf(plan->arena, "%s.%s", plan->scope, path);
}

static void note(struct plan *plan, const char *path, const char *name, const struct json *before,
                 const struct json *after)
{
	array_push(plan->arena, &plan->edits,
	           (struct edit){ plan->rule,
	                          name ? arena_printf(plan->arena, "%s[%s]", path, name) : path,
	                          json_copy(plan->arena, before), json_copy(plan->arena, after) });
}

static void put(struct json *object, const char *key, struct json *value)
{
	json_freeze(value, true);
	object->frozen = false;
	json_put(object, key, value);
	object->frozen = true;
}

/* The array or object at a path, made if it is absent. */
static struct json *ensure(struct plan *plan, const char *path, enum json_type type)
{
	struct json *at = plan->document;
	struct strv keys = strv_split(plan->arena, path, ".");

	for (size_t i = 0; i < keys.count; i++) {
		if (!json_member(at, keys.items[i]))
			put(at, keys.items[i],
			    json_new(plan->arena, i + 1 < keys.count ? JSON_OBJECT : type));
		at = json_member(at, keys.items[i]);
	}
	return at;
}

static void set(struct plan *plan, const char *path, struct json *value)
{
	const char *dot = strrchr(path, '.');
	const char *parent = arena_strndup(plan->arena, path, dot ? (size_t)(dot - path) : 0);

	put(ensure(plan, parent, JSON_OBJECT), dot ? dot + 1 : path, value);
}

void edit_set(struct plan *plan, const char *path, struct json *value)
{
	const struct json *before = json_get(plan->document, full_path(plan, path));

	if (!json_equal(before, value))
		edit_set_described(plan, path, value, NULL, before, value);
}

void edit_set_int(struct plan *plan, const char *path, int64_t value)
{
	edit_set(plan, path, json_new_int(plan->arena, value));
}

void edit_set_described(struct plan *plan, const char *path, struct json *value, const char *name,
                        const struct json *before, const struct json *after)
{
	path = full_path(plan, path);
	note(plan, path, name, before, after);
	set(plan, path, value);
}

void edit_put(struct plan *plan, const char *path, const char *key, struct json *value)
{
	path = full_path(plan, path);

	struct json *object = ensure(plan, path, JSON_OBJECT);

	note(plan, path, key, json_member(object, key), value);
	put(object, key, value);
}

void edit_insert(struct plan *plan, const char *path, size_t index, const char *name,
                 struct json *value)
{
	path = full_path(plan, path);

	struct json *list = ensure(plan, path, JSON_ARRAY);

	note(plan, path, name, NULL, value);
	json_freeze(value, true);
	list->frozen = false;
	json_insert(list, index, value);
	list->frozen = true;
}

static bool is_same(struct json *item, void *other)
{
	return item == other;
}

void edit_item(struct plan *plan, const char *path, struct json *item, const char *name,
               const struct json *value)
{
	path = full_path(plan, path);
	note(plan, path, name, item, value);
	if (value) {
		*item = *value;
		json_freeze(item, true);
		return;
	}

	struct json *list = json_get(plan->document, path);

	list->frozen = false;
	json_filter(list, is_same, item);
	list->frozen = true;
	/* The facts may still point at it. */
	json_freeze(item, false);
}
