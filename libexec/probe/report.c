/* Who the workload is and what surrounds it. System calls come first: gVisor's /proc is partial. */
#include "libexec/probe/probe.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/capability.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
	SYSLOG_READ_ALL = 3,
	MAX_CAPABILITIES = 64
};

static const char *yes_no(bool value)
{
	return value ? "yes" : "no";
}

/* gVisor lets anyone read its kernel log, which opens with its name. */
static bool is_gvisor(void)
{
	char log[4096] = "";

	return klogctl(SYSLOG_READ_ALL, log, sizeof(log) - 1) > 0 && strstr(log, "Starting gVisor");
}

/* A microVM's kernel can have the same release as the host's, but never the same boot id. */
static void report_boot_id(void)
{
	FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
	char id[64];

	if (!file || !fgets(id, sizeof(id), file))
		id[0] = '\0';
	printf("boot_id=%.*s\n", (int)strcspn(id, "\n"), id);
	if (file)
		fclose(file);
}

static void report_kernel(void)
{
	struct utsname names;

	printf("kernel=%s\n", uname(&names) == 0 ? names.release : "unknown");
	printf("gvisor=%s\n", yes_no(is_gvisor()));
}

static void report_user(void)
{
	static gid_t groups[NGROUPS_MAX];
	int count = getgroups(NGROUPS_MAX, groups);
	const char *home = getenv("HOME");

	printf("uid=%u\ngid=%u\ngroups=", geteuid(), getegid());
	for (int i = 0; i < count; i++)
		printf("%s%u", i ? "," : "", groups[i]);
	printf("\nhome=%s\n", home ? home : "");
}

static void print_set(const char *name, uint64_t low, uint64_t high)
{
	printf("cap_%s=%016" PRIx64 "\n", name, high << 32 | low);
}

static void report_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	uint64_t bounding = 0, ambient = 0;

	if (syscall(SYS_capget, &header, sets) < 0)
		memset(sets, 0xff, sizeof(sets)); /* Unknown must not read as none. */
	for (unsigned long cap = 0; cap < MAX_CAPABILITIES; cap++) {
		if (prctl(PR_CAPBSET_READ, cap, 0, 0, 0) == 1)
			bounding |= UINT64_C(1) << cap;
		if (prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_IS_SET, cap, 0, 0) == 1)
			ambient |= UINT64_C(1) << cap;
	}
	print_set("effective", sets[0].effective, sets[1].effective);
	print_set("permitted", sets[0].permitted, sets[1].permitted);
	print_set("inheritable", sets[0].inheritable, sets[1].inheritable);
	print_set("bounding", bounding, 0);
	print_set("ambient", ambient, 0);
}

static void report_restrictions(void)
{
	struct statvfs root;
	struct rlimit nproc;

	printf("no_new_privs=%d\n", prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0));
	printf("seccomp=%d\n", prctl(PR_GET_SECCOMP, 0, 0, 0, 0));
	/* The mount's flag, since a user other than root is denied on a writable root too. */
	printf("root_writable=%s\n", yes_no(statvfs("/", &root) < 0 || !(root.f_flag & ST_RDONLY)));
	if (getrlimit(RLIMIT_NPROC, &nproc) < 0 || nproc.rlim_max == RLIM_INFINITY)
		puts("rlimit_nproc=unlimited");
	else
		printf("rlimit_nproc=%ju\n", (uintmax_t)nproc.rlim_max);
}

static void report_interfaces(void)
{
	struct if_nameindex *all = if_nameindex();

	fputs("interfaces=", stdout);
	for (const struct if_nameindex *each = all; each && each->if_name; each++)
		printf("%s%s", each == all ? "" : ",", each->if_name);
	putchar('\n');
	if (all)
		if_freenameindex(all);
}

int probe_report(char **args)
{
	(void)args;
	report_kernel();
	report_boot_id();
	report_user();
	report_capabilities();
	report_restrictions();
	report_interfaces();
	return EXIT_SUCCESS;
}

static int write_in(const char *directory)
{
	char path[PATH_MAX];
	int fd, error;

	if (snprintf(path, sizeof(path), "%s/.probe-XXXXXX", directory) >= (int)sizeof(path))
		return ENAMETOOLONG;
	fd = mkstemp(path);
	if (fd < 0)
		return errno;
	error = write(fd, "x", 1) < 0 ? errno : 0;
	close(fd);
	unlink(path);
	return error;
}

int probe_write(char **args)
{
	for (; *args; args++)
		printf("%s=%s\n", *args, probe_outcome(write_in(*args)));
	return EXIT_SUCCESS;
}
