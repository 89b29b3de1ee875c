#include "ctl/learn/annotated.h"

#include <string.h>

#define INDENT 2
#define COMMENT_WIDTH 86

static void add_line(struct annotated *text, const char *start, const char *rest)
{
	strv_add(text->arena, &text->lines,
	         arena_printf(text->arena, "%*s%s%s", text->depth * INDENT, "", start, rest));
}

void annotated_comment(struct annotated *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *words = arena_vprintf(text->arena, format, args);
	va_end(args);

	/* The parser checks escapes in comments too. */
	for (char *c = words; *c; c++)
		if (*c < ' ' || *c > '~' || *c == '\\')
			*c = '?';
	if (text->last_value && text->last_value == text->lines.count)
		strv_add(text->arena, &text->lines, "");
	while (words) {
		char *line = words;
		char *gap = strlen(line) > COMMENT_WIDTH ? memrchr(line, ' ', COMMENT_WIDTH) : NULL;

		words = gap ? gap + 1 : NULL;
		if (gap)
			*gap = '\0';
		add_line(text, "// ", line);
	}
}

static void start_value(struct annotated *text, const char *key, const char *start)
{
	struct arena *arena = text->arena;
	const char *quoted = key ? json_print(json_new_text(arena, key), JSON_COMPACT).data : NULL;

	if (text->last_value) {
		const char **line = &text->lines.items[text->last_value - 1];

		*line = arena_printf(arena, "%s,", *line);
	}
	add_line(text, quoted ? arena_printf(arena, "%s: ", quoted) : "", start);
}

void annotated_value(struct annotated *text, const char *key, const struct json *value)
{
	start_value(text, key, json_print(value, JSON_COMPACT).data);
	text->last_value = text->lines.count;
}

void annotated_open(struct annotated *text, const char *key, char bracket)
{
	start_value(text, key, (char[]){ bracket, '\0' });
	text->depth++;
	text->last_value = 0;
}

void annotated_close(struct annotated *text, char bracket)
{
	text->depth--;
	add_line(text, (char[]){ bracket, '\0' }, "");
	text->last_value = text->lines.count;
}

struct buffer annotated_finish(const struct annotated *text)
{
	char *whole = arena_printf(text->arena, "%s\n", strv_join(text->arena, &text->lines, "\n"));

	return (struct buffer){ whole, strlen(whole) };
}
