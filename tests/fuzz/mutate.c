/*
 * Mutations of a JSON tree. Changing bytes almost always breaks the syntax, and so would rarely
 * reach a rule. FUZZ_WORDS names a libFuzzer dictionary, from which keys and strings are drawn.
 */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "base/text.h"
#include "spec/json.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
int LLVMFuzzerInitialize(int *argc, char ***argv);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t max_size, unsigned seed);

static struct arena *lasting;
static struct strv words = STRV("");

static const struct strv numbers =
        STRV("0", "1", "-1", "-0", "2", "38", "255", "256", "257", "512", "513", "1000", "65534",
             "100000", "2147483648", "4294967294", "4294967295", "4294967296", "0.001", "1.5",
             "1e3", "9223372036854775807", "-9223372036854775808", "18446744073709551615", "1e400");

struct mutator {
	struct arena *arena;
	unsigned seed;
};

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *path = getenv("FUZZ_WORDS");
	struct buffer text;
	struct error err;

	(void)argc, (void)argv;
	lasting = arena_new();
	if (!path)
		return 0;
	fuzz_report(file_read(lasting, path, JSON_MAX_SIZE, &text, &err) ? NULL : err.text);
	words = strv_split(lasting, text.data, "\"\n");
	return 0;
}

static size_t below(struct mutator *m, size_t bound)
{
	return (size_t)rand_r(&m->seed) % bound;
}

static const char *one_of(struct mutator *m, const struct strv *list)
{
	return list->items[below(m, list->count)];
}

/* A walk down from the top, so that one long list does not draw every choice. */
static struct json *some_container(struct mutator *m, struct json *value)
{
	for (int tries = 0; tries < 3 && value->count; tries++) {
		struct json *child = value->items[below(m, value->count)];

		if (child->type >= JSON_ARRAY)
			return some_container(m, child);
	}
	return value;
}

static struct json *new_number(struct mutator *m)
{
	struct json *number = json_new(m->arena, JSON_NUMBER);

	number->text = one_of(m, &numbers);
	number->length = strlen(number->text);
	return number;
}

static struct json *new_text(struct mutator *m, const char *like)
{
	char bytes[256] = "";

	switch (below(m, 4)) {
	case 0:
		snprintf(bytes, sizeof(bytes), "%s", like);
		bytes[LLVMFuzzerMutate((uint8_t *)bytes, strlen(bytes), sizeof(bytes) - 1)] = '\0';
		return json_new_text(m->arena, text_printable(m->arena, bytes));
	case 1:
		return json_new_text(m->arena,
		                     arena_printf(m->arena, "%.200s%s", like,
		                                  one_of(m, below(m, 2) ? &words : &numbers)));
	default:
		return json_new_text(m->arena, one_of(m, &words));
	}
}

/* Mostly of the type of `like`, since another type is refused early. */
static struct json *new_value(struct mutator *m, const struct json *like)
{
	enum json_type type =
	        like && below(m, 8) ? like->type : (enum json_type)below(m, JSON_OBJECT + 1);

	switch (type) {
	case JSON_BOOL:
		return json_new_bool(m->arena, below(m, 2));
	case JSON_NUMBER:
		return new_number(m);
	case JSON_STRING:
		return new_text(m, like && like->type == JSON_STRING ? like->text : "");
	default:
		return json_new(m->arena, type);
	}
}

static bool is_same(struct json *item, void *other)
{
	return item == other;
}

static void change(struct mutator *m, struct json *container)
{
	size_t index = below(m, container->count + 1);
	struct json *old = index < container->count ? container->items[index] : NULL;
	bool in_object = container->type == JSON_OBJECT;

	if (!old && in_object) {
		json_set(container, one_of(m, &words), new_value(m, NULL));
	} else if (!old || (!in_object && below(m, 3) == 0)) {
		json_insert(container, below(m, container->count + 1),
		            old ? json_copy(m->arena, old) : new_value(m, json_item(container, 0)));
	} else if (below(m, 4) == 0) {
		json_filter(container, is_same, old);
	} else if (in_object) {
		json_put(container, old->key, new_value(m, old));
	} else {
		container->items[index] = new_value(m, old);
	}
}

/* Copies a part of `from` to the same place in `to`. */
static void graft(struct mutator *m, struct json *to, const struct json *from)
{
	if (!from->count || to->type != from->type)
		return;

	const struct json *part = from->items[below(m, from->count)];
	struct json *there = to->type == JSON_OBJECT ? json_member(to, part->key) : NULL;

	if (to->type == JSON_ARRAY)
		json_insert(to, below(m, to->count + 1), json_copy(m->arena, part));
	else if (there && part->count && below(m, 4))
		graft(m, there, part);
	else
		json_put(to, part->key, json_copy(m->arena, part));
}

static struct json *read_tree(struct mutator *m, const uint8_t *data, size_t size)
{
	struct error err;
	struct json *tree =
	        json_parse(m->arena, fuzz_text(m->arena, data, size), JSON_STRICT, &err);

	return tree && tree->type == JSON_OBJECT ? tree : NULL;
}

static size_t write_tree(const struct json *tree, uint8_t *out, size_t max_size)
{
	struct buffer text = json_print(tree, JSON_COMPACT);

	if (text.size > max_size)
		return 0;
	memcpy(out, text.data, text.size);
	return text.size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	AUTO_ARENA struct arena *arena = arena_new();
	struct mutator m = { arena, seed };
	struct json *tree = below(&m, 10) ? read_tree(&m, data, size) : NULL;

	if (!tree)
		return LLVMFuzzerMutate(data, size, max_size);
	change(&m, below(&m, 10) ? some_container(&m, tree) : tree);
	return write_tree(tree, data, max_size);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t max_size, unsigned seed)
{
	AUTO_ARENA struct arena *arena = arena_new();
	struct mutator m = { arena, seed };
	struct json *tree = read_tree(&m, data, size), *donor = read_tree(&m, other, other_size);

	if (!tree || !donor)
		return 0;
	graft(&m, tree, donor);
	return write_tree(tree, out, max_size);
}
