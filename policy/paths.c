#include "policy/paths.h"

#include <fnmatch.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"

const struct strv paths_engine_sockets =
        STRV("docker.sock", "containerd.sock", "containerd.sock.ttrpc", "podman.sock", "crio.sock",
             "cri-dockerd.sock", "buildkitd.sock");

const struct strv paths_masked =
        STRV("/proc/acpi", "/proc/asound", "/proc/interrupts", "/proc/kcore", "/proc/keys",
             "/proc/latency_stats", "/proc/sched_debug", "/proc/scsi", "/proc/timer_list",
             "/proc/timer_stats", "/sys/devices/virtual/powercap", "/sys/firmware");
const struct strv paths_read_only =
        STRV("/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger");

static const struct strv system_trees =
        STRV("/etc", "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/boot",
             "/dev", "/proc", "/sys", "/var/log", "/var/spool", "/opt/cni");

/* Protected too, but engines keep each container's own files in them. */
static const struct strv state_trees =
        STRV("/run", "/var/run", "/var/lib/docker", "/var/lib/containerd", "/var/lib/containers",
             "/var/lib/nerdctl", "/var/lib/kubelet", "/var/lib/rancher", "/var/lib/k0s",
             "/var/lib/etcd", "/var/lib/cni", "/var/lib/dpkg", "/var/lib/apt", "/var/lib/rpm",
             "/var/lib/systemd", "/var/lib/runtier");

/* Projects live inside these. */
static const struct strv home_trees = STRV("/root", "/home");

/* In these patterns `*` matches slashes too. */
static const struct strv harmless =
        STRV("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/shm/*",
             "/run/media/*", "/root/.cache", "/root/.cache/*");

static const struct strv harmless_read_only =
        STRV("/etc/localtime", "/etc/timezone", "/usr/share/zoneinfo", "/usr/share/zoneinfo/*",
             "/etc/ssl/certs", "/etc/ssl/certs/*", "/usr/share/ca-certificates",
             "/usr/share/ca-certificates/*", "/etc/pki/ca-trust/extracted/*", "*/docker-init",
             "*/tini", "*/tini-static", "*/catatonit");

/* The rest match under any data root, one component for each `*`. */
static const struct strv container_files =
        STRV("volumes/*/_data", "containers/*/resolv.conf", "containers/*/hostname",
             "containers/*/hosts", "containers/*/mounts/*", "tmp/safe-mount*", /* Docker */
             "*-containers/*/userdata/*",                                      /* Podman */
             "nerdctl/*/containers/*/*/*", "nerdctl/*/etchosts/*/*/hosts",
             "io.containerd.grpc.v1.cri/containers/*/volumes/*", /* an image's VOLUME */
             "io.containerd.grpc.v1.cri/image-volumes/*", "rancher/*/storage/*");

/* A volume that pods share has a name under each of them, and under its driver. */
static const struct strv shared_volumes =
        STRV("plugins/kubernetes.io/*/*", "pods/*/volumes/kubernetes.io~csi/*",
             "pods/*/volumes/kubernetes.io~nfs/*", "pods/*/volumes/kubernetes.io~local-volume/*",
             "pods/*/volume-subpaths/*/*/*");

bool paths_have(const char *path, const char *pattern)
{
	for (const char *slash = path; (slash = strchr(slash, '/'));)
		if (fnmatch(pattern, ++slash, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
			return true;
	return false;
}

static bool have_any(const char *path, const struct strv *patterns)
{
	strv_each(pattern, patterns)
		if (paths_have(path, pattern))
			return true;
	return false;
}

/* A hostPath volume can name another pod's files, so a pod that we know gets only its own. */
static bool is_pod_file(struct arena *arena, const char *path, const struct pod *pod)
{
	const struct strv of_kubelet =
	        STRV("etc-hosts", "containers/*/*", "volumes/*/*", "volume-subpaths/*/*/*");
	const struct strv of_containerd = STRV("hostname", "resolv.conf", "shm");

	strv_each(file, &of_kubelet)
		if (paths_have(path,
		               arena_printf(arena, "pods/%s/%s", pod->uid ? pod->uid : "*", file)))
			return true;
	strv_each(file, &of_containerd)
		if (paths_have(path, arena_printf(arena, "sandboxes/%s/%s",
		                                  pod->sandbox_id ? pod->sandbox_id : "*", file)))
			return true;
	return false;
}

static const char *overlapping(const char *path, const struct strv *trees)
{
	strv_each(tree, trees)
		if (path_within(path, tree) || path_within(tree, path))
			return tree;
	return NULL;
}

const char *paths_protected(struct arena *arena, const char *path, const struct path_use *use)
{
	const char *tree;

	if (strv_matches(&harmless, path) ||
	    (use->read_only && strv_matches(&harmless_read_only, path)))
		return NULL;
	if ((tree = overlapping(path, &system_trees)))
		return tree;
	if (strv_has(&home_trees, path))
		return path;
	if (text_after(path, "/root/."))
		return "/root";

	tree = overlapping(path, &state_trees);
	if (!tree || have_any(path, &container_files) || is_pod_file(arena, path, use->pod) ||
	    (use->alias && have_any(path, &shared_volumes)))
		return NULL;
	return tree;
}

bool paths_allowed(struct arena *arena, const struct strv *entries, const char *path,
                   bool read_only)
{
	strv_each(entry, entries) {
		size_t suffix = text_ends(entry, ":ro") ? strlen(":ro") : 0;
		const char *tree =
		        path_clean(arena, arena_strndup(arena, entry, strlen(entry) - suffix));

		if (text_is(entry, "*") || ((read_only || !suffix) && path_within(path, tree)))
			return true;
	}
	return false;
}
