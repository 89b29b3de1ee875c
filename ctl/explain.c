/* runtierctl explain: the plan that `runtier create` would make for a spec. It changes nothing. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "ctl/explain_show.h"
#include "ctl/report.h"
#include "ctl/subcommand.h"
#include "decide/decide.h"
#include "engine/engine.h"
#include "host/node.h"
#include "policy/egress/rules.h"
#include "policy/paths.h"

static const char *find_spec(const struct request *request)
{
	struct stat status;

	if (text_is(request->operand, "-"))
		return "/dev/stdin";
	if (stat(request->operand, &status) == 0 && S_ISDIR(status.st_mode))
		return arena_printf(request->arena, "%s/config.json", request->operand);
	return request->operand;
}

/* Sets err->code if the file cannot be read, as opposed to being no good. */
static struct json *read_spec(struct arena *arena, const char *path, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct json *spec = NULL;
	struct buffer text;

	if (fd < 0)
		error_errno(err, "cannot read %s", path);
	else if (file_read_fd(arena, fd, path, JSON_MAX_SIZE, &text, err) &&
	         !(spec = spec_parse(arena, text, SPEC_CONFIG, err)))
		error_wrap(err, "%s", path);
	if (!spec)
		error_rule(err, "bad-spec");
	return spec;
}

/* NULL where the root filesystem is missing, which marks a spec from another node. */
static const char *find_bundle(struct arena *arena, const char *path, const struct json *spec)
{
	const char *slash = strrchr(path, '/');
	const char *bundle = file_resolve(
	        arena, slash ? arena_strndup(arena, path, (size_t)(slash - path) + 1) : ".");
	const char *root = json_get_text(spec, "root.path");

	if (!bundle || !root)
		return NULL;
	/* A root that we may not look at is there all the same. */
	return access(path_from(arena, bundle, root), F_OK) == 0 || errno == EACCES ? bundle : NULL;
}

/* Anyone can set Kubernetes' annotations, so the cgroup or the bundle has to agree with them. */
static bool looks_like_pod(const struct decision *decision)
{
	const char *cgroup = json_get_text(decision->spec, "linux.cgroupsPath");

	strv_each(mark, &engine_kubernetes.pods.cgroup_marks)
		if (cgroup && strstr(cgroup, mark))
			return true;
	return decision->bundle && paths_have(decision->bundle, engine_kubernetes.pods.root);
}

static void make_plan(const struct request *request, const char *path, struct decision *decision,
                      struct plan *plan)
{
	struct arena *arena = request->arena;
	bool claims_pod = choice_find_pod(decision->spec, true).role != POD_NONE;
	struct error err;

	decision->bundle = find_bundle(arena, path, decision->spec);
	decision->root = request->root ? path_clean(arena, request->root) : NULL;
	if (!request->root && claims_pod && looks_like_pod(decision))
		decision->root = engine_kubernetes.pods.usual_root;
	decision->request.from_cri = engine_root_is_cri(decision->root);
	if (!decide(arena, decision, plan, &err))
		array_push(arena, &plan->refusals, plan_refusal_from(arena, &err));
	if (!request->root && claims_pod)
		plan_unchecked(plan,
		               "who calls runtier, which --root would say: taken %s Kubernetes",
		               decision->request.from_cri ? "to be" : "not to be");
}

static void report_egress(struct json *report, const struct plan *plan)
{
	struct json *egress = json_ensure(report, "egress", JSON_OBJECT);
	bool restricts = egress_restricts(&plan->tier->egress) &&
	                 (plan->runtime.traits->enforces & CONTROL(EGRESS));
	struct egress_rules rules = { .allow_rest = true };

	if (restricts)
		rules = rules_make(plan->arena, &plan->tier->egress, &plan->facts->place);
	report_text(egress, "mode", egress_mode_names.items[plan->tier->egress.mode]);
	json_ensure(egress, "rules", JSON_ARRAY);
	if (rules.block_docker_resolver) {
		struct json *item = report_item(egress, "rules");

		report_text(item, "action", "deny");
		report_text(item, "target", engine_docker.resolver.address);
		report_text(item, "origin", "dns");
	}
	array_each(rule, &rules) {
		struct json *item = report_item(egress, "rules");

		report_text(item, "action", rule->allow ? "allow" : "deny");
		report_text(item, "target", egress_target_text(plan->arena, &rule->target));
		report_text(item, "origin", egress_origin_names.items[rule->origin]);
	}
	report_text(egress, "otherwise", rules.allow_rest ? "allow" : "deny");
}

static void report_value(struct json *object, const char *key, const struct json *value)
{
	json_put(object, key,
	         value ? json_copy(object->arena, value) : json_new(object->arena, JSON_NULL));
}

static void report_lists(struct json *report, const struct plan *plan)
{
	json_ensure(report, "changes", JSON_ARRAY);
	array_each(edit, &plan->edits) {
		struct json *item = report_item(report, "changes");

		report_text(item, "rule", edit->rule);
		report_text(item, "path", edit->path);
		report_value(item, "before", edit->before);
		report_value(item, "after", edit->after);
	}
	json_ensure(report, "refusals", JSON_ARRAY);
	array_each(refusal, &plan->refusals) {
		struct json *item = report_item(report, "refusals");

		report_text(item, "rule", refusal->rule);
		report_text(item, "reason", refusal->reason);
		report_text(item, "remedy", refusal->remedy);
	}
	json_put(report, "unchecked", json_from_strv(report->arena, &plan->unchecked));
}

/* Every key is there, even if bad input stopped the plan before it had a tier. */
static void report_plan(struct json *report, const struct plan *plan)
{
	const struct strv keys =
	        STRV("tier", "tier_source", "ignored_tier", "profile", "profile_source", "lifetime",
	             "pod", "runtime", "accelerator", "waived", "egress");

	json_set_bool(report, "admitted", plan->refusals.count == 0);
	strv_each(key, &keys)
		report_text(report, key, NULL);
	if (plan->tier) {
		report_text(report, "tier", tier_name(plan->tier->level));
		report_text(report, "tier_source", plan->choice.source);
		report_text(report, "ignored_tier", plan->choice.ignored);
		report_text(report, "profile", plan->tier->profile);
		report_text(report, "profile_source", plan->choice.profile_source);
		report_count(report, "lifetime", plan->lifetime ? plan->lifetime : -1);
		report_pod(report, &plan->pod);
		report_runtime(report, plan->tier, &plan->runtime);
	}
	if (plan->facts)
		report_egress(report, plan);
	report_lists(report, plan);
}

static enum status run(const struct request *request, struct json *report, struct error *err)
{
	struct arena *arena = request->arena;
	const struct strv callers = engine_grantees(arena);
	const char *path = find_spec(request);
	struct decision decision = { .request = { .by_flag = request->tiers,
		                                  .profiles = request->profiles,
		                                  .engine = request->engine },
		                     .dry = true };
	struct plan plan = { .arena = arena };

	if (request->engine && !strv_has(&callers, request->engine)) {
		error_set(err, "--engine takes one of %s", strv_join(arena, &callers, ", "));
		return STATUS_USAGE;
	}
	decision.spec = read_spec(arena, path, err);
	if (!decision.spec && err->code)
		return STATUS_USAGE;
	if (decision.spec)
		decision.policy = node_load_policy(arena, request->policy, runtime_traits_at, err);
	if (decision.policy)
		make_plan(request, path, &decision, &plan);
	else
		array_push(arena, &plan.refusals, plan_refusal_from(arena, err));

	report_plan(report, &plan);
	/* Only on request, since it holds the workload's environment. */
	if (request->spec && plan.refusals.count == 0)
		json_put(report, "spec", plan.document);
	return plan.refusals.count ? STATUS_NO : STATUS_YES;
}

const struct subcommand subcommand_explain = {
	.name = "explain",
	.summary = "Show what runtier would do with a container's spec, and why",
	.operand = "BUNDLE_DIR|SPEC_FILE",
	.options = STRV("--tier", "--profile", "--engine", "--policy", "--root", "--spec"),
	.help = "Examples:\n"
	        "  runtierctl explain --tier untrusted ./bundle\n"
	        "  runtierctl explain --policy draft.json --json captured.json | jq .refusals\n"
	        "  runtierctl explain --spec ./bundle >hardened.json\n"
	        "\n"
	        "It changes nothing. Exits 0 if the container would be admitted, and 1 if "
	        "refused.\n",
	.run = run,
	.show = explain_show,
};
