/*
 * runtier-vmm: the first process of a microVM's jail. It starts virtiofsd and QEMU, gives up its
 * privileges, and then stands in for the workload: it has the workload's streams, passes its
 * signals on, and exits with its status.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"
#include "libexec/wire/ports.h"
#include "libexec/wire/stream.h"

#include <sys/signalfd.h>

/* The exit status when the VM has failed, rather than the workload. */
enum {
	VMM_FAILED = 125
};

struct vmm_options {
	const char *qemu, *virtiofsd;
	unsigned memory_mib, cpus, boot_timeout;
	bool emulated, terminal;
};

/* network.c */

struct network {
	uint32_t ipv4; /* the container's address in host order; 0 if it has only loopback */
	bool ipv6;
};

bool network_find(struct network *network, struct error *err);

/* Has QEMU open or close a port on the guest's behalf, if any has changed. */
void network_forward(const struct network *network, struct ports *ports, int monitor);

/* qemu.c */

struct qemu_command {
	size_t count;
	const char *argv[64];
	char memory[96], cpus[16], kernel_line[256];
};

/* QEMU is to have virtiofsd, the link and its monitor on descriptors 3, 4 and 5. */
void qemu_compose(struct qemu_command *command, const struct vmm_options *options,
                  const struct network *network);

/* virtiofsd.c */

/* It is to have a listening socket on descriptor 3. Runs the program, to learn which one it is. */
bool virtiofsd_compose(struct arena *arena, const char *path, struct strv *argv, struct error *err);

/* machine.c */

/* Our ends of what the machine is connected to. */
struct machine {
	int link, monitor;
	int console; /* the guest's console, and what QEMU and virtiofsd complain of */
};

bool machine_start(struct machine *machine, const struct vmm_options *options,
                   const struct network *network, struct error *err);

/* Takes id as uid and gid, and loses every capability. Sets errno on failure. */
bool machine_become(unsigned id);

/* console.c */

/* Keeps the one line of the console that best explains a failure. All zeros is empty. */
struct console {
	size_t size;
	char partial[FRAME_TEXT_MAX];
	char line[FRAME_TEXT_MAX + 1];
	bool settled;
};

void console_add(struct console *console, const char *bytes, size_t size);

/* session.c */

struct session {
	enum {
		SESSION_FREE,
		SESSION_STARTING,
		SESSION_RUNNING,
		SESSION_OVER
	} state;
	struct link *link;
	uint16_t id;
	int client; /* the connection from an exec's client, or -1 */
	int stdio[3];
	bool terminal;
	int status;
	char failure[FRAME_TEXT_MAX + 1];
	struct stream streams[FRAME_STREAMS];
};

/* Takes the descriptors, which are in the order of enum frame_stream. */
void session_begin(struct session *session, struct link *link, uint16_t id,
                   const int fds[FRAME_STREAMS], bool terminal);

/* False if the guest may not send that frame now. */
bool session_receive(struct session *session, const struct frame *frame);

void session_signal(struct session *session, int signal);

/* Whether it is over, and all its output has been written. */
bool session_is_done(const struct session *session);

/* exec.c */

/* Only one VM can hold the socket in a network namespace, which is the rule for pods. */
bool exec_listen(int *listener, struct error *err);

void exec_accept(int listener, struct session sessions[FRAME_SESSIONS], struct link *link);
void exec_hear_client(struct session *session);

/* Gives the client its answer, and frees the session. */
void exec_conclude(struct session *session);

/* The other end, which runc starts in the jail for each exec. Returns the exit status. */
int exec_client(bool terminal, int signals, struct error *err);

/* supervisor.c */

/* Runs the VM to its end. Returns the exit status. */
int supervisor_run(const struct vmm_options *options, int signals, struct error *err);
