#include "libexec/vmm/vmm.h"
#include "runtime/microvm/layout.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct option flags[] = {
	{ "qemu", required_argument, NULL, 'q' },
	{ "virtiofsd", required_argument, NULL, 'v' },
	{ "memory", required_argument, NULL, 'm' },
	{ "cpus", required_argument, NULL, 'c' },
	{ "boot-timeout", required_argument, NULL, 'b' },
	{ "emulated", no_argument, NULL, 'e' },
	{ "terminal", no_argument, NULL, 't' },
	{ 0 },
};

static bool parse_flags(int argc, char **argv, struct vmm_options *options)
{
	for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
		if (flag == 'q')
			options->qemu = optarg;
		else if (flag == 'v')
			options->virtiofsd = optarg;
		else if (flag == 'm')
			options->memory_mib = (unsigned)strtoul(optarg, NULL, 10);
		else if (flag == 'c')
			options->cpus = (unsigned)strtoul(optarg, NULL, 10);
		else if (flag == 'b')
			options->boot_timeout = (unsigned)strtoul(optarg, NULL, 10);
		else if (flag == 'e')
			options->emulated = true;
		else if (flag == 't')
			options->terminal = true;
		else
			return false;
	}
	return optind == argc - 1;
}

/* In place of a pod's pause program, so that nothing from an image runs on the host's kernel. */
static int hold_namespaces(int signals)
{
	struct signalfd_siginfo info;

	while (read(signals, &info, sizeof(info)) == sizeof(info))
		if (info.ssi_signo == SIGTERM || info.ssi_signo == SIGINT)
			return 0;
	return VMM_FAILED;
}

static int dispatch(int argc, char **argv, struct error *err)
{
	struct vmm_options options = { 0 };
	const char *role = parse_flags(argc, argv, &options) ? argv[optind] : "";
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);

	int signals = signalfd(-1, &all, SFD_CLOEXEC);

	if (signals < 0)
		error_errno(err, "cannot watch for signals");
	else if (strcmp(role, "run") == 0 && options.qemu && options.virtiofsd && getpid() == 1)
		return supervisor_run(&options, signals, err);
	else if (strcmp(role, "exec") == 0)
		return exec_client(options.terminal, signals, err);
	else if (strcmp(role, "hold") == 0)
		return hold_namespaces(signals);
	else
		error_set(err, "runtier-vmm is for runtier to start, inside a microVM's jail");
	return VMM_FAILED;
}

int main(int argc, char **argv)
{
	struct error err = { 0 };
	int status = dispatch(argc, argv, &err);

	if (err.text[0] != '\0')
		fprintf(stderr, "runtier: %s%s\n", err.text, isatty(STDERR_FILENO) ? "\r" : "");
	return status;
}
