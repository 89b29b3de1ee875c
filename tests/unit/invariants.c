#include "tests/unit/invariants.h"

#include "base/text.h"
#include "host/survey/survey.h"

#define REQUIRE(condition)                                                                         \
	do {                                                                                       \
		if (!(condition))                                                                  \
			return #condition;                                                         \
	} while (0)

static const struct strv capability_sets =
        STRV("bounding", "effective", "permitted", "inheritable", "ambient");

struct plan *invariants_survey(const struct policy *policy, enum tier_level level,
                               struct json *spec)
{
	struct plan *plan = arena_alloc(spec->arena, sizeof(*plan));
	const struct tier *tier = &policy->tiers[level];
	struct error err;

	*plan = (struct plan){ spec->arena,
		               SPEC_CONFIG,
		               spec,
		               tier,
		               .pod = choice_find_pod(spec, true),
		               .runtime = *policy_runtime(policy, tier->runtime) };
	plan->facts = survey_host(&(struct survey){ spec->arena, spec, tier, &plan->pod }, &err);
	return plan;
}

struct plan *invariants_plan(const struct policy *policy, enum tier_level level, struct json *spec)
{
	struct plan *plan = invariants_survey(policy, level, spec);

	plan_make(plan);
	return plan;
}

static const char *check_process(const struct tier *tier, const struct json *before,
                                 const struct json *after)
{
	const struct json *asked = json_get(before, "capabilities");
	int64_t uid = json_get_int(before, "user.uid", 0);

	if (tier->no_new_privs || json_true(json_get(before, "noNewPrivileges")))
		REQUIRE(json_true(json_get(after, "noNewPrivileges")));
	REQUIRE(tier->allow.privileged || json_get_int(after, "oomScoreAdj", 0) >= -998);
	REQUIRE(json_get_int(after, "oomScoreAdj", 0) >=
	        json_get_int(before, "oomScoreAdj", -1000));
	REQUIRE(uid == 0 || json_get_int(after, "user.uid", 0) == uid);
	if (tier->non_root) {
		REQUIRE(json_get_int(after, "user.uid", 0) != 0);
		REQUIRE(json_get_int(after, "user.gid", 0) != 0);
		json_each(group, json_get(after, "user.additionalGids"))
			REQUIRE(json_int(group, 0) != 0);
	}
	if (tier_allows_any(&tier->capabilities)) {
		REQUIRE(json_equal(asked, json_get(after, "capabilities")));
		return NULL;
	}
	strv_each(name, &capability_sets) {
		const struct json *set = json_get(json_get(after, "capabilities"), name);

		REQUIRE(set != NULL);
		json_each(capability, set) {
			REQUIRE(strv_has(&tier->capabilities, capability->text));
			REQUIRE(asked && spec_holds_capability(before, capability->text));
		}
	}
	return NULL;
}

static const char *check_limit(const struct json *before, const struct json *after,
                               const char *path, int64_t cap, bool update)
{
	int64_t asked = json_get_int(before, path, 0), got = json_get_int(after, path, 0);

	REQUIRE(asked <= 0 || (got > 0 && got <= asked));
	REQUIRE(cap == 0 || (got > 0 && got <= cap) || (update && !json_get(after, path)));
	return NULL;
}

static const char *check_resources(const struct tier *tier, const struct json *before,
                                   const struct json *after, bool update)
{
	const char *broken = check_limit(before, after, "pids.limit", tier->pids, update);
	const struct json *file = json_member(json_get(after, "unified"), "pids.max");
	int64_t limit = 0;

	if (file && tier->pids)
		REQUIRE(text_to_int(file->text, &limit) && limit >= 0 && limit <= tier->pids);
	if (tier->millicpus && (!update || json_get(after, "cpu.quota"))) {
		int64_t quota = json_get_int(after, "cpu.quota", 0);

		REQUIRE(quota > 0 &&
		        quota <= tier->millicpus * json_get_int(after, "cpu.period", 0) / 1000);
	}
	return broken ? broken : check_limit(before, after, "memory.limit", tier->memory, update);
}

static const char *check_seccomp(const struct tier *tier, const struct json *before,
                                 const struct json *after)
{
	const struct strv never = STRV("io_uring_setup", "keyctl", "bpf", "unshare", "clone3");
	const char *otherwise = json_get_text(before, "defaultAction");

	if (!tier->seccomp.narrow)
		return json_equal(before, after) ? NULL
		                                 : "a profile that was to stay as asked changed";

	struct strv asked = profile_allowed_names(after->arena, before);
	struct strv allowed = profile_allowed_names(after->arena, after);

	REQUIRE(!text_is(json_get_text(after, "defaultAction"), "SCMP_ACT_ALLOW"));
	REQUIRE(!text_is(json_get_text(after, "defaultAction"), "SCMP_ACT_LOG"));
	strv_each(name, &allowed) {
		REQUIRE(!strv_has(&never, name) || strv_has(&tier->seccomp.allow, name));
		REQUIRE(!before || text_is(otherwise, "SCMP_ACT_ALLOW") ||
		        text_is(otherwise, "SCMP_ACT_LOG") || strv_has(&asked, name));
	}
	return NULL;
}

static const char *check_filesystem(const struct tier *tier, const struct json *before,
                                    const struct json *after)
{
	const struct json *mounts = json_get(after, "mounts");
	size_t next = 0;

	if (tier->read_only_root || json_true(json_get(before, "root.readonly")))
		REQUIRE(json_true(json_get(after, "root.readonly")));
	json_each(path, json_get(before, "linux.maskedPaths"))
		REQUIRE(json_has_text(json_get(after, "linux.maskedPaths"), path->text));
	json_each(path, json_get(before, "linux.readonlyPaths"))
		REQUIRE(json_has_text(json_get(after, "linux.readonlyPaths"), path->text));

	/* Whatever is not a tmpfs is one of the container's own mounts, unchanged and in order. */
	json_each(mount, mounts) {
		if (spec_mount_is(mount, "tmpfs"))
			continue;
		while (next < json_count(json_get(before, "mounts")) &&
		       !json_equal(json_item(json_get(before, "mounts"), next), mount))
			next++;
		REQUIRE(next++ < json_count(json_get(before, "mounts")));
	}
	return NULL;
}

static bool is_hollow(struct json *value, void *unused)
{
	if (value->type == JSON_OBJECT)
		json_filter(value, is_hollow, unused);
	return value->type == JSON_NULL || (value->type >= JSON_ARRAY && value->count == 0);
}

static bool is_home(struct json *entry, void *unused)
{
	(void)unused;
	return text_after(entry->text, "HOME=");
}

/* A copy without what some rule may change. */
static struct json *ungoverned(const struct json *spec)
{
	const struct strv governed =
	        STRV("process.noNewPrivileges", "process.user.uid", "process.user.gid",
	             "process.user.additionalGids", "process.capabilities", "process.oomScoreAdj",
	             "process.rlimits", "root.readonly", "mounts", "annotations", "linux.seccomp",
	             "linux.maskedPaths", "linux.readonlyPaths", "linux.resources.pids.limit",
	             "linux.resources.devices", "linux.resources.unified",
	             "linux.resources.memory.limit", "linux.resources.memory.swap",
	             "linux.resources.memory.reservation", "linux.resources.cpu.quota",
	             "linux.resources.cpu.period");
	struct json *rest = json_copy(spec->arena, spec);

	strv_each(path, &governed)
		json_set(rest, path, NULL);
	json_filter(json_get(rest, "process.env"), is_home, NULL);
	json_put(json_get(rest, "linux.sysctl"), "net.ipv4.ip_unprivileged_port_start", NULL);
	json_filter(rest, is_hollow, NULL);
	return rest;
}

static const char *check_lossless(const struct plan *plan, const struct json *before)
{
	REQUIRE(json_equal(ungoverned(before), ungoverned(plan->document)));
	REQUIRE(plan->edits.count > 0 || json_equal(before, plan->document));
	json_each(annotation, json_get(plan->document, "annotations"))
		REQUIRE(annotation->type == JSON_NULL ||
		        json_equal(annotation,
		                   json_member(json_get(before, "annotations"), annotation->key)));
	return NULL;
}

static const char *check_idempotent(const struct policy *policy, const struct plan *plan)
{
	struct error err;
	struct json *again =
	        spec_parse(plan->arena, json_print(plan->document, JSON_LINE), SPEC_CONFIG, &err);

	REQUIRE(again != NULL);

	const struct plan *second = invariants_plan(policy, plan->tier->level, again);

	REQUIRE(second->refusals.count == 0);
	REQUIRE(second->edits.count == 0);
	REQUIRE(json_equal(again, plan->document));
	return NULL;
}

/* The engine's unhardened process and resources, sent again as an exec and an update. */
static const char *check_for_life(const struct plan *plan, const struct json *before)
{
	const struct json *process = json_get(before, "process"),
	                  *resources = json_get(before, "linux.resources");
	struct plan exec = {
		plan->arena, SPEC_PROCESS,     json_copy(plan->arena, process), plan->tier,
		plan->first, .pod = plan->pod, .runtime = plan->runtime
	};
	struct plan update = { plan->arena, SPEC_RESOURCES, json_copy(plan->arena, resources),
		               plan->tier };

	plan_make(&exec);
	REQUIRE(exec.refusals.count == 0);
	REQUIRE(json_equal(exec.document, json_get(plan->document, "process")));
	if (!resources)
		return NULL;
	plan_make(&update);
	REQUIRE(update.refusals.count == 0);
	return check_resources(plan->tier, resources, update.document, true);
}

const char *invariants_check(struct arena *arena, const struct policy *policy,
                             enum tier_level level, struct buffer text)
{
	struct error err;
	struct json *after = spec_parse(arena, text, SPEC_CONFIG, &err);

	if (!after)
		return NULL;

	const struct json *before = json_copy(arena, after);
	const struct plan *plan = invariants_plan(policy, level, after);
	const struct tier *tier = plan->tier;

	if (plan->refusals.count)
		return NULL;

	const char *const results[] = {
		check_process(tier, json_get(before, "process"), json_get(after, "process")),
		check_resources(tier, json_get(before, "linux.resources"),
		                json_get(after, "linux.resources"), false),
		check_seccomp(tier, json_get(before, "linux.seccomp"),
		              json_get(after, "linux.seccomp")),
		check_filesystem(tier, before, after),
		check_lossless(plan, before),
		check_idempotent(policy, plan),
		check_for_life(plan, before),
	};

	for (size_t i = 0; i < LENGTH(results); i++)
		if (results[i])
			return results[i];
	return NULL;
}
