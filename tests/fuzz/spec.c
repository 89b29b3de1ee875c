/* A spec, a process or an update's resources, through to the plan and the design's invariants. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "runtime/runtime.h"
#include "tests/unit/invariants.h"

/* Turns on the rules that the built-in table leaves idle. */
static char demanding[] =
        "{\"tiers\": {\"standard\": {\"memory\": \"64MiB\", \"cpus\": 1.5, \"uid\": 1000,"
        " \"capabilities\": [\"CAP_CHOWN\", \"CAP_SYS_CHROOT\", \"CAP_NET_BIND_SERVICE\"],"
        " \"seccomp\": {\"allow_32bit\": true, \"allow\": [\"keyctl\"]},"
        " \"allow\": {\"host_paths\": [\"/etc:ro\"], \"namespaces\": [\"ipc\"],"
        " \"devices\": [\"/dev/fuse\"], \"hooks\": [\"/usr/bin/*\"], \"spec_keys\": [\"*\"]}}}}";

static const struct policy *policy_of(bool builtin)
{
	static const struct policy *policies[2];
	static struct arena *lasting;
	struct error err;

	if (!lasting) {
		lasting = arena_new();
		policies[0] =
		        policy_parse(lasting, &(struct buffer){ demanding, strlen(demanding) },
		                     runtime_traits_at, &err);
		fuzz_report(policies[0] ? NULL : err.text);
		policies[1] = policy_parse(lasting, NULL, runtime_traits_at, &err);
	}
	return policies[builtin];
}

/* An exec or update is clamped and never refused, and clamping it again changes nothing. */
static void check_clamp(struct arena *arena, const struct tier *tier, struct buffer text,
                        enum spec_kind kind)
{
	struct error err;
	struct plan first = { arena, kind, spec_parse(arena, text, kind, &err), .tier = tier },
	            again = first;

	if (!first.document)
		return;
	plan_make(&first);
	FUZZ_REQUIRE(first.refusals.count == 0);
	again.document = spec_parse(arena, json_print(first.document, JSON_LINE), kind, &err);
	FUZZ_REQUIRE(json_equal(again.document, first.document));
	plan_make(&again);
	FUZZ_REQUIRE(again.edits.count == 0);
}

/* No annotation lowers the tier. */
static void check_choice(const struct policy *policy, enum tier_level floor,
                         const struct json *spec)
{
	struct tier_request request = { .by_name = tier_name(floor), .from_cri = true };
	struct tier_choice choice;
	struct error err;

	if (spec && choice_make(policy, &request, spec, NULL, &choice, &err))
		FUZZ_REQUIRE(choice.level >= floor);
}

/* The size picks the tier, so that an input stays a plain document and costs one plan. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena *arena = arena_new();
	size_t pick = size % (TIER_COUNT + 1);
	const struct policy *policy = policy_of(pick < TIER_COUNT);
	enum tier_level level = pick < TIER_COUNT ? (enum tier_level)pick : TIER_STANDARD;
	struct buffer text = fuzz_text(arena, data, size);
	struct error err;
	const struct json *tree = json_parse(arena, text, JSON_STRICT, &err);

	if (!tree)
		return 0;
	FUZZ_REQUIRE(json_equal(
	        tree, json_parse(arena, json_print(tree, JSON_INDENTED), JSON_STRICT, &err)));
	if (json_member(tree, "process")) {
		check_choice(policy, level, spec_parse(arena, text, SPEC_CONFIG, &err));
		fuzz_report(invariants_check(arena, policy, level, text));
	} else {
		check_clamp(arena, &policy->tiers[level], text, SPEC_PROCESS);
		check_clamp(arena, &policy->tiers[level], text, SPEC_RESOURCES);
	}
	return 0;
}
