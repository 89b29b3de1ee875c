#include "runtime/microvm/parts.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/spawn.h"
#include "base/text.h"
#include "runtime/microvm/layout.h"

#define KERNEL_PREFIX "vmlinuz-"
#define GUEST_INIT PKGLIBEXECDIR "/runtier-guest"

enum {
	TOOL_TIMEOUT_MS = 60000
};

static const struct module_set {
	const char *folder;
	struct strv names;
} module_sets[] = {
	{ GUEST_MODULES, STRV("virtio_mmio", "virtio_console", "virtiofs", "overlay") },
	{ GUEST_NETWORK_MODULES, STRV("virtio_net") },
};

static const char *newest_kernel(struct arena *arena)
{
	const char *newest = NULL;
	glob_t found;

	if (glob("/boot/" KERNEL_PREFIX "*", 0, NULL, &found) != 0)
		return NULL;
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (!newest || strverscmp(found.gl_pathv[i], newest) > 0)
			newest = arena_strdup(arena, found.gl_pathv[i]);
	globfree(&found);
	return newest;
}

/* Adds the absolute paths that a program prints. Returns its exit status, or -1. */
static int collect_paths(struct arena *arena, const struct strv *argv, struct strv *paths,
                         struct error *err)
{
	struct buffer output, errors;
	int status =
	        spawn_wait(arena, &(struct spawn){ argv, TOOL_TIMEOUT_MS, &output, &errors }, err);

	if (status > 0)
		error_set(err, "%s says: %.*s", path_base(argv->items[0]),
		          (int)strcspn(errors.data, "\n"), errors.data);
	if (status != 0)
		return status;

	struct strv words = strv_split(arena, output.data, " \t\n");

	strv_each(word, &words)
		if (word[0] == '/')
			strv_add_once(arena, paths, word);
	return 0;
}

/* Each set gets the modules that no earlier set has, numbered in the order of loading. */
static bool add_modules(struct arena *arena, const char *root, struct parts *parts,
                        struct error *err)
{
	struct strv paths = { 0 };

	for (const struct module_set *set = module_sets; set < module_sets + LENGTH(module_sets);
	     set++) {
		struct strv argv = { 0 };
		size_t first = paths.count;

		strv_add_all(arena, &argv, "/sbin/modprobe", "--config=/dev/null", "--show-depends",
		             "--dirname", root, "--set-version", parts->release, "--all", NULL);
		strv_each(name, &set->names)
			strv_add(arena, &argv, name);
		if (collect_paths(arena, &argv, &paths, err) != 0)
			return error_wrap(err, "cannot list the modules of Linux %s",
			                  parts->release);
		for (size_t i = first; i < paths.count; i++)
			array_push(arena, parts,
			           (struct part){ path_clean(arena, paths.items[i]),
			                          arena_printf(arena, "%s/%02zu-%s", set->folder, i,
			                                       path_base(paths.items[i])) });
	}
	return true;
}

static bool add_crun(struct arena *arena, const char *crun, struct parts *parts, struct error *err)
{
	struct strv argv = { 0 }, libraries = { 0 };

	/* ldd exits with 1 for a static program, which needs no libraries. */
	strv_add_all(arena, &argv, "/usr/bin/ldd", crun, NULL);
	if (collect_paths(arena, &argv, &libraries, err) < 0)
		return false;
	array_push(arena, parts, (struct part){ crun, GUEST_CRUN });
	strv_each(library, &libraries)
		array_push(arena, parts, (struct part){ library, library });
	return true;
}

bool parts_find(struct arena *arena, const char *kernel, const char *crun, struct parts *parts,
                struct error *err)
{
	kernel = kernel ? kernel : newest_kernel(arena);
	if (!kernel)
		return error_advise(err, "install a kernel, or name one in runtimes.microvm.kernel",
		                    "/boot holds no " KERNEL_PREFIX "RELEASE");
	if (access(kernel, R_OK) < 0)
		return error_errno(err, "cannot read the kernel %s", kernel);

	*parts = (struct parts){ .release = text_after(path_base(kernel), KERNEL_PREFIX) };
	if (!parts->release)
		return error_set(err,
		                 "the kernel %s is not named " KERNEL_PREFIX "RELEASE, so its "
		                 "modules cannot be told",
		                 kernel);
	array_push(arena, parts, (struct part){ kernel, NULL });
	array_push(arena, parts, (struct part){ GUEST_INIT, "/init" });
	return add_modules(arena, path_parent(arena, path_parent(arena, kernel)), parts, err) &&
	       add_crun(arena, crun, parts, err);
}
