/*
 * A member of a pod: a container that runs in the sandbox of its pod's pause container. To
 * containerd's runc shim it is a stand-in; standin/protocol.h says what that is.
 */
#include "runtime/runsc/runsc.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "runtime/runsc/channel.h"
#include "runtime/runsc/protocol.h"

#define CONSOLE_SOCKET "console.sock"

static const char *minder_socket(const struct call *call)
{
	return path_from(call->arena, call->record->directory, "standin.sock");
}

const struct record *runsc_sandbox_of(const struct record *member, struct error *err)
{
	const struct record *sandbox = record_load(member->arena, member->root,
	                                           member->pod.sandbox_id, runtime_traits_at, err);

	if (!sandbox)
		error_rule(err, "record");
	return sandbox;
}

/* runsc puts it in its root, unless that would make too long an address. */
static const char *control_socket(const struct record *sandbox)
{
	const char *name = arena_printf(sandbox->arena, "runsc-%s.sock", sandbox->id);
	const char *in_root = path_from(sandbox->arena, sandbox->root, name);

	return access(in_root, F_OK) == 0 ? in_root : path_from(sandbox->arena, "/var/run", name);
}

static bool move_to_cgroup(struct arena *arena, pid_t process, const char *folder,
                           struct error *err)
{
	const char *pid = arena_printf(arena, "%d", process);
	AUTO_CLOSE int procs = open(path_from(arena, folder, "cgroup.procs"), O_WRONLY | O_CLOEXEC);

	return (procs >= 0 && file_write_all(procs, pid, strlen(pid))) ||
	       error_errno(err, "cannot move the stand-in to %s", folder);
}

/*
 * `runsc start` puts a member's gofer in the sandbox's cgroup, but under systemd it leaves it where
 * the minder is. So the minder is born there, or the gofer would escape the pod's limits.
 */
static bool enter_sandbox_scope(const struct record *sandbox, struct error *err)
{
	strv_each(line, &sandbox->cgroups)
		if (text_ends(line, ".scope") && strstr(path_base(line), sandbox->id) &&
		    !move_to_cgroup(sandbox->arena, getpid(), cgroups_folder(sandbox->arena, line),
		                    err))
			return false;
	return true;
}

/*
 * containerd reports the usage of whichever cgroup it finds the stand-in in, and would charge its
 * own to the container. The container's lies beside the sandbox's, with one id for the other.
 * runsc has made it, except under systemd.
 */
static bool join_cgroups(const struct record *member, const struct record *sandbox, pid_t front,
                         struct error *err)
{
	struct arena *arena = member->arena;

	strv_each(line, &sandbox->cgroups) {
		const char *folder = cgroups_folder(arena, line);
		const char *id = strstr(path_base(folder), sandbox->id);

		if (!id)
			continue;
		folder = arena_printf(arena, "%.*s%s%s", (int)(id - folder), folder, member->id,
		                      id + strlen(sandbox->id));
		mkdir(folder, 0755);
		if (!move_to_cgroup(arena, front, folder, err))
			return false;
	}
	return true;
}

/* runsc sends a terminal to us and not to the engine, since the minder needs it too. */
static int create_in_sandbox(struct call call, int *master, struct error *err)
{
	const char *directory = call.record->directory;

	options_drop(call.arena, &call.command.options, "pid-file");
	if (!options_has(&call.command.options, "console-socket"))
		return runsc_forward(&call, err);

	AUTO_CLOSE int folder = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int listener =
	        channel_listen(call.arena, path_from(call.arena, directory, CONSOLE_SOCKET), err);

	if (listener < 0)
		return -1;
	/* The folder's own path is too long for an address. */
	options_set(call.arena, &call.command.options, "console-socket",
	            arena_printf(call.arena, "/proc/%d/fd/%d/" CONSOLE_SOCKET, getpid(), folder));

	int status = runsc_forward(&call, err);

	if (status == 0 && (*master = channel_take_terminal(listener, err)) < 0)
		return -1;
	return status;
}

static bool stand_in(const struct call *call, const struct record *sandbox, int master,
                     struct error *err)
{
	struct launch launch;

	if (!runsc_describe_launch(call, &launch, err) || !enter_sandbox_scope(sandbox, err))
		return false;

	pid_t front = launch_container(&launch, minder_socket(call), master,
	                               control_socket(sandbox), err);

	return front > 0 && join_cgroups(call->record, sandbox, front, err);
}

int runsc_member_create(struct call *call, struct error *err)
{
	const struct record *sandbox = runsc_sandbox_of(call->record, err);
	AUTO_CLOSE int master = -1;
	int status = sandbox ? create_in_sandbox(*call, &master, err) : -1;

	if (status == 0 && stand_in(call, sandbox, master, err))
		return 0;
	runtime_force_delete(call);
	return status > 0 ? status : -1;
}

int runsc_member_start(const struct call *call, struct error *err)
{
	return launch_request(call->arena, minder_socket(call), STANDIN_START, err);
}

void runsc_member_cancel(const struct call *call)
{
	launch_request(call->arena, minder_socket(call), SIGKILL, &(struct error){ 0 });
}
