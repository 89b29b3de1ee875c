/* runsc's command line and verbs, which are only nearly runc's. */
#include "runtime/runsc/runsc.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "base/text.h"

static int unsupported(const char *what, const char *remedy, struct error *err)
{
	error_refuse(err, "unsupported", "gVisor cannot %s; %s", what, remedy);
	return -1;
}

static int forward(struct call *call, struct error *err)
{
	const struct strv rejected_globals =
	        STRV("criu", "rootless", "cgroup-manager", "log-level");
	const struct strv rejected = STRV("no-pivot", "no-new-keyring", "no-subreaper",
	                                  "preserve-fds", "tty", "ignore-paused", "cgroup");
	struct command *command = &call->command;
	const char *preserved = options_value(&command->options, "preserve-fds");
	const char *network = runsc_network(call, err);

	if (!network)
		return -1;
	if (preserved && !text_is(preserved, "0"))
		return unsupported("pass descriptors to a container", "remove --preserve-fds", err);
	if (options_has(&command->options, "keep") ||
	    options_has(&command->options, "pidfd-socket"))
		return unsupported("take --keep or --pidfd-socket", "remove the flag", err);
	if (text_is(options_value(&command->globals, "cgroup-manager"), "systemd"))
		options_set(call->arena, &command->globals, "systemd-cgroup", NULL);
	strv_each(name, &rejected_globals)
		options_drop(call->arena, &command->globals, name);
	strv_each(name, &rejected)
		options_drop(call->arena, &command->options, name);

	options_set(call->arena, &command->globals, "platform", "systrap");
	options_set(call->arena, &command->globals, "network", network);
	/* With its default overlay, `docker cp` would miss what the container writes. */
	options_set(call->arena, &command->globals, "overlay2", "none");
	return runtime_forward(call, err);
}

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
	if (!text_is(status, "created") || call->record->pod.role == POD_MEMBER ||
	    !process_find(call->arena, json_get_int(state, "pid", 0), &sandbox))
		return -1;
	if (call->command.operands.count &&
	    process_signal_number(call->command.operands.items[0]) == 0)
		return 0;
	return process_signal(call->arena, &sandbox, SIGKILL, err) ? 0 : -1;
}

static int kill_container(struct call *call, struct error *err)
{
	int status = kill_if_not_running(call, err);

	if (status == 0 || err->code == ETIMEDOUT)
		return status;
	status = forward(call, err);
	/* It may have ended in between. */
	return status > 0 && kill_if_not_running(call, err) == 0 ? 0 : status;
}

/* Engines look these pids up on the host, where the workload is one process: its sandbox. */
static int list_host_processes(struct call *call, struct error *err)
{
	const struct json *state = runtime_state(call, err);
	int64_t pid = json_get_int(state, "pid", 0);

	if (!state)
		return -1;
	if (pid > 0)
		printf("[%" PRId64 "]\n", pid);
	else
		puts("[]");
	return 0;
}

static int call_runsc(struct call *call, struct error *err)
{
	switch (call->command.verb) {
	case VERB_EXEC:
		runsc_translate_process(call->record, call->document);
		break;
	case VERB_KILL:
		return kill_container(call, err);
	case VERB_PS:
		if (text_is(options_value(&call->command.options, "format"), "json"))
			return list_host_processes(call, err);
		break;
	case VERB_UPDATE:
		return unsupported("change the limits of a running container",
		                   "create it again with the new limits", err);
	case VERB_CHECKPOINT:
	case VERB_RESTORE:
		return unsupported("use runc's checkpoints",
		                   "stop the container, and start it afresh", err);
	default:
		break;
	}
	return forward(call, err);
}

static const struct strv networks = STRV("sandbox", "passthrough", "none");

static const struct key keys[] = {
	{ "network", key_choice, KEY_UNSTORED, .choices = &networks },
	{ 0 },
};

/* Its --oci-seccomp would turn every errno into EPERM, and leave an exec unfiltered. */
const struct runtime runtime_runsc = {
	.traits = { "runsc", .own_kernel = true, .enforces = CONTROLS_ALL & ~CONTROL(SECCOMP),
	            .stands_in = CONTROL(SECCOMP), .keys = keys },
	.program = "runsc",
	.keeps_state = true,
	.check = runsc_check,
	.translate = runsc_translate,
	.call = call_runsc,
	.sends_frames = runsc_sends_frames,
};
