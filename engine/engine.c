#include "engine/engine.h"

#include <fnmatch.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"

/* containerd's own mark is a part of the first two. */
const struct engine *const engines[] = {
	&engine_docker, &engine_kubernetes, &engine_containerd, &engine_podman, &engine_crio, NULL,
};

struct strv engine_grantees(struct arena *arena)
{
	struct strv names = { 0 };

	strv_add_all(arena, &names, engine_docker.name, engine_podman.name, engine_containerd.name,
	             NULL);
	return names;
}

const struct engine *engine_of_bundle(const char *bundle)
{
	engines_each(engine)
		if (bundle && engine->bundle_mark && strstr(bundle, engine->bundle_mark))
			return engine;
	return NULL;
}

const struct engine *engine_of_caller(const char *bundle, const char *root)
{
	if (engine_of_bundle(bundle))
		return engine_of_bundle(bundle);
	engines_each(engine)
		if (root && engine->root_mark && fnmatch(engine->root_mark, root, 0) == 0)
			return engine;
	return NULL;
}

bool engine_is_socket(const char *name)
{
	engines_each(engine)
		if (strv_has(&engine->sockets, name))
			return true;
	return false;
}

bool engine_may_be_socket(const char *name)
{
	engines_each(engine)
		if (strv_matches(&engine->custom_sockets, name))
			return true;
	return engine_is_socket(name);
}

bool engine_root_is_cri(const char *root)
{
	return root && text_is(path_base(root), engine_kubernetes.pods.root);
}
