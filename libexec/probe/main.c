/* runtier-probe's command line. */
#include "libexec/probe/probe.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command {
	const char *name;
	int (*run)(char **args);
	int min_args, max_args;
	const char *usage;
} commands[] = {
	{ "report", probe_report, 0, 0, "" },
	{ "write", probe_write, 1, INT_MAX, "DIRECTORY..." },
	{ "forks", probe_forks, 1, 2, "MAX [hold]" },
	{ "threads", probe_threads, 1, 2, "MAX [hold]" },
	{ "syscall", probe_syscall, 0, INT_MAX, "[NAME...]" },
	{ "connect", probe_connect, 3, 4, "tcp|udp ADDRESS PORT [MILLISECONDS]" },
	{ "resolve", probe_resolve, 2, 3, "NAME RESOLVER [MILLISECONDS]" },
	{ "listen", probe_listen, 2, 3, "tcp|udp PORT [ADDRESS]" },
	{ "pause", probe_pause, 0, 0, "" },
};

enum {
	COMMAND_COUNT = sizeof(commands) / sizeof(commands[0])
};

const char *probe_outcome(int error)
{
	const char *name = error ? strerrorname_np(error) : "ok";

	return name ? name : "unknown";
}

bool probe_number(const char *word, int max, int *number)
{
	char *end;
	long value = strtol(word, &end, 10);

	if (*end || value < 1 || value > max) {
		fprintf(stderr, "runtier-probe: '%s' is not a number from 1 to %d\n", word, max);
		return false;
	}
	*number = (int)value;
	return true;
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (argc < 2)
		return probe_report(argv + argc);

	for (const struct command *c = commands; c < commands + COMMAND_COUNT; c++)
		if (strcmp(argv[1], c->name) == 0 && argc - 2 >= c->min_args &&
		    argc - 2 <= c->max_args)
			return c->run(argv + 2);

	fputs("usage:\n", stderr);
	for (const struct command *c = commands; c < commands + COMMAND_COUNT; c++)
		fprintf(stderr, "  runtier-probe %s %s\n", c->name, c->usage);
	return PROBE_USAGE;
}
