/* runsc's verbs, which are only nearly runc's. */
#include "runtime/runsc/runsc.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "base/text.h"

/*
 * runsc fails to signal a container that is not running, and containerd then retries for ever.
 * Returns -1 to leave the verb to runsc.
 */
static int kill_if_not_running(struct call *call, struct error *err)
{
	const struct json *state = runtime_state(call, err);
	const char *status = json_get_text(state, "status");
	struct process sandbox;

	if (text_is(status, "stopped"))
		return 0;
	if (!text_is(status, "created"))
		return -1;
	if (call->command.operands.count &&
	    process_signal_number(call->command.operands.items[0]) == 0)
		return 0;
	/* By the state and not by the record, which may be lost: the pid is the whole pod's. */
	if (choice_find_pod(state, true).role == POD_MEMBER) {
		runsc_member_cancel(call);
		return 0;
	}
	if (!process_find(call->arena, json_get_int(state, "pid", 0), &sandbox))
		return -1;
	return process_signal(call->arena, &sandbox, SIGKILL, err) ? 0 : -1;
}

static int kill_container(struct call *call, struct error *err)
{
	int status = kill_if_not_running(call, err);

	if (status == 0 || err->code == ETIMEDOUT)
		return status;
	status = runsc_forward(call, err);
	/* It may have ended in between. */
	return status > 0 && kill_if_not_running(call, err) == 0 ? 0 : status;
}

/* Engines look these pids up on the host, where the workload is its sandbox or its stand-in. */
static int list_host_processes(struct call *call, struct error *err)
{
	const struct json *state = runtime_state(call, err);
	int64_t pid = json_get_int(state, "pid", 0);

	if (!state)
		return -1;
	if (pid > 0 && call->record->pod.role == POD_MEMBER)
		pid = call->record->process.pid;
	if (pid > 0)
		printf("[%" PRId64 "]\n", pid);
	else
		puts("[]");
	return 0;
}

static int exec_detached(const struct call *call, struct error *err)
{
	AUTO_CLOSE int file = file_in_memory(json_print(call->document, JSON_LINE), 3);
	struct strv flags = STRV("--process", file_fd_link(call->arena, file), call->command.id);
	struct launch launch;

	if (file < 0) {
		error_errno(err, "cannot pass --process to runsc");
		return -1;
	}
	return runsc_describe_launch(call, &launch, err) ? launch_exec(&launch, &flags, err) : -1;
}

static int call_runsc(struct call *call, struct error *err)
{
	bool member = call->record->pod.role == POD_MEMBER;

	switch (call->command.verb) {
	case VERB_CREATE:
		return member ? runsc_member_create(call, err) : runsc_forward(call, err);
	case VERB_START:
		return member ? runsc_member_start(call, err) : runsc_forward(call, err);
	case VERB_EXEC:
		runsc_translate_process(call->record, call->document);
		if (options_has(&call->command.options, "detach"))
			return exec_detached(call, err);
		break;
	case VERB_DELETE:
		return runsc_delete(call, err);
	case VERB_KILL:
		return kill_container(call, err);
	case VERB_PS:
		if (text_is(options_value(&call->command.options, "format"), "json"))
			return list_host_processes(call, err);
		break;
	case VERB_UPDATE:
		/* A member's limits count through its pod's cgroup, which the kubelet resizes
		 * itself. */
		if (member)
			return 0;
		return runsc_unsupported("change the limits of a running container",
		                         "create it again with the new limits", err);
	case VERB_CHECKPOINT:
	case VERB_RESTORE:
		return runsc_unsupported("use runc's checkpoints",
		                         "stop the container, and start it afresh", err);
	default:
		break;
	}
	return runsc_forward(call, err);
}

static const struct strv networks = STRV("sandbox", "passthrough", "none");

static const struct key keys[] = {
	{ "network", key_choice, KEY_UNSTORED, .choices = &networks },
	{ 0 },
};

/* Its --oci-seccomp would turn every errno into EPERM, and leave an exec unfiltered. */
const struct runtime runtime_runsc = {
	.traits = { "runsc", .own_kernel = true,
	            .enforces = CONTROL(NO_NEW_PRIVS) | CONTROL(CAPABILITIES) | CONTROL(PIDS) |
	                        CONTROL(NON_ROOT) | CONTROL(READ_ONLY_ROOT) | CONTROL(MEMORY) |
	                        CONTROL(CPUS) | CONTROL(EGRESS),
	            .stands_in = CONTROL(SECCOMP), .keys = keys },
	.program = "runsc",
	.keeps_state = true,
	.check = runsc_check,
	.translate = runsc_translate,
	.call = call_runsc,
	.sends_frames = runsc_sends_frames,
};
