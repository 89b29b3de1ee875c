#include "decide/decide.h"

#include "host/survey/survey.h"

/* A member runs with its sandbox's tier, controls and runtime, whatever has been edited since. */
static bool find_sandbox(struct plan *plan, const struct decision *decision,
                         const struct record **sandbox, struct error *err)
{
	const char *id = plan->pod.sandbox_id;

	if (plan->pod.role != POD_MEMBER)
		return true;
	if (id && command_is_plain_id(id))
		*sandbox = record_load(plan->arena, decision->root, id, runtime_traits_at, err);
	if (*sandbox && (*sandbox)->pod.role == POD_SANDBOX)
		return true;
	*sandbox = NULL;
	if (!decision->dry)
		return error_refuse(err, "record", "delete the pod, and create it again",
		                    "the record of the pod's sandbox is missing or damaged, so its "
		                    "tier is unknown");
	plan_unchecked(plan, "the tier of the pod's sandbox, which this container would get");
	return true;
}

static void check_runtime(struct plan *plan, const struct decision *decision)
{
	const struct runtime *runtime = runtime_of(&plan->runtime);
	struct error err;

	plan->rule = "runtime";
	if (!plan->facts->local)
		plan_unchecked(plan, "whether %s is installed and usable", runtime->traits.name);
	else if (!runtime_locate(plan->arena, &plan->runtime, &err))
		plan_refuse_error(plan, &err);
	else if (runtime->check)
		runtime->check(&(struct runtime_check){ plan, decision->policy, decision->dry });
}

bool decide(struct arena *arena, const struct decision *decision, struct plan *plan,
            struct error *err)
{
	const struct policy *policy = decision->policy;
	const struct record *sandbox = NULL;

	*plan = (struct plan){
		.arena = arena,
		.kind = SPEC_CONFIG,
		.document = decision->spec,
		.pod = choice_find_pod(decision->spec, decision->request.from_cri),
		.restore = decision->restore,
	};
	if (!find_sandbox(plan, decision, &sandbox, err) ||
	    !choice_make(policy, &decision->request, decision->spec,
	                 sandbox ? &sandbox->tier.level : NULL, &plan->choice, err))
		return false;
	plan->tier = sandbox ? &sandbox->tier : &policy->tiers[plan->choice.level];
	plan->runtime = sandbox ? sandbox->runtime : *policy_runtime(policy, plan->tier->runtime);
	plan->runtime.settings = json_copy(arena, plan->runtime.settings);

	struct survey survey = { arena,      decision->spec,   plan->tier,
		                 &plan->pod, decision->bundle, { 0 } };
	const char *const ours[] = { policy->path, policy->audit_log, decision->root };

	for (size_t i = 0; i < LENGTH(ours); i++)
		if (ours[i])
			strv_add(arena, &survey.private_paths, ours[i]);
	plan->facts = survey_host(&survey, err);
	if (!plan->facts)
		return false;
	plan_make(plan);
	check_runtime(plan, decision);
	return true;
}
