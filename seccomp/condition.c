#include "seccomp/condition.h"

#include "base/text.h"

static const struct {
	const char *name;
	enum condition_op opposite;
} ops[] = {
	[CONDITION_EQ] = { "SCMP_CMP_EQ", CONDITION_NE },
	[CONDITION_NE] = { "SCMP_CMP_NE", CONDITION_EQ },
	[CONDITION_LT] = { "SCMP_CMP_LT", CONDITION_GE },
	[CONDITION_GE] = { "SCMP_CMP_GE", CONDITION_LT },
	[CONDITION_LE] = { "SCMP_CMP_LE", CONDITION_GT },
	[CONDITION_GT] = { "SCMP_CMP_GT", CONDITION_LE },
	[CONDITION_MASKED] = { "SCMP_CMP_MASKED_EQ", CONDITION_MASKED },
};

static uint64_t read_number(const struct json *arg, const char *key)
{
	const struct json *number = json_get(arg, key);
	uint64_t value = 0;

	if (number)
		text_to_uint(number->text, &value);
	return value;
}

bool conditions_read(const struct json *args, struct conditions *out)
{
	struct conditions read = { 0 };

	json_each(arg, args) {
		uint64_t index = read_number(arg, "index"), value = read_number(arg, "value");
		enum condition_op op = CONDITION_MASKED;

		while (op != CONDITION_ANY && !text_is(ops[op].name, json_get_text(arg, "op")))
			op--;
		if (op == CONDITION_ANY || index >= CONDITION_ARGUMENTS || read.on[index].op)
			return false;
		/* An empty mask always holds, and so has no opposite. */
		if (op == CONDITION_MASKED && value == 0)
			continue;
		if (op == CONDITION_MASKED)
			read.on[index] =
			        (struct condition){ op, read_number(arg, "valueTwo") & value,
				                    value };
		else
			read.on[index] = (struct condition){ op, value, 0 };
	}
	*out = read;
	return true;
}

struct json *conditions_write(struct arena *arena, const struct conditions *conditions)
{
	struct json *args = json_new(arena, JSON_ARRAY);

	for (int i = 0; i < CONDITION_ARGUMENTS; i++) {
		const struct condition *c = &conditions->on[i];
		bool masked = c->op == CONDITION_MASKED;

		if (c->op == CONDITION_ANY)
			continue;

		struct json *arg = json_new(arena, JSON_OBJECT);

		json_set_int(arg, "index", i);
		json_set(arg, "value", json_new_uint(arena, masked ? c->mask : c->value));
		json_set(arg, "valueTwo", masked ? json_new_uint(arena, c->value) : NULL);
		json_set_text(arg, "op", ops[c->op].name);
		json_append(args, arg);
	}
	return args->count ? args : NULL;
}

static bool holds(struct condition c, uint64_t argument)
{
	const bool results[] = {
		[CONDITION_ANY] = true,
		[CONDITION_EQ] = argument == c.value,
		[CONDITION_NE] = argument != c.value,
		[CONDITION_LT] =
		        argument<c.value, [CONDITION_GE] = argument >= c.value,
		                 [CONDITION_LE] = argument <= c.value, [CONDITION_GT] = argument>
		                c.value,
		[CONDITION_MASKED] = (argument & c.mask) == c.value,
	};

	return results[c.op];
}

static bool same(struct condition a, struct condition b)
{
	return a.op == b.op && a.value == b.value && a.mask == b.mask;
}

static bool both_masked(struct condition a, struct condition b)
{
	return a.op == CONDITION_MASKED && b.op == CONDITION_MASKED;
}

static bool implies(struct condition a, struct condition b)
{
	if (both_masked(a, b))
		return (b.mask & ~a.mask) == 0 && holds(b, a.value);
	return b.op == CONDITION_ANY || same(a, b) || (a.op == CONDITION_EQ && holds(b, a.value));
}

static bool disjoint(struct condition a, struct condition b)
{
	if (both_masked(a, b))
		return (a.value ^ b.value) & a.mask & b.mask;
	if (a.op == CONDITION_EQ || b.op == CONDITION_EQ)
		return a.op == CONDITION_EQ ? !holds(b, a.value) : !holds(a, b.value);
	return a.op != CONDITION_ANY && ops[a.op].opposite == b.op && a.value == b.value;
}

bool conditions_equal(const struct conditions *a, const struct conditions *b)
{
	for (int i = 0; i < CONDITION_ARGUMENTS; i++)
		if (!same(a->on[i], b->on[i]))
			return false;
	return true;
}

bool conditions_have_range(const struct conditions *conditions)
{
	for (int i = 0; i < CONDITION_ARGUMENTS; i++)
		if (conditions->on[i].op >= CONDITION_NE && conditions->on[i].op <= CONDITION_GT)
			return true;
	return false;
}

bool conditions_disjoint(const struct conditions *a, const struct conditions *b)
{
	for (int i = 0; i < CONDITION_ARGUMENTS; i++)
		if (disjoint(a->on[i], b->on[i]))
			return true;
	return false;
}

enum narrowing conditions_intersect(struct conditions *conditions, const struct conditions *other)
{
	if (conditions_disjoint(conditions, other))
		return NARROWED_TO_NOTHING;
	for (int i = 0; i < CONDITION_ARGUMENTS; i++) {
		struct condition *a = &conditions->on[i], b = other->on[i];

		if (implies(b, *a))
			*a = b;
		else if (both_masked(*a, b))
			*a = (struct condition){ b.op, a->value | b.value, a->mask | b.mask };
		else if (!implies(*a, b))
			return NARROWING_INEXPRESSIBLE;
	}
	return NARROWED;
}

enum narrowing conditions_subtract(struct conditions *conditions, const struct conditions *other)
{
	struct conditions opposite = { 0 };
	int undecided = 0;

	if (conditions_disjoint(conditions, other))
		return NARROWED;
	for (int i = 0; i < CONDITION_ARGUMENTS; i++) {
		struct condition c = other->on[i];

		if (implies(conditions->on[i], c))
			continue;
		/* Only the test of a single bit has an opposite that is a mask test. */
		if (undecided++ || (c.mask & (c.mask - 1)))
			return NARROWING_INEXPRESSIBLE;
		opposite.on[i] = (struct condition){ ops[c.op].opposite, c.value ^ c.mask, c.mask };
	}
	return undecided ? conditions_intersect(conditions, &opposite) : NARROWED_TO_NOTHING;
}
