/*
 * Minds a container in a pod's sandbox. runsc takes such a container's stdio, and opens its root
 * and mounts, only at `start`. So that has to run here, with the descriptors and in the mount
 * namespace that `create` had.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "libexec/standin/standin.h"
#include "spec/json.h"

#define TEXT_LIMIT 4096

/* Returns the request and who made it, or the signal that ends the container. */
static int await_request(const struct minder *minder, int listener, int *client)
{
	struct pollfd watch[] = { { minder->link, POLLIN, 0 }, { listener, POLLIN, 0 } };

	while (poll(watch, LENGTH(watch), -1) > 0 && !watch[0].revents) {
		*client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
		if (*client < 0)
			return SIGKILL;

		int request = standin_receive(*client);

		if (request >= 0)
			return request;
		file_close(client);
	}

	int signal_number = standin_receive(minder->link);

	return signal_number < 0 ? SIGKILL : signal_number;
}

/* runsc forgets the file proxy of a container that did not start. By now it is our child. */
static void kill_orphans(struct arena *arena)
{
	struct buffer text;
	struct error err;
	int64_t pid;

	if (!file_read(arena, "/proc/thread-self/children", TEXT_LIMIT, &text, &err))
		return;

	struct strv children = strv_split(arena, text.data, " ");

	strv_each(child, &children)
		if (text_to_int(child, &pid) && kill((pid_t)pid, SIGKILL) == 0)
			waitpid((pid_t)pid, NULL, 0);
}

static int start(const struct minder *minder)
{
	struct strv argv = minder_command(minder, "start");
	struct error err;

	strv_add(minder->arena, &argv, minder->id);
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	int status = spawn_wait(minder->arena, &(struct spawn){ .argv = &argv }, &err);

	if (status != 0)
		kill_orphans(minder->arena);
	return status < 0 ? STANDIN_FAILED : status;
}

/* `runsc wait` prints the container's status; its own only says whether it got one. */
static int wait_for_exit(const struct minder *minder)
{
	AUTO_CLOSE int output = memfd_create("result", MFD_CLOEXEC);
	struct strv argv = minder_command(minder, "wait");
	struct buffer text;
	struct error err;

	strv_add(minder->arena, &argv, minder->id);

	pid_t child = fork();

	if (child == 0) {
		if (setsid() >= 0 && dup2(output, STDOUT_FILENO) >= 0)
			spawn_exec(&argv, &err);
		_exit(STANDIN_FAILED);
	}
	if (child < 0 || minder_follow(minder, child) != 0 || lseek(output, 0, SEEK_SET) < 0 ||
	    !file_read_fd(minder->arena, output, "runsc's result", TEXT_LIMIT, &text, &err))
		return STANDIN_LOST;
	return (int)json_get_int(json_parse(minder->arena, text, JSON_STRICT, &err), "exitStatus",
	                         STANDIN_LOST);
}

int container_mind(struct minder *minder, int listener)
{
	AUTO_CLOSE int client = -1;

	fcntl(minder->link, F_SETFD, FD_CLOEXEC);
	/* Ctrl-C and a new window size reach only the terminal's session, which has to be ours. */
	if (minder->control && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
		minder->control = NULL;

	int request = await_request(minder, listener, &client);

	file_close(&listener);

	int status = request == STANDIN_START ? start(minder) : 0;

	standin_send(client, status);
	file_close(&client);
	if (request != STANDIN_START)
		return 128 + request;
	if (status != 0)
		return STANDIN_FAILED;
	descriptors_release(minder->link, -1);
	return wait_for_exit(minder);
}
