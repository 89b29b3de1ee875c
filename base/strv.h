/* Lists of strings. A list borrows its strings, and `items`, once set, ends with NULL like argv. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

struct strv {
	const char **items;
	size_t count;
};

/* A constant list: `const struct strv names = STRV("a", "b");`. Never add to one. */
#define STRV(...)                                                                                  \
	{                                                                                          \
		(const char *[]){ __VA_ARGS__, NULL }, LENGTH(((const char *[]){ __VA_ARGS__ }))   \
	}

#define strv_each(item, list)                                                                      \
	for (const char *const *item##_at = (list)->items, *(item);                                \
	     item##_at && ((item) = *item##_at); item##_at++)

void strv_add(struct arena *arena, struct strv *list, const char *text);
void strv_add_once(struct arena *arena, struct strv *list, const char *text);
void strv_extend(struct arena *arena, struct strv *list, const struct strv *more);

/* Adds each argument, up to a NULL. */
void strv_add_all(struct arena *arena, struct strv *list, ...) __attribute__((sentinel));

bool strv_has(const struct strv *list, const char *text);

/* Whether any of the shell patterns matches. Here `*` matches slashes too. */
bool strv_matches(const struct strv *patterns, const char *text);

/* For qsort and bsearch: orders strings, and structs that start with one. */
int strv_compare(const void *a, const void *b);

/* Splits at any of the separators, and leaves out empty pieces. */
struct strv strv_split(struct arena *arena, const char *text, const char *separators);
char *strv_join(struct arena *arena, const struct strv *list, const char *separator);
