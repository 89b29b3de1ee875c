#include "policy/policy.h"

#include "base/text.h"

static char builtin_text[] = {
#include "policy/builtin.inc"
};

static bool key_namespace_rules(const struct key *key, const struct json *value, void *field,
                                struct error *err)
{
	enum tier_level level;

	if (!key_object(key, value, field, err))
		return false;
	json_each(rule, value)
		if (rule->type != JSON_NULL && !key_choice(key, rule, &level, err))
			return error_wrap(err, "\"%.100s\" on line %u", rule->key, rule->line);
	return true;
}

static bool key_audit_log(const struct key *key, const struct json *value, void *field,
                          struct error *err)
{
	if (value->type != JSON_BOOL || json_true(value))
		return key_path(key, value, field, err);
	*(const char **)field = NULL;
	return true;
}

#define AT(field) .offset = offsetof(struct policy, field)

static const struct key top_keys[] = {
	{ "version", key_int, KEY_UNSTORED, .least = 1, .most = 1 },
	{ "default_tier", key_choice, AT(default_tier), .choices = &tier_names },
	{ "minimum_tier", key_choice, AT(minimum_tier), .choices = &tier_names },
	{ "namespaces", key_namespace_rules, AT(namespaces), .choices = &tier_names },
	{ "audit_log", key_audit_log, AT(audit_log) },
	{ "runtimes", key_object, .offset = KEY_UNSTORED },
	{ "tiers", key_object, .offset = KEY_UNSTORED },
	{ 0 },
};

static const struct key runtime_keys[] = {
	{ "path", key_path, .offset = offsetof(struct runtime_config, path) },
	{ "waive", key_choices, offsetof(struct runtime_config, waived),
	  .choices = &control_names },
	{ 0 },
};

static struct json *builtin_policy(struct arena *arena, struct error *err)
{
	struct buffer text = { builtin_text, sizeof(builtin_text) };
	struct json *builtin = json_parse(arena, text, JSON_HANDWRITTEN, err);
	struct json *tiers = json_get(builtin, "tiers");

	json_each(changes, tiers) {
		struct json *tier = json_copy(arena, json_get(builtin, "every_tier"));

		json_merge(tier, changes);
		json_put(tiers, changes->key, tier);
	}
	json_put(builtin, "every_tier", NULL);
	return builtin;
}

static bool check_names(const struct json *object, const struct strv *known, struct error *err)
{
	json_each(member, object)
		if (!strv_has(known, member->key))
			return keys_unknown(member, object->key, known, err);
	return true;
}

static bool read_runtimes(struct arena *arena, struct policy *policy, runtime_catalog *catalog,
                          struct strv *names, struct error *err)
{
	const struct json *all = json_get(policy->merged, "runtimes");
	const struct runtime_traits *traits;

	for (size_t i = 0; (traits = catalog(i)); i++) {
		struct runtime_config config = { traits,
			                         .settings = json_member(all, traits->name) };
		struct {
			struct key *items;
			size_t count;
		} keys = { 0 };

		for (const struct key *key = runtime_keys; key->path; key++)
			array_push(arena, &keys, *key);
		for (const struct key *key = traits->keys; key && key->path; key++)
			array_push(arena, &keys, *key);
		if (!config.settings)
			config.settings = json_new(arena, JSON_OBJECT);
		if (!keys_read(keys.items, config.settings,
		               arena_printf(arena, "runtimes.%s", traits->name), &config, err))
			return false;
		array_push(arena, &policy->runtimes, config);
		strv_add(arena, names, traits->name);
	}
	return true;
}

static bool read_tier(struct policy *policy, enum tier_level level, const struct strv *runtimes,
                      struct error *err)
{
	const struct json *source =
	        json_member(json_get(policy->merged, "tiers"), tier_name(level));
	struct tier *tier = &policy->tiers[level];

	if (!tier_read(source, level, tier, err))
		return false;

	const struct runtime_config *runtime = policy_runtime(policy, tier->runtime);
	unsigned line = json_get(source, "runtime")->line;

	if (!runtime)
		return error_set(
		        err, "line %u: tiers.%s.runtime: must be one of %s, not \"%.100s\"", line,
		        tier_name(level), strv_join(source->arena, runtimes, ", "), tier->runtime);
	if (level == TIER_UNTRUSTED && !runtime->traits->own_kernel)
		return error_set(
		        err,
		        "line %u: tiers.untrusted.runtime: %s runs workloads on the host's "
		        "kernel, which untrusted never does",
		        line, tier->runtime);
	return true;
}

struct policy *policy_parse(struct arena *arena, const struct buffer *text,
                            runtime_catalog *catalog, struct error *err)
{
	struct policy *policy = arena_alloc(arena, sizeof(*policy));
	struct json *merged = builtin_policy(arena, err);
	struct json *file = text ? json_parse(arena, *text, JSON_HANDWRITTEN, err) : NULL;
	struct strv runtimes = { 0 };

	if ((text && !file) || !keys_read(top_keys, file, "", policy, err))
		return NULL;
	json_merge(merged, file);
	policy->merged = merged;

	if (!keys_read(top_keys, merged, "", policy, err) ||
	    !read_runtimes(arena, policy, catalog, &runtimes, err) ||
	    !check_names(json_get(file, "runtimes"), &runtimes, err) ||
	    !check_names(json_get(file, "tiers"), &tier_names, err))
		return NULL;
	for (enum tier_level level = 0; level < TIER_COUNT; level++)
		if (!read_tier(policy, level, &runtimes, err))
			return NULL;
	return policy;
}

const struct runtime_config *policy_runtime(const struct policy *policy, const char *name)
{
	array_each(config, &policy->runtimes)
		if (text_is(config->traits->name, name))
			return config;
	return NULL;
}

unsigned policy_lacking_controls(const struct tier *tier, const struct runtime_traits *runtime)
{
	return tier_controls(tier) & ~(runtime->enforces | runtime->stands_in);
}
