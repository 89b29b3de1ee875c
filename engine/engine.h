/*
 * What runtier knows about the engines that call it, as data: a file for each. What an engine lacks
 * is NULL or empty. Paths are patterns that match under any data root, one component for each `*`,
 * unless they start with a slash.
 */
#pragma once

#include "base/strv.h"

struct engine {
	const char *name;        /* As reports give it. */
	const char *bundle_mark; /* A part of the path of each of its bundles. */
	const char *root_mark;   /* A glob for the --root that it passes. */
	const char *spec_mark;   /* An annotation that it alone gives every container. */

	struct strv state_trees;     /* Where it keeps everyone's secrets, by default. */
	struct strv container_files; /* What it makes there for a container to mount. */
	struct strv images;          /* Where it unpacks and mounts images. */
	struct strv made_roots;    /* Where it mounts a root from a folder that the caller names. */
	struct strv root_files;    /* What it writes in a container's root, besides mount points. */
	struct strv init_programs; /* The file names of the inits that it mounts. */
	struct strv sockets;       /* Its sockets' usual file names. */
	struct strv custom_sockets; /* Globs: a socket with another name keeps the usual word. */

	const char *host_network; /* How the path of a file ends that holds the host's namespace. */

	/* A volume that it makes, and a folder in the same data root that has a container's files.
	 */
	struct {
		const char *path, *beside;
	} volume;

	/* Where it keeps a container's name and its image's. */
	struct {
		const char *file; /* Of one container, in the folder of the files that it mounts; */
		struct strv lists; /* or of all, two folders above a bundle; */
		const char *name,
		        *image; /* and these keys there. With neither, they are annotations. */
	} identity;

	/* One that knows the names of its containers. */
	struct {
		const char
		        *address; /* On a container's loopback. It forwards from that namespace. */
		const char *upstreams; /* Starts the comment in resolv.conf that says where to. */
		const char
		        *domain; /* One that it answers for by itself, and never asks another of. */
	} resolver;

	/* A hook by which its daemon has the runtime run the daemon's own program. */
	struct {
		const char *daemon, *name; /* The program's file name, and the hook's args[0]. */
	} hook;

	/* How it marks a pod's containers. */
	struct {
		const char *root,
		        *usual_root; /* The last component of its --root, and the whole. */
		const char *prefix;  /* Of the annotations, which follow. */
		const char *type, *sandbox_id, *namespace, *name, *uid;
		const char *sandbox;      /* The `type` of a pod's first container. */
		struct strv cgroup_marks; /* One is a part of each container's cgroup path. */
		struct strv cgroups;      /* Globs for the name of a pod's own cgroup. */

		const char *files,
		        *sandbox_files; /* Folders with one for each pod uid, and sandbox id. */
		struct strv own_files, own_sandbox_files; /* What a pod may mount from its two. */
		struct strv volumes;        /* Any pod's, whose folders do not say which. */
		struct strv shared_volumes; /* Other names of a volume of several pods. */
		const char *token,
		        *token_mount; /* The service-account token's volume, and its place. */
	} pods;
};

extern const struct engine engine_containerd, engine_crio, engine_docker, engine_kubernetes,
        engine_podman;

extern const struct engine *const engines[]; /* Ends with NULL. */

#define engines_each(engine)                                                                       \
	for (const struct engine *const *engine##_at = engines, *(engine);                         \
	     ((engine) = *engine##_at); engine##_at++)

/* The names of those that a profile can be granted to. Pods get a grant by their namespace. */
struct strv engine_grantees(struct arena *arena);

/* Whose bundle this is, or NULL. `bundle` may be NULL. */
const struct engine *engine_of_bundle(const char *bundle);

/* The same, or else whose --root this is. Either may be NULL. */
const struct engine *engine_of_caller(const char *bundle, const char *root);

/* Whether a file name is the usual one of an engine's socket; and whether it could be a custom one.
 */
bool engine_is_socket(const char *name);
bool engine_may_be_socket(const char *name);

/* Whether a runtime's --root, which may be NULL, is that of containerd's CRI plugin. */
bool engine_root_is_cri(const char *root);

/* The id of the Podman pod that a spec's cgroupsPath lies in, with that pod's cgroup; or NULL. */
const char *engine_podman_pod(struct arena *arena, const char *cgroups_path, const char **cgroup);
