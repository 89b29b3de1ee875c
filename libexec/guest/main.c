#include "base/clock.h"
#include "libexec/guest/guest.h"
#include "libexec/wire/waiter.h"
#include "runtime/microvm/layout.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * The kernel does not announce new listeners, so we look: often while the workload is printing,
 * since "ready" may be what it says, and otherwise now and then.
 */
enum {
	SCAN_BUSY_MS = 20,
	SCAN_IDLE_MS = 200
};

struct guest {
	struct link link;
	int children; /* a signalfd */
	bool networked;
	int64_t scanned_at;
	struct ports ports;
	struct process processes[FRAME_SESSIONS];
};

static int watch_children(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return must(signalfd(-1, &signals, SFD_CLOEXEC), "watch for children");
}

static void reap(struct guest *guest)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	must((int)read(guest->children, &info, sizeof(info)), "read a signal");
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		for (int i = 0; i < FRAME_SESSIONS; i++) {
			struct process *process = &guest->processes[i];

			if (process->state == PROCESS_RUNNING && process->pid == pid)
				process_reaped(process, status);
		}
}

static void receive(struct guest *guest, const struct frame *frame)
{
	switch (frame->type) {
	case FRAME_HOSTNAME:
		must(sethostname(frame->payload, frame->value), "set the host name");
		break;
	case FRAME_IPV4:
		network_start_ipv4(frame->value);
		guest->networked = true;
		break;
	case FRAME_IPV6:
		network_start_ipv6();
		break;
	case FRAME_SIGNAL_ALL:
		kill(-1, (int)frame->value);
		break;
	default:
		process_receive(&guest->processes[frame->session], &guest->link, frame);
	}
}

static void report_listeners(struct guest *guest)
{
	int64_t interval = guest->link.out.size > 0 ? SCAN_BUSY_MS : SCAN_IDLE_MS;
	uint32_t port;
	bool open;

	if (clock_ms() - guest->scanned_at < interval)
		return;
	listeners_find(&guest->ports);
	guest->scanned_at = clock_ms();
	while (link_has_room(&guest->link) && ports_take_news(&guest->ports, &port, &open))
		link_send(&guest->link,
		          (struct frame){ .type = open ? FRAME_LISTEN : FRAME_UNLISTEN,
		                          .value = port });
}

static void turn(struct guest *guest)
{
	struct waiter waiter = { 0 };
	const short *link = waiter_add(&waiter, link_poll(&guest->link));
	const short *children = waiter_add(&waiter, (struct pollfd){ guest->children, POLLIN, 0 });
	struct frame frame;

	for (int i = 0; i < FRAME_SESSIONS; i++)
		waiter_add_streams(&waiter, guest->processes[i].streams);
	waiter_run(&waiter, guest->networked ? SCAN_IDLE_MS : -1);

	if (*link & ~POLLOUT)
		link_read(&guest->link);
	while (link_next(&guest->link, &frame))
		receive(guest, &frame);
	if (*children)
		reap(guest);
	if (guest->networked && guest->processes[0].state == PROCESS_RUNNING)
		report_listeners(guest);
	/* The container's own process goes last: its end is the VM's. */
	for (int i = FRAME_SESSIONS - 1; i >= 0; i--)
		process_advance(&guest->processes[i]);
	link_write(&guest->link);
}

int main(void)
{
	static struct guest guest = { .link.peer = FROM_HOST };

	if (getpid() != 1) {
		fputs("runtier-guest is the init of runtier's microVMs, and runs only there\n",
		      stderr);
		return 2;
	}
	boot_mount_system();
	boot_load_modules(GUEST_MODULES);
	boot_mount_share();
	boot_seal_root();
	network_start_loopback();
	guest.children = watch_children();
	guest.link.fd = boot_open_link();

	link_send(&guest.link, (struct frame){ .type = FRAME_HELLO, .value = FRAME_VERSION });
	while (guest.link.state == LINK_UP)
		turn(&guest);
	errno = EPROTO;
	return must(-1, "talk to the host");
}
