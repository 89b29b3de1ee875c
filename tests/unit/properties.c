/* The invariants, over engines' specs with seeded changes. */
#include <seccomp.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/invariants.h"
#include "tests/unit/support.h"

#define ROUNDS 600

static const char *const bases[] = {
	"docker-20/default",
	"docker-28/default",
	"docker-28/volumes",
	"docker-28/tty",
	"docker-28/seccomp-unconfined",
	"ctr-2.1/default",
	"podman-4.3/image-annotation",
	"kubernetes-1.34/app",
	"kubernetes-1.34/sandbox",
};

static const char *const policies[] = {
	"{}",
	"{'tiers':{'standard':{'memory':'1GiB','cpus':1.5,'capabilities':['NET_BIND_SERVICE','KILL'"
	"],'uid':7}}}",
	"{'tiers':{'trusted':{'non_root':true,'pids':9,'seccomp':{'narrow':true,'allow_32bit':true}"
	"},"
	"'untrusted':{'writable':{'paths':['/run/a','/run','/data/x'],'home':false}}}}",
};

static const struct {
	const char *path;
	const char *values; /* An array, from which one is taken. */
} changes[] = {
	{ "process.user",
	  "[null,{},{'uid':1000},{'uid':0,'gid':5,'additionalGids':[0,9],'umask':18}]" },
	{ "process.capabilities", "[null,{},{'ambient':['CAP_KILL']},{'bounding':['CAP_KILL','cap_"
	                          "sys_admin'],'permitted':['CAP_KILL']}]" },
	{ "process.noNewPrivileges", "[null,true,false]" },
	{ "process.env", "[null,['HOME=/'],['HOME='],['HOME=/root','A=1','HOME=/app'],['HOME=/etc/"
	                 "x'],['HOME=/data'],['HOME=/tmp/h'],['HOME=rel']]" },
	{ "process.oomScoreAdj", "[null,-1000,1e2]" },
	{ "process.rlimits",
	  "[null,[{'type':'RLIMIT_NICE','hard':40,'soft':30}],[{'type':'RLIMIT_NICE','hard':5}]]" },
	{ "root.readonly", "[null,true,false]" },
	{ "mounts", "[null,[],[{'destination':'/run','type':'tmpfs'},{'destination':'/run/"
	            "s','type':'bind','source':'/srv/s'}],"
	            "[{'destination':'/var','source':'/srv/v','options':['rbind','ro'],'x':1}],"
	            "[{'destination':'tmp/','type':'tmpfs','options':['size=0']}],"
	            "[{'destination':'/"
	            "a','type':'tmpfs','options':['size=1m,size=9t','nr_inodes=0']},{'destination':"
	            "'/b','type':'tmpfs','options':['size=1k','nr_blocks=1g']}]]" },
	{ "annotations", "[null,{'runtier.writable':'/a, "
	                 "/a/b,/var/cache'},{'run.oci.x':'1','k':'a\\u0000b','K':null}]" },
	{ "linux.resources", "[null,{},{'pids':null},{'unified':{'pids.max':'max','cpu.max':'max "
	                     "5','memory.max':'1'}}]" },
	{ "linux.resources.pids.limit", "[null,-1,0,1,255,256,257,513,9223372036854775807]" },
	{ "linux.resources.memory", "[{'limit':-1,'swap':-1},{'limit':4096},{'limit':"
	                            "9223372036854775807,'reservation':99999999999}]" },
	{ "linux.resources.cpu", "[{'quota':-1},{'quota':1000},{'period':1000},{'quota':900000,'"
	                         "period':18446744073709551615}]" },
	{ "linux.maskedPaths", "[null,[],['/proc/sys','/secret']]" },
	{ "linux.seccomp",
	  "[null,{'defaultAction':'SCMP_ACT_ALLOW'},{'defaultAction':'SCMP_ACT_KILL','syscalls':[{'"
	  "names':['read','bpf','socket'],'action':'SCMP_ACT_ALLOW'}]},"
	  "{'defaultAction':'SCMP_ACT_LOG','syscalls':[{'names':['mkdir'],'action':'SCMP_ACT_ERRNO'"
	  "}]}]" },
	{ "future", "[18446744073709551616,1.10,{'Key':1,'key':[[]]},'\\u2028']" },
	{ "linux.resources.rdma", "[{'z':{},'a':{'hcaHandles':4294967295}}]" },
};

static struct json *changed_spec(struct arena *arena)
{
	struct error err;
	struct json *spec = json_parse(
	        arena, test_fixture(arena_printf(arena, "specs/%s.json", test_pick(bases))),
	        JSON_STRICT, &err);

	for (unsigned count = test_random(7); count > 0; count--) {
		unsigned row = test_random(LENGTH(changes));
		const struct json *values = test_json(changes[row].values);

		json_set(spec, changes[row].path,
		         json_copy(arena, json_item(values, test_random((unsigned)values->count))));
	}
	return spec;
}

Test(properties, hardening_holds_the_tier_never_loosens_is_lossless_idempotent_and_for_life)
{
	unsigned admitted = 0;

	for (unsigned round = 0; round < ROUNDS; round++) {
		AUTO_ARENA struct arena *arena = arena_new();
		const char *policy = test_pick(policies);
		enum tier_level level = test_random(TIER_COUNT);
		struct json *spec = changed_spec(arena);
		struct buffer text = json_print(spec, JSON_COMPACT);
		const char *broken = invariants_check(arena, test_policy(policy), level, text);

		cr_assert_null(broken, "round %u at %s broke %s\npolicy %s\nspec %s", round,
		               tier_name(level), broken, policy, text.data);
		admitted += invariants_plan(test_policy(policy), level, spec)->refusals.count == 0;
	}
	cr_expect_gt(admitted, ROUNDS * 3 / 4, "only %u specs were admitted, and so checked",
	             admitted);
}

/* The child may get memory and exit, and is killed for any other system call. */
static bool plans_in_silence(struct plan *plan)
{
	const int calls[] = { SCMP_SYS(brk),       SCMP_SYS(mmap),    SCMP_SYS(munmap),
		              SCMP_SYS(mprotect),  SCMP_SYS(madvise), SCMP_SYS(sigaltstack),
		              SCMP_SYS(exit_group) };
	pid_t child = fork();
	int status = -1;

	if (child == 0) {
		scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);

		for (size_t i = 0; i < LENGTH(calls); i++)
			seccomp_rule_add(filter, SCMP_ACT_ALLOW, calls[i], 0);
		/* glibc's qsort asks once how much memory there is. */
		seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(sysinfo), 0);
		if (seccomp_load(filter) != 0)
			_exit(1);
		plan_make(plan);
		_exit(0);
	}
	return waitpid(child, &status, 0) == child && status == 0;
}

Test(properties, the_rules_do_no_io)
{
	for (unsigned round = 0; round < ROUNDS / 6; round++) {
		AUTO_ARENA struct arena *arena = arena_new();
		struct json *spec = changed_spec(arena);
		struct plan *plan = invariants_survey(test_policy(test_pick(policies)),
		                                      test_random(TIER_COUNT), spec);

		cr_assert(plans_in_silence(plan), "round %u: %s", round,
		          json_print(spec, JSON_COMPACT).data);
	}
}

static void gather_members(struct json *value, struct json *members)
{
	json_each(item, value) {
		if (value->type == JSON_OBJECT)
			json_append(members, item);
		gather_members(item, members);
	}
}

/* Go would read the renamed key as the real one, and crun would not. */
Test(properties, a_key_in_another_case_is_refused_or_changes_no_decision)
{
	const struct policy *policy = test_policy(NULL);
	unsigned refused = 0;

	for (unsigned round = 0; round < ROUNDS; round++) {
		AUTO_ARENA struct arena *arena = arena_new();
		struct json *spec = changed_spec(arena), *members = json_new(arena, JSON_ARRAY);
		struct error err;

		gather_members(spec, members);

		struct json *member = json_item(members, test_random((unsigned)members->count));
		const struct plan *plain =
		        invariants_plan(policy, TIER_STANDARD, json_copy(arena, spec));

		if (strchr(member->key, '.') || member->key[0] < 'a' || member->key[0] == 'k')
			continue; /* The key of a map. */
		member->key = member->key[0] == 's'
		                      ? arena_printf(arena, "\u017f%s", member->key + 1)
		                      : arena_printf(arena, "%c%s", member->key[0] ^ ' ',
		                                     member->key + 1);
		spec = spec_parse(arena, json_print(spec, JSON_COMPACT), SPEC_CONFIG, &err);
		refused += !spec;
		if (spec)
			cr_assert_eq(invariants_plan(policy, TIER_STANDARD, spec)->edits.count,
			             plain->edits.count, "%s", member->key);
	}
	cr_expect_gt(refused, ROUNDS / 2);
}

Test(properties, no_request_lowers_the_floor_and_a_pod_keeps_its_tier)
{
	const char *const names[] = { NULL, "trusted", "standard", "untrusted" };

	for (unsigned round = 0; round < ROUNDS; round++) {
		enum tier_level minimum = test_random(3), fallback = test_random(3),
		                pod = test_random(3), level;
		const struct policy *policy = test_policy(
		        arena_printf(test_arena(), "{'minimum_tier':'%s','default_tier':'%s'}",
		                     tier_name(minimum), tier_name(fallback)));
		struct tier_request request = { test_pick(names), .from_cri = test_random(2) };
		const char *annotation = test_pick(names);
		struct json *spec = test_json("{'annotations':{}}");
		struct tier_choice plain, annotated, member;
		struct error err;

		cr_assert(choice_make(policy, &request, spec, NULL, &plain, &err));
		json_put(json_get(spec, "annotations"), ANNOTATION_TIER,
		         json_new_text(test_arena(), annotation));
		cr_assert(choice_make(policy, &request, spec, NULL, &annotated, &err));
		cr_assert(choice_make(policy, &request, spec, &pod, &member, &err));

		cr_assert_geq(plain.level, minimum);
		cr_assert(plain.level >= fallback || (request.by_name && !request.from_cri));
		cr_assert(!tier_from_name(request.by_name, &level) || plain.level >= level);
		cr_assert_geq(annotated.level, plain.level);
		cr_assert(!tier_from_name(annotation, &level) || annotated.level >= level);
		cr_assert_eq(member.level, pod);
	}
}

Test(properties, a_control_that_the_runtime_lacks_is_refused_unless_waived)
{
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct policy policy =
		        *test_policy("{'tiers':{'standard':{'memory':1000000,'cpus':1}}}");
		struct runtime_traits traits = {
			"runc", .enforces = CONTROLS_ALL & ~(1U << test_random(CONTROL_COUNT))
		};
		struct runtime_config config = { &traits, .waived = test_random(CONTROLS_ALL + 1) };
		struct json *spec = test_json(test_fixture("specs/ctr-2.1/default.json").data);

		policy.runtimes.items = &config;
		policy.runtimes.count = 1;
		cr_assert_eq(invariants_plan(&policy, TIER_STANDARD, spec)->refusals.count,
		             (traits.enforces | config.waived) != CONTROLS_ALL);
	}
}
