/*
 * Whether a system call reaches the kernel. No call changes anything outside the probe: some have
 * invalid arguments on purpose, so EINVAL or EFAULT means that it got past the filter.
 */
#include "libexec/probe/probe.h"

#include <errno.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	UFFD_USER_MODE_ONLY = 1,
	INVALID = -1
};

static const struct call {
	const char *name;
	long number;
	long args[3];
} calls[] = {
	{ "getpid", SYS_getpid, { 0 } },
	{ "uname", SYS_uname, { 0 } },
	{ "getpriority", SYS_getpriority, { 0 } },
	{ "io_uring_setup", SYS_io_uring_setup, { 0 } },
	{ "keyctl", SYS_keyctl, { INVALID } },
	{ "add_key", SYS_add_key, { 0 } },
	{ "bpf", SYS_bpf, { INVALID } },
	{ "perf_event_open", SYS_perf_event_open, { 0 } },
	{ "userfaultfd", SYS_userfaultfd, { UFFD_USER_MODE_ONLY } },
	{ "mount", SYS_mount, { 0 } },
	{ "chroot", SYS_chroot, { 0 } },
	{ "setns", SYS_setns, { INVALID } },
	{ "clone3", SYS_clone3, { 0 } },
	{ "clone_user", SYS_clone, { CLONE_NEWUSER | SIGCHLD } },
	{ "unshare_user", SYS_unshare, { CLONE_NEWUSER } },
	{ "socket_inet", SYS_socket, { AF_INET, SOCK_STREAM } },
	{ "socket_inet_raw", SYS_socket, { AF_INET, SOCK_RAW, IPPROTO_ICMP } },
	{ "socket_inet_packet", SYS_socket, { AF_INET, SOCK_PACKET } },
	{ "socket_packet", SYS_socket, { AF_PACKET, SOCK_RAW } },
	{ "socket_vsock", SYS_socket, { AF_VSOCK, INVALID } },
	{ "socket_alg", SYS_socket, { AF_ALG, INVALID } },
};

enum {
	CALL_COUNT = sizeof(calls) / sizeof(calls[0])
};

/* In a child, since a filter may kill and a new namespace would change the next answer. */
static const char *attempt(const struct call *call)
{
	const long *args = call->args;
	pid_t pid = fork();
	int status;

	if (pid == 0)
		_exit(syscall(call->number, args[0], args[1], args[2], 0L, 0L, 0L) < 0 ? errno : 0);
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		return "untried";
	return WIFEXITED(status) ? probe_outcome(WEXITSTATUS(status)) : "killed";
}

static const struct call *find_call(const char *name)
{
	for (const struct call *call = calls; call < calls + CALL_COUNT; call++)
		if (strcmp(call->name, name) == 0)
			return call;
	return NULL;
}

int probe_syscall(char **args)
{
	if (!*args)
		for (const struct call *call = calls; call < calls + CALL_COUNT; call++)
			printf("%s=%s\n", call->name, attempt(call));

	for (; *args; args++) {
		const struct call *call = find_call(*args);

		if (!call) {
			fprintf(stderr, "runtier-probe: no system call test is named '%s'\n",
			        *args);
			return PROBE_USAGE;
		}
		printf("%s=%s\n", call->name, attempt(call));
	}
	return EXIT_SUCCESS;
}
