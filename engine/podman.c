#include "engine/engine.h"

const struct engine engine_podman = {
	.name = "podman",
	.bundle_mark = "-containers/",
	.state_trees = STRV("/var/lib/containers"),
	.container_files = STRV("volumes/*/_data", "*-containers/*/userdata/*"),
	.made_roots = STRV("*-containers/*/rootfs"),
	.images = STRV("overlay/*/merged", "overlay/*/diff", "vfs/dir/*", "btrfs/subvolumes/*",
	               "zfs/graph/*"),
	.volume = { "volumes/*/_data", "*-containers/*" },
	.resolver = { .domain = "dns.podman" },
	.init_programs = STRV("catatonit"),
	.sockets = STRV("podman.sock"),
	.custom_sockets = STRV("*podman*.sock"),
};
