/*
 * runtier-probe runs inside a container and prints what it finds there, as key=value lines.
 *
 * Each command takes the words that follow its name, NULL-terminated, and returns the exit status.
 * A finding is never a failure: only connect, whose status scripts wait on, reports one that way.
 */
#ifndef PROBE_PROBE_H
#define PROBE_PROBE_H

#include <stdbool.h>

enum {
	PROBE_USAGE = 2
};

int probe_report(char **args);
int probe_write(char **args);
int probe_forks(char **args);
int probe_threads(char **args);
int probe_pause(char **args);
int probe_syscall(char **args);
int probe_connect(char **args);
int probe_resolve(char **args);
int probe_listen(char **args);

/* Returns "ok" for 0, or an errno's name, such as "EPERM". */
const char *probe_outcome(int error);

/* Reads a decimal number from 1 to max, or explains on stderr why the word is not one. */
bool probe_number(const char *word, int max, int *number);

#endif
