/* A tier's list of runtimes. */
#include "tests/unit/support.h"

#include "policy/profiles.h"
#include "runtime/runtime.h"

static const struct tier *chosen(const char *crun, const char *runc)
{
	const struct policy *policy =
	        test_policy(arena_printf(test_arena(),
	                                 "{'runtimes':{'crun':{'path':'%s'},'runc':{'path':'%s'}},"
	                                 "'tiers':{'standard':{'runtime':['crun','runc']}}}",
	                                 crun, runc));

	return runtime_choose(policy, profiles_tier(policy, profiles_find(policy, "service")));
}

Test(runtimes, the_first_that_is_installed_counts_and_is_what_a_record_stores)
{
	const struct tier *tier = chosen("/absent", "/bin/sh");

	cr_expect_str_eq(tier->runtime, "runc");
	cr_expect_str_eq(tier->profile, "service");
	expect_json(json_get(tier->source, "runtime"), "'runc'");
	cr_expect_str_eq(chosen("/bin/sh", "/bin/sh")->runtime, "crun");
	cr_expect_eq(chosen("/absent", "/absent")->runtimes.count, 2);
}

Test(runtimes, each_in_a_list_must_exist_and_suit_its_tier)
{
	static const char *const cases[][2] = {
		{ "'tiers':{'standard':{'runtime':[]}}", "or a list such as" },
		{ "'tiers':{'standard':{'runtime':['crun',1]}}", "or a list such as" },
		{ "'tiers':{'standard':{'runtime':['crun','kata']}}", "not \"kata\"" },
		{ "'tiers':{'untrusted':{'runtime':['runsc',\n'runc']}}",
		  "line 2: tiers.untrusted.runtime: runc runs workloads on the host's kernel" },
		{ "'profiles':{'agent':{'runtime':['microvm','crun']}}",
		  "which untrusted never does" },
	};
	struct error err;

	test_policy("{'tiers':{'untrusted':{'runtime':['microvm','runsc']}}}");
	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct buffer text = test_text(arena_printf(test_arena(), "{%s}", cases[i][0]));

		cr_assert_null(policy_parse(test_arena(), &text, runtime_traits_at, &err));
		expect_contains(err.text, cases[i][1]);
	}
}
