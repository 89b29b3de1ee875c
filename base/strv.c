#include "base/strv.h"

#include <fnmatch.h>
#include <string.h>

void strv_add(struct arena *arena, struct strv *list, const char *text)
{
	array_push(arena, list, text);
}

void strv_add_once(struct arena *arena, struct strv *list, const char *text)
{
	if (!strv_has(list, text))
		strv_add(arena, list, text);
}

void strv_add_all(struct arena *arena, struct strv *list, ...)
{
	va_list args;

	va_start(args, list);
	for (const char *text; (text = va_arg(args, const char *));)
		strv_add(arena, list, text);
	va_end(args);
}

void strv_extend(struct arena *arena, struct strv *list, const struct strv *more)
{
	strv_each(text, more)
		strv_add(arena, list, text);
}

bool strv_has(const struct strv *list, const char *text)
{
	strv_each(item, list)
		if (text && strcmp(item, text) == 0)
			return true;
	return false;
}

bool strv_matches(const struct strv *patterns, const char *text)
{
	strv_each(pattern, patterns)
		if (fnmatch(pattern, text, 0) == 0)
			return true;
	return false;
}

int strv_compare(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct strv strv_split(struct arena *arena, const char *text, const char *separators)
{
	struct strv list = { 0 };
	char *rest = arena_strdup(arena, text);

	for (const char *piece; (piece = strsep(&rest, separators));)
		if (*piece)
			strv_add(arena, &list, piece);
	return list;
}

char *strv_join(struct arena *arena, const struct strv *list, const char *separator)
{
	size_t size = 1;

	strv_each(item, list)
		size += strlen(item) + strlen(separator);

	char *joined = arena_alloc(arena, size);
	char *end = joined;

	for (size_t i = 0; i < list->count; i++)
		end = stpcpy(stpcpy(end, i ? separator : ""), list->items[i]);
	return joined;
}
