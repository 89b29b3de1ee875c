#include "runtime/microvm/microvm.h"

#include "tests/unit/support.h"

/* The reasons for refusing a plain container with these changes. */
static const char *refusals_of(const char *changes, enum pod_role role)
{
	struct facts facts = { .local = true };
	struct plan plan = { test_arena(), .pod.role = role, .facts = &facts };
	struct strv reasons = { 0 };

	plan.document =
	        test_json("{'process':{},'root':{'path':'r'},'linux':{'namespaces':"
	                  "[{'type':'pid'},{'type':'ipc'},{'type':'uts'},{'type':'network'}]}}");
	json_merge(plan.document, test_json(changes));
	microvm_refuse_unsupported(&plan);
	array_each(refusal, &plan.refusals)
		strv_add(test_arena(), &reasons, refusal->reason);
	return strv_join(test_arena(), &reasons, "; ");
}

Test(microvm_check, a_plain_container_passes)
{
	cr_expect_str_eq(
	        refusals_of("{'linux':{'devices':[],'sysctl':{'kernel.shmmax':'1'}}}", POD_NONE),
	        "");
}

Test(microvm_check, what_would_not_reach_the_guest_is_named)
{
	const struct {
		const char *changes, *reason;
	} rows[] = {
		{ "{'linux':{'devices':[{'path':'/dev/fuse'}]}}", "the host's devices" },
		{ "{'hooks':{'startContainer':[{'path':'/h'}]}}", "hooks that run inside" },
		{ "{'linux':{'seccomp':{'listenerPath':'/s'}}}", "a seccomp listener" },
		{ "{'linux':{'namespaces':[{'type':'user'}]}}", "user namespaces" },
		{ "{'linux':{'namespaces':[]}}", "the host's network namespace" },
		{ "{'linux':{'namespaces':[{'type':'pid','path':'/p'}]}}",
		  "a shared pid namespace" },
		{ "{'linux':{'rootfsPropagation':'rshared'}}", "propagate" },
		{ "{'mounts':[{'destination':'/n','type':'nfs'}]}", "the kind of mount at /n" },
		{ "{'mounts':[{'destination':'/i','options':['bind','idmap']}]}", "mount at /i" },
	};

	for (size_t i = 0; i < LENGTH(rows); i++)
		expect_contains(refusals_of(rows[i].changes, POD_NONE), rows[i].reason);
	expect_contains(refusals_of("{'linux':{'sysctl':{'kernel.shmmax':'1'}}}", POD_SANDBOX),
	                "the pod's sysctl kernel.shmmax");
}
