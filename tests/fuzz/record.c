/* A stored record. One that loads can be saved as it is, and used as the later verbs use it. */
#include "tests/fuzz/fuzz.h"

#include "base/text.h"
#include "policy/egress/rules.h"
#include "runtime/runtime.h"

static void clamp(const struct record *record, enum spec_kind kind)
{
	struct plan plan = { record->arena,     kind,          json_new(record->arena, JSON_OBJECT),
		             &record->tier,     record->first, record->runtime,
		             .pod = record->pod };

	plan_make(&plan);
	FUZZ_REQUIRE(plan.refusals.count == 0);
	if (kind == SPEC_PROCESS && record->tier.non_root)
		FUZZ_REQUIRE(json_get_int(plan.document, "user.uid", 0) != 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena *arena = arena_new();
	struct record record = { .arena = arena }, again = record;
	struct error err = { 0 };

	if (!record_parse(&record, fuzz_text(arena, data, size), runtime_traits_at, &err)) {
		FUZZ_REQUIRE(err.text[0]);
		return 0;
	}
	FUZZ_REQUIRE(record.id && record.bundle && record.runtime.path);

	struct buffer saved = record_print(&record);

	if (!record_parse(&again, saved, runtime_traits_at, &err))
		fuzz_report(err.text);
	FUZZ_REQUIRE(text_is(record_print(&again).data, saved.data));

	clamp(&record, SPEC_PROCESS);
	clamp(&record, SPEC_RESOURCES);
	rules_make(arena, &record.tier.egress, &record.place);
	cgroups_path(arena, &record.cgroups, "pids");
	return 0;
}
