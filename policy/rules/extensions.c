/* The spec's ways of reaching past what the other rules see: hooks, annotations, new keys. */
#include "policy/rule.h"

#include <fnmatch.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"

/* Docker 20 to 27 set up the network by having the runtime run the daemon's own program. */
static bool is_docker_hook(struct plan *plan, const struct json *hook)
{
	const char *path = json_get_text(hook, "path");

	if (!text_is(json_text(json_item(json_get(hook, "args"), 0)), "libnetwork-setkey"))
		return false;
	if (plan->facts->local)
		return strv_has(&plan->facts->docker_hooks, path);
	if (fnmatch("/proc/*/exe", path, FNM_PATHNAME) != 0)
		return false;
	plan_unchecked(plan, "whether the hook %s is Docker's daemon", path);
	return true;
}

static void refuse_hooks(struct plan *plan, struct json *spec)
{
	const struct strv *allowed = &plan->tier->allow.hooks;

	json_each(stage, tier_allows_any(allowed) ? NULL : json_get(spec, "hooks")) {
		bool early =
		        text_is(stage->key, "prestart") || text_is(stage->key, "createRuntime");

		json_each(hook, stage) {
			const char *path = json_get_text(hook, "path");

			if (path && ((text_is(path, path_clean(plan->arena, path)) &&
			              strv_matches(allowed, path)) ||
			             (early && is_docker_hook(plan, hook))))
				continue;
			plan_refuse(plan,
			            rule_remedy(plan, "remove what adds the hook", "allow.hooks"),
			            "the %.100s hook %.200s would run as root", stage->key,
			            path ? path : "");
		}
	}
}

const struct rule rule_hook = {
	"hook",
	"a hook runs as root, outside every control",
	.container = refuse_hooks,
};

static bool remove_annotation(struct json *annotation, void *context)
{
	const struct strv steering =
	        STRV("run.oci.*", "dev.gvisor.*", "krun.*", "org.systemd.property.*", "org.criu.*",
	             "module.wasm.*", "org.opencontainers.runc.*");
	/* With these, runsc puts a container in another's sandbox, and krun uses no VM. */
	const struct strv containerd_pod =
	        STRV("io.kubernetes.cri.container-type", "io.kubernetes.cri.sandbox-id");
	const struct strv crio_pod =
	        STRV("io.kubernetes.cri-o.ContainerType", "io.kubernetes.cri-o.SandboxID");
	struct plan *plan = context;
	const char *name = annotation->key;
	bool false_pod = strv_has(&crio_pod, name) ||
	                 (plan->pod.role == POD_NONE && strv_has(&containerd_pod, name));
	bool allowed = strv_matches(&plan->tier->allow.annotations, name);

	if (false_pod ? allowed && !plan->runtime.traits->own_kernel
	              : allowed || !strv_matches(&steering, name))
		return false;
	plan_note(plan, "annotations", name, annotation, NULL);
	return true;
}

static void remove_annotations(struct plan *plan, struct json *spec)
{
	json_filter(json_get(spec, "annotations"), remove_annotation, plan);
}

const struct rule rule_annotations = {
	"annotations",
	"an image's or a pod's author could use these to steer the runtime",
	.container = remove_annotations,
};

/* Refuses a container for the member. For an exec or update, returns true to have it removed. */
static bool forbid(struct plan *plan, const char *section, const struct json *member)
{
	const char *key = arena_printf(plan->arena, "%s.%s", section, member->key);

	if (strv_matches(&plan->tier->allow.spec_keys, key))
		return false;
	if (plan->kind != SPEC_CONFIG) {
		plan_note(plan, section, member->key, member, NULL);
		return true;
	}
	plan_refuse(plan, rule_remedy(plan, "remove it", "allow.spec_keys"),
	            "the spec sets %.200s, which may grant something that no rule checks", key);
	return false;
}

static void forbid_linux_keys(struct plan *plan, struct json *spec)
{
	const struct json *listener = json_get(spec, "linux.seccomp.listenerPath");

	json_each(member, json_get(spec, "linux")) {
		bool side_door = (text_is(member->key, "netDevices") && member->count) ||
		                 text_is(member->key, "intelRdt");

		if (member->type != JSON_NULL &&
		    (side_door || !spec_knows_key("linux", member->key)))
			forbid(plan, "linux", member);
	}
	if (listener && listener->length)
		forbid(plan, "linux.seccomp", listener);
}

static bool forbid_process_key(struct json *member, void *plan)
{
	return member->type != JSON_NULL && !spec_knows_key("process", member->key) &&
	       forbid(plan, "process", member);
}

static void forbid_process_keys(struct plan *plan, struct json *process)
{
	json_filter(process, forbid_process_key, plan);
}

/* Others, such as cgroup.procs, act on processes. Go would write a null as an empty string. */
static bool forbid_cgroup_file(struct json *member, void *plan)
{
	const struct strv limits = STRV("memory.*", "cpu.*", "cpuset.cpus", "cpuset.mems", "io.*",
	                                "hugetlb.*", "pids.max");

	return (member->type == JSON_NULL || strchr(member->key, '/') ||
	        !strv_matches(&limits, member->key)) &&
	       forbid(plan, "linux.resources.unified", member);
}

static void forbid_cgroup_files(struct plan *plan, struct json *resources)
{
	json_filter(json_get(resources, "unified"), forbid_cgroup_file, plan);
}

const struct rule rule_spec_key = {
	"spec-key",          "a key that runtier does not know may grant something",
	forbid_linux_keys,   forbid_process_keys,
	forbid_cgroup_files,
};
