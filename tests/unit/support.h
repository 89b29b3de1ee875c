/* What the unit tests share. Criterion runs each test in a process of its own. */
#pragma once

#include <criterion/criterion.h>
#include <string.h>

#include "spec/json.h"

/* One arena for the test. */
struct arena *test_arena(void);

/* Text with ' for ", which keeps JSON in C readable. */
struct buffer test_text(const char *text);
struct json *test_json(const char *text);

#define expect_json(value, expected)                                                               \
	cr_expect_str_eq((value) ? json_print((value), JSON_COMPACT).data : "absent",              \
	                 test_text(expected).data)

#define expect_contains(text, part)                                                                \
	cr_expect(strstr((text), (part)), "\"%s\" lacks \"%s\"", (text), (part))
