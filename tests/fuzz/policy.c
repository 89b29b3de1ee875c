/* A policy file. One that loads must be one that containers can be hardened and recorded under. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "base/text.h"
#include "policy/egress/rules.h"
#include "runtime/runtime.h"
#include "tests/unit/invariants.h"

static char spec[] =
        "{\"root\": {\"path\": \"rootfs\"}, \"annotations\": {\"runtier.writable\": \"/data\"},"
        " \"process\": {\"env\": [\"HOME=/root\"], \"capabilities\": {\"bounding\": "
        "[\"CAP_KILL\"]}},"
        " \"linux\": {\"resources\": {\"cpu\": {\"quota\": 50000, \"period\": 100000}},"
        " \"namespaces\": [{\"type\": \"pid\"}, {\"type\": \"network\"}, {\"type\": \"ipc\"},"
        " {\"type\": \"uts\"}, {\"type\": \"mount\"}]}}";

static void check_egress(struct arena *arena, const struct egress_policy *egress)
{
	struct egress_rules rules = rules_make(arena, egress, &(struct egress_place){ 0 });
	struct egress_target again;
	struct error err;

	FUZZ_REQUIRE(egress->mode != EGRESS_NONE || !rules.allow_rest);
	array_each(target, &egress->deny.addresses) {
		const char *text = egress_target_text(arena, target);

		FUZZ_REQUIRE(egress_parse_target(arena, text, &again, &err));
		FUZZ_REQUIRE(text_is(egress_target_text(arena, &again), text));
	}
	array_each(name, &egress->allow.names) {
		const char *text = name_text(arena, name);
		struct egress_name same;

		FUZZ_REQUIRE(name_parse(arena, text, &same, &err));
		FUZZ_REQUIRE(text_is(name_text(arena, &same), text));
	}
}

/* Else a container could be created, and never started. */
static void check_record(struct arena *arena, const struct policy *policy, const struct tier *tier)
{
	struct record record = { .arena = arena,
		                 .id = "id",
		                 .bundle = "/bundle",
		                 .tier = *tier,
		                 .tier_source = "default",
		                 .audit_log = policy->audit_log,
		                 .runtime = *policy_runtime(policy, tier->runtime),
		                 .host_limits = { tier->pids, tier->memory, tier->millicpus } };
	struct error err;

	record.runtime.path = "/runtime";
	if (!record_parse(&record, record_print(&record), runtime_traits_at, &err))
		fuzz_report(err.text);
	FUZZ_REQUIRE(tier_controls(&record.tier) == tier_controls(tier));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena *arena = arena_new();
	struct buffer text = fuzz_text(arena, data, size);
	struct error err = { 0 };
	const struct policy *policy = policy_parse(arena, &text, runtime_traits_at, &err);

	if (!policy) {
		FUZZ_REQUIRE(err.text[0]);
		return 0;
	}

	/* One tier is enough for a run, and the size picks it. */
	const struct tier *tier = &policy->tiers[size % TIER_COUNT];

	strv_each(name, &policy->tiers[TIER_UNTRUSTED].runtimes)
		FUZZ_REQUIRE(policy_runtime(policy, name)->traits->own_kernel);
	check_egress(arena, &tier->egress);
	check_record(arena, policy, tier);
	fuzz_report(invariants_check(arena, policy, tier->level,
	                             (struct buffer){ spec, strlen(spec) }));
	return 0;
}
