#include "libexec/vmm/vmm.h"
#include "runtime/microvm/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SHARE_SOCKET "/dev/share.sock"

/* A child has its channels from descriptor 3 on. */
enum {
	FIRST_CHANNEL = 3,
	CHANNELS_MAX = 3
};

struct child {
	const char *const *argv;
	unsigned id; /* 0 stays root */
	int console;
	int channels[CHANNELS_MAX], channel_count;
};

bool machine_become(unsigned id)
{
	for (unsigned long cap = 0; prctl(PR_CAPBSET_READ, cap) >= 0; cap++)
		if (prctl(PR_CAPBSET_DROP, cap) < 0)
			return false;
	return setgroups(0, NULL) == 0 && setresgid(id, id, id) == 0 && setresuid(id, id, id) == 0;
}

static bool place_descriptors(const struct child *child)
{
	int wanted[FIRST_CHANNEL + CHANNELS_MAX] = { open("/dev/null", O_RDONLY | O_CLOEXEC),
		                                     child->console, child->console };
	int count = FIRST_CHANNEL + child->channel_count;

	memcpy(wanted + FIRST_CHANNEL, child->channels, sizeof(child->channels));
	for (int fd = 0; fd < count; fd++)
		wanted[fd] = fcntl(wanted[fd], F_DUPFD_CLOEXEC, count);
	for (int fd = 0; fd < count; fd++)
		if (dup2(wanted[fd], fd) < 0)
			return false;
	return true;
}

/* A child that cannot start says so on the console, and the supervisor sees it die. */
static bool start_child(const struct child *child, struct error *err)
{
	sigset_t none;
	pid_t pid = fork();

	if (pid != 0)
		return pid > 0 || error_errno(err, "cannot start %s", child->argv[0]);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (place_descriptors(child) && setsid() >= 0 &&
	    (child->id == 0 || machine_become(child->id)))
		execve(child->argv[0], (char **)child->argv, (char *[]){ NULL });
	dprintf(STDERR_FILENO, "cannot run %s: %s\n", child->argv[0], strerror(errno));
	_exit(VMM_FAILED);
}

/* virtiofsd wants a socket to accept on, so it gets one with QEMU's connection already waiting. */
static bool start_virtiofsd(const char *path, int console, int *connection, struct error *err)
{
	AUTO_ARENA struct arena *arena = arena_new();
	struct strv argv = { 0 };

	if (!virtiofsd_compose(arena, path, &argv, err))
		return false;

	struct sockaddr_un address = { AF_UNIX, SHARE_SOCKET };
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	*connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (listener < 0 || *connection < 0 ||
	    bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, 1) < 0 ||
	    connect(*connection, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    unlink(SHARE_SOCKET) < 0)
		return error_errno(err, "cannot make virtiofsd's socket");

	bool started = start_child(&(struct child){ argv.items, 0, console, { listener }, 1 }, err);

	close(listener);
	return started;
}

/* virtiofsd holds a descriptor for every file that the guest has looked up. */
static void raise_file_limit(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

bool machine_start(struct machine *machine, const struct vmm_options *options,
                   const struct network *network, struct error *err)
{
	int console[2], link[2], monitor[2], share;

	if (pipe2(console, O_CLOEXEC) < 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, link) < 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, monitor) < 0)
		return error_errno(err, "cannot make QEMU's channels");
	fcntl(console[0], F_SETFL, O_NONBLOCK);
	raise_file_limit();
	if (!start_virtiofsd(options->virtiofsd, console[1], &share, err))
		return false;

	struct qemu_command command;
	struct child qemu = {
		command.argv, JAIL_QEMU_ID, console[1], { share, link[1], monitor[1] }, CHANNELS_MAX
	};

	qemu_compose(&command, options, network);

	bool started = start_child(&qemu, err);

	close(console[1]);
	for (int i = 0; i < CHANNELS_MAX; i++)
		close(qemu.channels[i]);
	*machine = (struct machine){ link[0], monitor[0], console[0] };
	return started;
}
