/* Conditions on a system call's arguments, and just enough logic to combine them. */
#pragma once

#include "spec/json.h"

#define CONDITION_ARGUMENTS 6

enum condition_op {
	CONDITION_ANY,
	CONDITION_EQ,
	CONDITION_NE,
	CONDITION_LT,
	CONDITION_GE,
	CONDITION_LE,
	CONDITION_GT,
	CONDITION_MASKED,
};

struct condition {
	enum condition_op op;
	uint64_t value;
	uint64_t mask; /* CONDITION_MASKED holds where (argument & mask) == value. */
};

/* All of these hold. A filter takes one condition for each argument. */
struct conditions {
	struct condition on[CONDITION_ARGUMENTS];
};

/* False where runtimes differ: an unknown operator, or two conditions on one argument. */
bool conditions_read(const struct json *args, struct conditions *out);
struct json *conditions_write(struct arena *arena, const struct conditions *conditions);

bool conditions_equal(const struct conditions *a, const struct conditions *b);

/* Whether any is an inequality. */
bool conditions_have_range(const struct conditions *conditions);

/* True only if no call can satisfy both. */
bool conditions_disjoint(const struct conditions *a, const struct conditions *b);

enum narrowing {
	NARROWED,
	NARROWED_TO_NOTHING,
	NARROWING_INEXPRESSIBLE,
};

/* Narrows `conditions` to the calls that satisfy `other` too, or to those that do not. */
enum narrowing conditions_intersect(struct conditions *conditions, const struct conditions *other);
enum narrowing conditions_subtract(struct conditions *conditions, const struct conditions *other);
