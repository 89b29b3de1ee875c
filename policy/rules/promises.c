/* Containers for which the tier could be configured, but would not hold. */
#include "policy/rule.h"

static void refuse_unenforced(struct plan *plan, struct json *spec)
{
	const struct runtime_traits *runtime = plan->runtime.traits;
	unsigned missing = policy_lacking_controls(plan->tier, runtime) & ~plan->runtime.waived;
	struct strv names = controls_to_names(plan->arena, missing);

	(void)spec;
	if (missing)
		plan_refuse(plan,
		            arena_printf(plan->arena,
		                         "choose another runtime, or list them in the policy's "
		                         "runtimes.%s.waive",
		                         runtime->name),
		            "%s does not enforce these controls on the workload: %s", runtime->name,
		            strv_join(plan->arena, &names, ", "));
}

const struct rule rule_unenforced = {
	"unenforced",
	"a control that the runtime ignores would be a false promise",
	.container = refuse_unenforced,
};

/* A restored process runs at once, with the credentials and filter in the checkpoint. */
static void refuse_restore(struct plan *plan, struct json *spec)
{
	struct strv names = controls_to_names(plan->arena, tier_controls(plan->tier));

	(void)spec;
	if (plan->restore && (names.count || plan->tier->level != TIER_TRUSTED))
		plan_refuse(plan,
		            "start it afresh, or restore it at tier trusted with no_new_privs off",
		            "a checkpoint brings its own state, so the tier's controls would not "
		            "hold (%s)",
		            strv_join(plan->arena, &names, ", "));
}

const struct rule rule_restore = {
	"restore",
	"a checkpoint is not bound by the spec",
	.container = refuse_restore,
};

/* A filter cannot see the family that socketcall or io_uring is given. */
static bool filters_packet_sockets(const struct seccomp_policy *seccomp)
{
	const struct strv makers = STRV("socket", "socketcall", "io_uring_setup");

	strv_each(call, &makers)
		if (strv_has(&seccomp->allow, call))
			return false;
	return seccomp->narrow && !seccomp->allow_32bit;
}

/* CAP_NET_RAW opens packet sockets, which pass no inet chain. */
static struct strv undoing_capabilities(const struct plan *plan)
{
	struct strv names = { 0 };

	if (egress_restricts(&plan->tier->egress))
		strv_add_all(plan->arena, &names, "CAP_NET_ADMIN", "CAP_SYS_ADMIN",
		             filters_packet_sockets(&plan->tier->seccomp) ? NULL : "CAP_NET_RAW",
		             NULL);
	return names;
}

static bool is_listed(struct json *name, void *names)
{
	return strv_has(names, name->text);
}

/* An exec can ask for a capability that the tier keeps and the container did without. */
static void drop_undoing_capabilities(struct plan *plan, struct json *process)
{
	struct json *sets = json_copy(plan->arena, json_get(process, "capabilities"));
	struct strv undoing = undoing_capabilities(plan);

	if (plan->kind != SPEC_PROCESS)
		return;
	json_each(set, sets)
		json_filter(set, is_listed, &undoing);
	edit_set(plan, "capabilities", sets);
}

static void plan_egress(struct plan *plan, struct json *spec)
{
	const struct tier *tier = plan->tier;
	const char *remedy = arena_printf(plan->arena, "or leave the policy's %s.egress open",
	                                  tier_place(plan->arena, tier));
	struct strv undoing = undoing_capabilities(plan);

	plan->egress = egress_make_rules(plan->arena, &tier->egress, &plan->facts->resolvers);
	if (!egress_restricts(&tier->egress))
		return;
	strv_each(capability, &undoing)
		if (spec_holds_capability(json_get(spec, "process"), capability))
			plan_refuse(plan,
			            arena_printf(plan->arena, "drop the capability, %s", remedy),
			            "with %s the container could get around its egress rules",
			            capability);

	/* Where sharing is not allowed, a namespace rule has refused it already. */
	if (plan->pod.role != POD_MEMBER &&
	    rule_namespace_owner(plan, "network") != NAMESPACE_OWN &&
	    strv_matches(&tier->allow.namespaces, "network"))
		plan_refuse(plan, arena_printf(plan->arena, "give it one of its own, %s", remedy),
		            "egress rules cannot go into a network namespace that the container "
		            "shares");
	if (!plan->facts->local && !tier->egress.dns.pinned)
		plan_unchecked(plan, "the resolvers that the egress rules would open");
}

const struct rule rule_egress = {
	"egress",
	"a workload could reach private services and cloud metadata, or send data out",
	.container = plan_egress,
	.process = drop_undoing_capabilities,
};
