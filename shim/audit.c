/* The audit log: one JSON line for each decision. It never holds a workload's arguments or
 * environment. */
#include "shim/shim.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "host/node.h"

static void add_text(struct json *object, const char *path, const char *text)
{
	json_set_text(object, path, text ? text_printable(object->arena, text) : NULL);
}

static void add_container(struct json *line, const struct tier *tier, const char *source,
                          const struct runtime_config *runtime, const struct pod *pod)
{
	const struct strv waived = controls_to_names(
	        line->arena, policy_lacking_controls(tier, runtime->traits) & runtime->waived);

	add_text(line, "tier", tier_name(tier->level));
	add_text(line, "tier_source", source);
	add_text(line, "profile", tier->profile);
	add_text(line, "runtime", runtime->traits->name);
	add_text(line, "accelerator", json_get_text(runtime->settings, "accelerator"));
	json_set(line, "waived", waived.count ? json_from_strv(line->arena, &waived) : NULL);
	add_text(line, "pod.namespace", pod->namespace);
	add_text(line, "pod.name", pod->name);
}

static struct json *describe(const struct shim *shim, const struct refusals *refusals)
{
	const struct plan *plan = shim->plan;
	const struct record *record = shim->record;
	enum verb verb = shim->command.verb;
	struct json *line = json_new(shim->arena, JSON_OBJECT);
	struct strv rules = plan && !refusals ? plan_changed_rules(plan) : (struct strv){ 0 };

	json_set_int(line, "version", 1);
	add_text(line, "time", text_now(shim->arena));
	add_text(line, "event",
	         refusals ? "refusal"
	                  : command_verb_name(plan && plan->kind == SPEC_CONFIG ? VERB_CREATE
	                                                                        : verb));
	add_text(line, "verb", command_verb_name(verb));
	add_text(line, "container", shim->command.id);
	add_text(line, "root", shim->root);
	if (record) {
		add_container(line, &record->tier, record->tier_source, &record->runtime,
		              &record->pod);
	} else if (plan && plan->tier) {
		add_container(line, plan->tier, plan->choice.source, &plan->runtime, &plan->pod);
		add_text(line, "ignored_tier", plan->choice.ignored);
	}
	json_set(line, "rules", json_from_strv(shim->arena, &rules));

	for (size_t i = 0; refusals && i < refusals->count; i++) {
		struct json *entry = json_new(shim->arena, JSON_OBJECT);

		add_text(entry, "rule", refusals->items[i].rule);
		add_text(entry, "reason", refusals->items[i].reason);
		add_text(entry, "remedy", refusals->items[i].remedy);
		json_append(json_ensure(line, "refusals", JSON_ARRAY), entry);
	}
	return line;
}

/* Sets NULL where auditing is off. A policy that does not load is refused in the default log. */
static bool find_log(const struct shim *shim, const char **path, struct error *err)
{
	const struct policy *policy = shim->policy;

	if (!shim->record && !policy)
		policy = node_load_policy(shim->arena,
		                          options_value(&shim->command.globals, "policy"),
		                          runtime_traits_at, err);
	if (!shim->record && !policy)
		policy = policy_parse(shim->arena, NULL, runtime_traits_at, err);
	*path = shim->record ? shim->record->audit_log : policy->audit_log;
	if (!*path || !node_is_rootless())
		return true;

	const char *state = node_state_directory(shim->arena, err);

	*path = state ? path_from(shim->arena, state, "audit.jsonl") : NULL;
	return state;
}

/* Under a lock, so that a line cut short by a full disk can be taken back. */
static bool append(struct arena *arena, const char *path, struct buffer line, struct error *err)
{
	const int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
	AUTO_CLOSE int fd = open(path, flags, 0600);
	struct stat before;

	if (fd < 0 && errno == ENOENT && file_make_directories(path_parent(arena, path), 0750, err))
		fd = open(path, flags, 0600);
	if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) < 0 || fstat(fd, &before) < 0)
		return error_errno(err, "cannot open the audit log %s", path);
	if (file_write_all(fd, line.data, line.size))
		return true;
	error_errno(err, "cannot write the audit log %s", path);
	if (S_ISREG(before.st_mode) && ftruncate(fd, before.st_size) < 0)
		error_wrap(err, "its last line is cut short");
	return false;
}

bool shim_audit(const struct shim *shim, const struct refusals *refusals, struct error *err)
{
	const char *path;

	if (find_log(shim, &path, err) &&
	    (!path ||
	     append(shim->arena, path, json_print(describe(shim, refusals), JSON_LINE), err)))
		return true;
	error_remedy(err, "make it writable, or change audit_log in the policy");
	return error_rule(err, "audit");
}
