#include "runtime/runsc/launch.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/spawn.h"
#include "runtime/runsc/channel.h"
#include "runtime/runsc/protocol.h"

struct child {
	struct strv argv;
	int link;
	int listener; /* These two may be -1. */
	int terminal;
};

static struct child describe(const struct launch *launch, const char *role, int link)
{
	struct child child = { .link = link, .listener = -1, .terminal = -1 };

	strv_add_all(launch->arena, &child.argv, STANDIN_PROGRAM, role,
	             arena_printf(launch->arena, "%d", link), NULL);
	return child;
}

static void add_words(struct arena *arena, struct strv *list, const struct strv *words)
{
	strv_each(word, words)
		strv_add(arena, list, word);
}

static bool prepare_child(const struct child *child)
{
	sigset_t all;

	for (int fd = 0; child->terminal >= 0 && fd <= STDERR_FILENO; fd++)
		if (dup2(child->terminal, fd) < 0)
			return false;
	sigfillset(&all);
	return sigprocmask(SIG_SETMASK, &all, NULL) == 0 && setsid() >= 0 &&
	       fcntl(child->link, F_SETFD, 0) == 0 &&
	       (child->listener < 0 || fcntl(child->listener, F_SETFD, 0) == 0);
}

/* When runtier exits, the engine's shim adopts the child. */
static pid_t start(const struct child *child, struct error *err)
{
	if (access(STANDIN_PROGRAM, X_OK) < 0) {
		error_errno(err, "cannot run %s", STANDIN_PROGRAM);
		error_remedy(err, "install runtier again");
		return -1;
	}

	pid_t pid = fork();

	if (pid == 0) {
		if (prepare_child(child))
			spawn_exec(&child->argv, err);
		_exit(STANDIN_FAILED);
	}
	if (pid < 0)
		error_errno(err, "cannot start a stand-in");
	return pid;
}

/* Returns the front's end of the link. Closing that before there is a front ends the process. */
static int start_minder(const struct launch *launch, const char *role, const struct strv *args,
                        int listener, int master, struct error *err)
{
	AUTO_CLOSE int terminal = -1;
	int link[2];

	if (master >= 0) {
		terminal =
		        channel_give_terminal(launch->arena, master, launch->console_socket, err);
		if (terminal < 0)
			return -1;
	}
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) < 0) {
		error_errno(err, "cannot start a stand-in");
		return -1;
	}

	struct child minder = describe(launch, role, link[0]);

	minder.listener = listener;
	minder.terminal = terminal;
	add_words(launch->arena, &minder.argv, args);
	if (start(&minder, err) < 0)
		file_close(&link[1]);
	file_close(&link[0]);
	return link[1];
}

static pid_t start_front(const struct launch *launch, int link, struct error *err)
{
	struct child front = describe(launch, "front", link);
	pid_t pid = start(&front, err);
	char *text = arena_printf(launch->arena, "%d", pid);

	if (pid < 0 || !launch->pid_file ||
	    file_replace(launch->pid_file, (struct buffer){ text, strlen(text) }, 0644,
	                 FILE_UNTIL_REBOOT, err))
		return pid;
	kill(pid, SIGKILL);
	return -1;
}

int launch_exec(const struct launch *launch, const struct strv *flags, struct error *err)
{
	AUTO_CLOSE int master = launch->console_socket ? channel_new_terminal(err) : -1;
	struct strv args = { 0 };

	if (launch->console_socket && master < 0)
		return -1;
	strv_add_all(launch->arena, &args, launch->id,
	             arena_printf(launch->arena, "%zu", launch->runsc.count), NULL);
	add_words(launch->arena, &args, &launch->runsc);
	add_words(launch->arena, &args, flags);

	AUTO_CLOSE int link = start_minder(launch, "exec", &args, -1, master, err);

	if (link < 0)
		return -1;

	int status = standin_receive(link);

	if (status < 0)
		error_set(err, "the stand-in ended before the process started");
	if (status != 0)
		return status;
	return start_front(launch, link, err) < 0 ? -1 : 0;
}

pid_t launch_container(const struct launch *launch, const char *socket, int master,
                       const char *control, struct error *err)
{
	AUTO_CLOSE int listener = channel_listen(launch->arena, socket, err);
	struct strv args = { 0 };

	if (listener < 0)
		return -1;
	strv_add_all(launch->arena, &args, launch->id, arena_printf(launch->arena, "%d", listener),
	             master < 0 ? "" : control, NULL);
	add_words(launch->arena, &args, &launch->runsc);

	AUTO_CLOSE int link = start_minder(launch, "container", &args, listener, master, err);

	return link < 0 ? -1 : start_front(launch, link, err);
}

int launch_request(struct arena *arena, const char *socket, int request, struct error *err)
{
	AUTO_CLOSE int minder = channel_connect(arena, socket, err);
	int answer = minder >= 0 && standin_send(minder, request) ? standin_receive(minder) : -1;

	if (answer < 0)
		error_set(err, "the container has already started or stopped");
	return answer;
}
