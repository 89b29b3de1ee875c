#include "tests/unit/support.h"

#include <signal.h>

static const char *failure(const char *text, enum json_dialect dialect)
{
	static struct error err;

	return json_parse(test_arena(), test_text(text), dialect, &err) ? "it parsed" : err.text;
}

Test(json, keeps_order_numbers_and_nul)
{
	const char *text = "{'z':18446744073709551615,'a':[1.50,-0,1e400,null],'s':'a\\u0000b'}";

	expect_json(test_json(text), text);
}

Test(json, indents_without_blank_lines)
{
	cr_expect_str_eq(json_print(test_json("[{},[]]"), JSON_INDENTED).data,
	                 "[\n  {},\n  []\n]\n");
}

Test(json, reads_null_as_absent)
{
	cr_expect_null(json_get(test_json("{'a':{'b':null}}"), "a.b"));
	cr_expect_eq(json_get_int(test_json("{'a':null}"), "a.b", 7), 7);
}

Test(json, refuses_what_decoders_disagree_about)
{
	static const char *const cases[][2] = {
		{ "{'p':{'a':1,\n'a':2}}", "line 2: duplicate key \"a\" in p" },
		{ "{'a':1,'\\u0061':2}", "duplicate key" },
		{ "{'a\\u0000b':1}", "NUL" },
		{ "['\xc0\xaf']", "UTF-8" },
		{ "['\xed\xa0\x80']", "UTF-8" },
		{ "['\\ud800x']", "UTF-8" },
		{ "['\\ud800\\u0041']", "UTF-8" },
		{ "['\\udc00']", "UTF-8" },
		{ "{} {}", "malformed" },
		{ "{/**/}", "malformed" },
		{ "\xef\xbb\xbf{}", "malformed" },
		{ "{\n\n'a':", "line 3" },
		{ "", "malformed" },
	};

	for (size_t i = 0; i < LENGTH(cases); i++)
		expect_contains(failure(cases[i][0], JSON_STRICT), cases[i][1]);
}

Test(json, takes_whole_surrogate_pairs_and_escaped_backslashes)
{
	expect_json(test_json("['\\ud83d\\ude00','\\\\ud800']"),
	            "['\xf0\x9f\x98\x80','\\\\ud800']");
}

Test(json, limits_nesting)
{
	char *deep = memset(arena_alloc(test_arena(), 100001), '[', 100000);

	expect_contains(failure(deep, JSON_STRICT), "limit of 64 levels");
}

Test(json, handwritten_text_may_have_a_bom_crlf_and_comments)
{
	cr_expect_str_eq(failure("\xef\xbb\xbf// a\r\n{ /* b */ }\r\n// c", JSON_HANDWRITTEN),
	                 "it parsed");
}

Test(json, names_a_trailing_comma_and_its_line)
{
	const struct strv texts = STRV("{\n'a':1,\n}", "[\n[],]", "{'a':\n'b' /* , */ , // c\n\n}",
	                               "{'a':[\ntrue, /* ] */ ]}");

	strv_each(text, &texts)
		expect_contains(failure(text, JSON_HANDWRITTEN), "line 2: a trailing comma");
	expect_contains(failure("[1,,2]", JSON_HANDWRITTEN), "malformed");
	expect_contains(failure("[,]", JSON_HANDWRITTEN), "malformed");
	expect_contains(failure("{'a':1, /* }", JSON_HANDWRITTEN), "malformed");
}

Test(json, changes_members_in_their_place)
{
	struct json *object = test_json("{'a':1,'b':null,'c':3}");

	json_set_int(object, "a", 2);
	json_set_text(object, "b.x", "y");
	json_set(object, "c", NULL);
	json_set(object, "d.e", NULL);
	expect_json(object, "{'a':2,'b':{'x':'y'}}");
}

Test(json, merges_objects_and_replaces_lists)
{
	struct json *object = test_json("{'o':{'a':1,'l':[1,2]},'k':1}");

	json_merge(object, test_json("{'o':{'l':[3]},'k':null,'n':true}"));
	expect_json(object, "{'o':{'a':1,'l':[3]},'k':1,'n':true}");
}

Test(json, a_frozen_value_cannot_be_changed, .signal = SIGABRT)
{
	struct json *value = test_json("{'a':{'b':[]}}");

	json_freeze(value, true);
	json_append_text(json_get(json_copy(test_arena(), value), "a.b"), "a copy is thawed");
	json_append_text(json_get(value, "a.b"), "unnoted");
}
