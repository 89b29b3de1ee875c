/* create, run and restore: decide, write the record and the spec, and call the runtime. */
#include "shim/shim.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/text.h"
#include "decide/decide.h"
#include "engine/engine.h"
#include "host/stage.h"

static const char *find_bundle(struct shim *shim, struct error *err)
{
	const char *given = options_value(&shim->command.options, "bundle");
	const char *bundle = file_resolve(shim->arena, given && *given ? given : ".");

	if (!bundle)
		error_errno(err, "cannot open the bundle %s", given ? given : ".");
	else if (!text_is_utf8(bundle))
		error_advise(err, "move it", "the bundle's path %s is not UTF-8", bundle);
	else
		return bundle;
	error_rule(err, "bad-command");
	return NULL;
}

static const char *config_of(const struct record *record)
{
	return path_from(record->arena, record->bundle, "config.json");
}

static bool admit(struct shim *shim, struct record *record, struct error *err)
{
	struct plan *plan = arena_alloc(shim->arena, sizeof(*plan));
	struct decision decision = {
		.request = { shim->tier_by_name,
		             options_values(shim->arena, &shim->command.globals, "tier"),
		             engine_root_is_cri(shim->root) },
		.root = shim->root,
		.restore = shim->command.verb == VERB_RESTORE,
	};

	shim->plan = plan;
	return (decision.policy = shim_load_policy(shim, err)) &&
	       (decision.bundle = record->bundle = find_bundle(shim, err)) &&
	       (decision.spec = shim_read_document(shim, config_of(record), SPEC_CONFIG, err)) &&
	       decide(shim->arena, &decision, plan, err) && plan->refusals.count == 0;
}

/* An old record is stale unless its container is still there. */
static bool check_id_is_free(struct shim *shim, const struct record *record, struct error *err)
{
	const struct record *old =
	        record_load(shim->arena, record->root, record->id, runtime_traits_at, err);
	bool taken = false;

	if (old) {
		struct call call = shim_call(shim, old);

		taken = process_is_alive(shim->arena, &old->process) || runtime_state(&call, err);
	} else if (err->code != ENOENT || (shim->root && shim_may_be_in_root(shim))) {
		taken = shim_find_container(shim, err) || err->code != ENOENT;
	}
	return !taken || error_refuse(err, "record", "delete it, or choose another",
	                              "a container with the id %s already exists", record->id);
}

static void fill_record(struct record *record, const struct plan *plan, const struct policy *policy)
{
	const struct tier *tier = plan->tier;
	int64_t pids = json_get_int(plan->document, "linux.resources.pids.limit", 0);
	const char *resolv_conf = plan->facts->resolv_conf;

	record->tier = *tier;
	record->tier_source = plan->choice.source;
	record->runtime = plan->runtime;
	record->audit_log = policy->audit_log;
	record->pod = plan->pod;
	record->first = plan->first;
	record->resolv_conf = resolv_conf && text_is_utf8(resolv_conf) ? resolv_conf : NULL;
	record->resolvers = plan->facts->resolvers;
	record->pids = pids > 0 ? pids : 0;
	record->host_limits = (struct cgroup_limits){ tier->pids, tier->memory, tier->millicpus };
	record->cgroups =
	        cgroups_at(record->arena, json_get_text(plan->document, "linux.cgroupsPath"));
	record->host_pod_pids = plan->pod.role == POD_SANDBOX ? tier->pod_pids : 0;
}

/* `run` has no `start` for us to stand before, so the runtime calls back at the same point. */
static bool add_start_hook(const struct record *record, struct json *spec, struct error *err)
{
	struct arena *arena = record->arena;
	const char *self = file_resolve(arena, "/proc/self/exe"),
	           *state = getenv("XDG_RUNTIME_DIR");
	struct json *hook = json_new(arena, JSON_OBJECT);
	struct strv args = { 0 };

	if (!self)
		return error_errno(err, "cannot find runtier's own program");
	strv_add_all(arena, &args, "runtier", record->root ? "--root" : NULL, record->root, NULL);
	strv_add_all(arena, &args, command_verb_name(VERB_CHECK_START), record->id, NULL);
	json_set_text(hook, "path", self);
	json_set(hook, "args", json_from_strv(arena, &args));
	json_append_text(json_ensure(hook, "env", JSON_ARRAY),
	                 arena_printf(arena, "XDG_RUNTIME_DIR=%s", state ? state : ""));
	json_append(json_ensure(spec, "hooks.createRuntime", JSON_ARRAY), hook);
	return true;
}

/*
 * The bundle gets the hardened spec, which any runtime can run, and run again. The translation,
 * with its paths on the stage, is shown to this one call of the runtime alone.
 */
static bool prepare(struct shim *shim, struct record *record, struct error *err)
{
	const struct plan *plan = shim->plan;
	const struct runtime *runtime = runtime_of(&record->runtime);
	struct buffer hardened = json_print(plan->document, JSON_LINE);
	struct stage stage = { .arena = shim->arena };

	if (plan->facts->rootless &&
	    !cgroups_check_delegated(shim->arena, &record->host_limits, err))
		return false;
	if (!stage_mounts(&stage, plan, err) ||
	    (runtime->translate && !runtime->translate(record, plan->document, err)) ||
	    (shim->command.verb == VERB_RUN && shim_needs_checks(record) &&
	     !add_start_hook(record, plan->document, err)) ||
	    !record_save(record, err) || !shim_audit(shim, NULL, err))
		return false;

	struct buffer translated = json_print(plan->document, JSON_LINE);
	bool differs = !text_is(translated.data, hardened.data);
	/* Mounts cannot propagate to the host through the stage. */
	bool in_place = !differs || (!stage.directory && spec_shares_mounts(plan->document));

	/* With nothing to change, a read-only bundle will do. */
	if ((plan->edits.count || (in_place && differs)) &&
	    !file_replace(config_of(record), in_place ? translated : hardened, 0600,
	                  FILE_UNTIL_REBOOT, err))
		return false;
	return in_place || stage_file(&stage, config_of(record), translated, err);
}

/* Returns the absolute path of the file in which the runtime will put the container's pid. */
static const char *ask_for_pid(struct call *call)
{
	const char *given = options_value(&call->command.options, "pid-file");
	const char *directory = given && given[0] != '/' ? file_resolve(call->arena, ".") : NULL;
	const char *path = given && *given
	                           ? path_from(call->arena, directory ? directory : "/", given)
	                           : path_from(call->arena, call->record->directory, "pid");

	options_set(call->arena, &call->command.options, "pid-file", path);
	return path;
}

/* Without one `start` is refused, if it has anything to check. */
static bool note_process(struct record *record, const char *pid_file, struct error *err)
{
	struct error ignored;

	if (!process_from_pid_file(record->arena, pid_file, &record->process))
		return true;
	cgroups_of(record->arena, &record->process, &record->cgroups, &ignored);
	return record_save(record, err);
}

/* While a `run` waited, its container may have been deleted and the id given to another. */
static void forget(const struct record *record, int lock)
{
	struct stat locked, now;
	struct error ignored;

	if (fstat(lock, &locked) == 0 && stat(record->directory, &now) == 0 &&
	    locked.st_ino == now.st_ino)
		record_remove(record, &ignored);
}

int shim_create(struct shim *shim, struct error *err)
{
	struct record *record = record_new(shim->arena, shim->root, shim->command.id, err);

	if (!record || !admit(shim, record, err))
		return -1;

	AUTO_CLOSE int lock = record_lock(record, err);

	if (lock < 0 || !check_id_is_free(shim, record, err)) {
		error_rule(err, "record");
		return -1;
	}
	cgroups_warm_up();
	fill_record(record, shim->plan, shim->policy);

	struct call call = shim_call(shim, record);
	const char *pid_file = ask_for_pid(&call);
	bool waits =
	        shim->command.verb != VERB_CREATE && !options_has(&call.command.options, "detach");

	options_set(shim->arena, &call.command.options, "bundle", record->bundle);
	call.document = shim->plan->document;

	int status = prepare(shim, record, err) ? runtime_call(&call, err) : -1;

	if (status == 0 && !waits && !note_process(record, pid_file, err)) {
		call = shim_call(shim, record);
		runtime_undo_create(&call);
		status = -1;
	}
	if (waits ? status < 0 || !options_has(&shim->command.options, "keep") : status != 0)
		forget(record, lock);
	return status;
}
