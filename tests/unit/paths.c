/* Which host paths are protected, and under which other names. */
#include "policy/paths.h"
#include "host/survey/mounts.h"
#include "tests/unit/support.h"

static bool is_protected(const char *path, bool read_only)
{
	const struct pod pod = { POD_MEMBER, .sandbox_id = "ours", .uid = "ours" };

	return paths_protected(test_arena(), path, &(struct path_use){ read_only, false, &pod });
}

Test(paths, system_paths_and_their_parents_are_protected_even_read_only)
{
	const struct strv paths =
	        STRV("/", "/etc", "/etc/shadow", "/var", "/var/lib", "/run", "/run/containerd",
	             "/root", "/root/.ssh", "/home", "/dev/shm", "/usr/bin/env",
	             "/var/lib/docker/volumes", "/etc/volumes/a/_data", "/var/lib/kubelet/pods",
	             "/var/lib/kubelet/pods/theirs/volumes/kubernetes.io~secret/s",
	             "/run/containerd/x/sandboxes/theirs/shm",
	             "/var/lib/kubelet/plugins/kubernetes.io/csi/a/b/globalmount");

	strv_each(path, &paths)
		cr_expect(is_protected(path, true), "%s", path);
}

Test(paths, ordinary_use_passes)
{
	const struct strv paths =
	        STRV("/srv/project", "/root/project", "/home/me", "/etcetera", "/var/lib/mine",
	             "/tmp/x", "/dev/null", "/var/lib/docker/volumes/v/_data/sub",
	             "/run/custom-root/containers/id/hosts",
	             "/var/lib/kubelet/pods/ours/volumes/kubernetes.io~secret/s");

	strv_each(path, &paths)
		cr_expect_not(is_protected(path, false), "%s", path);
	cr_expect_not(is_protected("/usr/share/zoneinfo/Etc/UTC", true));
	cr_expect(is_protected("/usr/share/zoneinfo/Etc/UTC", false));
}

Test(paths, an_exception_covers_its_tree_and_may_be_read_only)
{
	const struct strv entries = STRV("/etc/pki/:ro", "/run/app");

	cr_expect(paths_allowed(test_arena(), &entries, "/etc/pki/tls", true));
	cr_expect_not(paths_allowed(test_arena(), &entries, "/etc/pki/tls", false));
	cr_expect(paths_allowed(test_arena(), &entries, "/run/app", false));
	cr_expect_not(paths_allowed(test_arena(), &entries, "/run/apple", false));
}

static const char *aliases(const char *id, const char *path, bool recursive)
{
	struct mount_table table = mounts_parse(
	        test_arena(),
	        "1 0 8:1 /@ / rw shared:1 - btrfs /dev/sda1 rw\n"
	        "2 1 8:1 /@/etc /var/lib/docker/volumes/v/_data rw - btrfs /dev/sda1 rw\n"
	        "3 1 8:1 /@ /run/view rw - btrfs /dev/sda1 rw\n"
	        "4 1 0:9 / /srv/my\\040project/p rw - proc proc rw\n");
	struct strv names = { 0 };

	return mounts_aliases(test_arena(), &table, id, path, recursive, &names)
	               ? strv_join(test_arena(), &names, " ")
	               : "unknown";
}

Test(paths, the_mount_table_sees_through_binds)
{
	cr_expect_str_eq(aliases("2", "/var/lib/docker/volumes/v/_data/ssh", false), "/etc/ssh");
	cr_expect_str_eq(aliases("1", "/srv/my project", false), "");
	cr_expect_str_eq(aliases("1", "/srv/my project", true), "/proc");
	cr_expect_str_eq(aliases("9", "/srv", false), "unknown");
}
