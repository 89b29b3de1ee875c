/* The last checks before a workload's first instruction: its real cgroup, and its egress. */
#include "shim/shim.h"

#include <signal.h>
#include <unistd.h>

#include "base/text.h"
#include "host/network/firewall.h"
#include "host/survey/survey.h"

/* A pod's rules are installed once, with its sandbox. */
static bool needs_firewall(const struct record *record)
{
	return egress_restricts(&record->tier.egress) && record->pod.role != POD_MEMBER &&
	       (record->runtime.traits->enforces & CONTROL(EGRESS));
}

static bool needs_cgroups(const struct record *record)
{
	const struct cgroup_limits *limits = &record->host_limits;

	return limits->pids || limits->memory || limits->millicpus || record->host_pod_pids;
}

bool shim_needs_checks(const struct record *record)
{
	return needs_cgroups(record) || needs_firewall(record);
}

/* A runtime that cannot write a limit may go on without it, and say nothing. */
static bool check_cgroups(struct record *record, struct error *err)
{
	struct arena *arena = record->arena;

	return cgroups_of(arena, &record->process, &record->cgroups, err) &&
	       cgroups_check(arena, &record->cgroups, &record->host_limits, err) &&
	       (!record->host_pod_pids ||
	        cgroups_cap_pod(arena, &record->cgroups, record->host_pod_pids, err));
}

/* Docker rewrites resolv.conf after create, and its own resolver forwards to those it replaced. */
static bool install_firewall(struct record *record, struct error *err)
{
	const struct runtime *runtime = runtime_of(&record->runtime);

	survey_resolvers(record->arena, record->resolv_conf, &record->resolvers);

	struct egress_rules rules =
	        egress_make_rules(record->arena, &record->tier.egress, &record->resolvers);

	return firewall_install(record->arena, &record->process, &rules,
	                        runtime->sends_frames && runtime->sends_frames(&record->runtime),
	                        err) ||
	       error_wrap(err, "cannot install the egress rules");
}

static bool check(struct record *record, struct error *err)
{
	if (!shim_needs_checks(record))
		return true;
	if (!process_is_alive(record->arena, &record->process))
		return error_refuse(err, "record", "delete it, and create it again",
		                    "container %s has stopped, or was never fully created",
		                    record->id);
	if (needs_cgroups(record) && !check_cgroups(record, err))
		return error_rule(err, "cgroup");
	return !needs_firewall(record) || install_firewall(record, err) ||
	       error_rule(err, "egress");
}

/* After a failed start Docker 20 deletes without a kill, and leaks whatever is still "created". */
static void end_if_created(struct shim *shim, const struct record *record)
{
	struct call call = shim_call(shim, record);
	struct error ignored;

	if (text_is(json_get_text(runtime_state(&call, &ignored), "status"), "created"))
		process_signal(shim->arena, &record->process, SIGKILL, &ignored);
}

int shim_start(struct shim *shim, struct error *err)
{
	struct record *record = shim_need_record(shim, err);

	if (!record)
		return -1;

	struct call call = shim_call(shim, record);

	/* runc and crun have found the command by now. A guest kernel only looks for it here. */
	call.last = !record->runtime.traits->own_kernel;

	int status = check(record, err) ? runtime_call(&call, err) : -1;

	if (status != 0)
		end_if_created(shim, record);
	return status;
}

/* As a hook, it gets the container's state on stdin. */
int shim_check_start(struct shim *shim, struct error *err)
{
	struct record *record = shim_need_record(shim, err);
	struct buffer text;

	if (!record || !file_read_fd(shim->arena, STDIN_FILENO, "the container's state",
	                             JSON_MAX_SIZE, &text, err))
		return -1;

	const struct json *state = json_parse(shim->arena, text, JSON_STRICT, err);

	if (!record->process.pid)
		process_find(shim->arena, json_get_int(state, "pid", 0), &record->process);
	return check(record, err) && record_save(record, err) ? 0 : -1;
}
