/* How many processes or threads the workload can have at once. Every count has a bound. */
#include "libexec/probe/probe.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MAX_TASKS = 4096,
	THREAD_STACK = 128 * 1024
};

/* Every task waits to read this pipe, and so ends when the probe closes it or dies. */
static int lifeline[2];

static void *wait_for_probe(void *unused)
{
	char byte;

	while (read(lifeline[0], &byte, 1) < 0 && errno == EINTR)
		continue;
	return unused;
}

static int add_process(void)
{
	pid_t pid = fork();

	if (pid == 0) {
		close(lifeline[1]);
		wait_for_probe(NULL);
		_exit(EXIT_SUCCESS);
	}
	return pid < 0 ? errno : 0;
}

static int add_thread(void)
{
	pthread_attr_t attributes;
	pthread_t thread;
	int error;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK);
	error = pthread_create(&thread, &attributes, wait_for_probe, NULL);
	pthread_attr_destroy(&attributes);
	return error;
}

/* The count leaves out the probe itself. With "hold", the tasks stay until the probe is stopped. */
static int count_tasks(const char *key, int (*add)(void), char **args)
{
	int max, count = 0, error = 0;

	if (!probe_number(args[0], MAX_TASKS, &max))
		return PROBE_USAGE;
	if (args[1] && strcmp(args[1], "hold") != 0) {
		fprintf(stderr, "runtier-probe: expected 'hold', not '%s'\n", args[1]);
		return PROBE_USAGE;
	}
	if (pipe(lifeline) < 0) {
		perror("runtier-probe: pipe");
		return EXIT_FAILURE;
	}
	while (count < max && (error = add()) == 0)
		count++;
	printf("%s=%d\nerror=%s\n", key, count, error ? probe_outcome(error) : "none");
	if (args[1])
		probe_pause(NULL);
	close(lifeline[1]);
	while (wait(NULL) > 0)
		continue;
	return EXIT_SUCCESS;
}

int probe_forks(char **args)
{
	return count_tasks("forks", add_process, args);
}

int probe_threads(char **args)
{
	return count_tasks("threads", add_thread, args);
}

static void leave(int signal_number)
{
	(void)signal_number;
	_exit(EXIT_SUCCESS);
}

/* Fit to be a container's PID 1, which gets only the signals it handles and inherits orphans. */
int probe_pause(char **args)
{
	(void)args;
	signal(SIGINT, leave);
	signal(SIGTERM, leave);
	signal(SIGCHLD, SIG_IGN);
	for (;;)
		pause();
}
