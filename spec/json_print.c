#include "spec/json.h"

#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>

static void generate(yajl_gen out, const struct json *value)
{
	/* yajl would indent a blank line between the brackets. */
	if (value->count == 0 && (value->type == JSON_ARRAY || value->type == JSON_OBJECT)) {
		yajl_gen_number(out, value->type == JSON_ARRAY ? "[]" : "{}", 2);
		return;
	}
	switch (value->type) {
	case JSON_NULL:
		yajl_gen_null(out);
		break;
	case JSON_BOOL:
		yajl_gen_bool(out, json_true(value));
		break;
	case JSON_NUMBER:
		yajl_gen_number(out, value->text, value->length);
		break;
	case JSON_STRING:
		yajl_gen_string(out, (const unsigned char *)value->text, value->length);
		break;
	case JSON_ARRAY:
		yajl_gen_array_open(out);
		json_each(item, value)
			generate(out, item);
		yajl_gen_array_close(out);
		break;
	case JSON_OBJECT:
		yajl_gen_map_open(out);
		json_each(member, value) {
			yajl_gen_string(out, (const unsigned char *)member->key,
			                strlen(member->key));
			generate(out, member);
		}
		yajl_gen_map_close(out);
		break;
	}
}

struct buffer json_print(const struct json *value, enum json_layout layout)
{
	yajl_gen out = yajl_gen_alloc(NULL);
	const unsigned char *text;
	size_t size;

	if (!out)
		abort();
	yajl_gen_config(out, yajl_gen_beautify, layout == JSON_INDENTED);
	yajl_gen_config(out, yajl_gen_indent_string, "  ");
	generate(out, value);
	yajl_gen_get_buf(out, &text, &size);

	struct buffer printed = { memcpy(arena_alloc(value->arena, size + 2), text, size), size };

	if (layout == JSON_LINE)
		printed.data[printed.size++] = '\n';
	yajl_gen_free(out);
	return printed;
}
