/*
 * Usage: stopwatch FILE PROGRAM [ARG...]
 *
 * Runs the program, and appends its microseconds and its peak resident KiB to FILE. A child's peak
 * starts at its parent's, which is why this is small and static, and not part of the shell script.
 */
#include <err.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
	struct rusage usage;
	int status;
	pid_t pid;

	if (argc < 3)
		errx(EXIT_FAILURE, "usage: stopwatch FILE PROGRAM [ARG...]");

	long long start = now_us();

	errno = posix_spawn(&pid, argv[2], NULL, NULL, argv + 2, environ);
	if (errno || wait4(pid, &status, 0, &usage) < 0)
		err(EXIT_FAILURE, "cannot run %s", argv[2]);

	long long took = now_us() - start;

	if (status != 0)
		errx(EXIT_FAILURE, "%s failed", argv[2]);

	FILE *samples = fopen(argv[1], "ae");

	if (!samples || fprintf(samples, "%lld %ld\n", took, usage.ru_maxrss) < 0 ||
	    fclose(samples) != 0)
		err(EXIT_FAILURE, "cannot write %s", argv[1]);
	return EXIT_SUCCESS;
}
