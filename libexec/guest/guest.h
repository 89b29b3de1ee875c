/*
 * The guest's init: it mounts the share, has crun start each process, and relays for it.
 * It runs on the hostile side, so nothing on the host relies on it to behave.
 */
#pragma once

#include "libexec/wire/ports.h"
#include "libexec/wire/stream.h"

/* boot.c */

/* Passes result through, unless it is negative: then says so on the console, and ends the VM. */
int must(int result, const char *action);

void boot_mount_system(void);
void boot_load_modules(const char *folder);
void boot_mount_share(void);
void boot_seal_root(void);

/* Waits until the host is connected. */
int boot_open_link(void);

void boot_set_sysctl(const char *path, const char *value);

/* network.c */

void network_start_loopback(void);
void network_start_ipv4(uint32_t address);
void network_start_ipv6(void);

/* listeners.c */

/* Sets the ports on which a connection from outside would be accepted. */
void listeners_find(struct ports *ports);

/* process.c */

struct process {
	enum {
		PROCESS_NONE,
		PROCESS_DESCRIBED,
		PROCESS_RUNNING,
		PROCESS_EXITED
	} state;
	struct link *link;
	uint16_t session;
	bool terminal;
	pid_t pid;
	uint32_t status;
	struct stream streams[FRAME_STREAMS];
};

/* Takes any frame of the process's session. */
void process_receive(struct process *process, struct link *link, const struct frame *frame);

void process_reaped(struct process *process, int wait_status);

/* Starts the process once its document is whole, and reports its end once its output is. */
void process_advance(struct process *process);
