/* What bind mounts bring in from the host. */
#include "policy/rule.h"

#include <sys/stat.h>

#include "base/path.h"
#include "base/text.h"
#include "engine/engine.h"
#include "policy/paths.h"

static bool is_allowed(const struct plan *plan, const struct bind_fact *bind, const char *path)
{
	return paths_allowed(plan->arena, &plan->tier->allow.host_paths, path,
	                     spec_mount_is_read_only(bind->mount));
}

static bool is_socket(const struct bind_fact *bind)
{
	return bind->found ? S_ISSOCK(bind->mode) : engine_is_socket(path_base(bind->path));
}

static const char *remedy(const struct plan *plan)
{
	return rule_remedy(plan, "remove the mount", "allow.host_paths");
}

static void refuse_sockets(struct plan *plan, struct json *spec)
{
	(void)spec;
	array_each(bind, &plan->facts->binds) {
		const char *socket = is_socket(bind) ? bind->path : bind->engine_socket;

		if (socket && !is_allowed(plan, bind, socket))
			plan_refuse(plan, remedy(plan),
			            "the mount at %.200s exposes the host's socket %.200s",
			            spec_mount_destination(bind->mount), socket);
	}
}

const struct rule rule_host_socket = {
	"host-socket",
	"whoever can talk to an engine's socket is root on the host",
	.container = refuse_sockets,
};

/* Returns whether it refused. */
static bool refuse_name(struct plan *plan, const struct bind_fact *bind, const char *name)
{
	struct path_use use = { spec_mount_is_read_only(bind->mount), name != bind->path,
		                &plan->pod };
	const char *protected = paths_protected(plan->arena, name, &use);

	strv_each(path, &plan->facts->private_paths)
		if (!protected && path_within(path, name))
	protected = path;
	if (!protected || is_allowed(plan, bind, name))
		return false;

	const char *source = json_get_text(bind->mount, "source");

	plan_refuse(plan, remedy(plan), "the mount at %.200s exposes the host's %.200s%s%s",
	            spec_mount_destination(bind->mount), name,
	            path_within(name, protected) || text_is(name, "/")
	                    ? ""
	                    : arena_printf(plan->arena, ", which holds %.200s", protected),
	            !source || text_is(source, name)
	                    ? ""
	                    : arena_printf(plan->arena, ", through %.200s", source));
	return true;
}

static void refuse_bind(struct plan *plan, const struct bind_fact *bind)
{
	/* Sockets and devices have rules of their own. */
	if (is_socket(bind) || S_ISCHR(bind->mode) || S_ISBLK(bind->mode) ||
	    (bind->found && is_allowed(plan, bind, bind->path)) ||
	    refuse_name(plan, bind, bind->path))
		return;
	strv_each(alias, &bind->aliases)
		if (refuse_name(plan, bind, alias))
			return;

	if (!plan->facts->local)
		plan_unchecked(plan, "what the bind source %s resolves to", bind->path);
	else if (!bind->found)
		plan_refuse(plan, "create it, or remove the mount",
		            "the source %.200s of the mount at %.200s is missing or out of reach",
		            bind->path, spec_mount_destination(bind->mount));
}

static void refuse_system_paths(struct plan *plan, struct json *spec)
{
	const struct strv never_roots = STRV("/", "/etc", "/usr", "/var", "/var/lib", "/run");
	const char *rootfs = plan->facts->rootfs;

	(void)spec;
	if (tier_allows_any(&plan->tier->allow.host_paths))
		return;
	if (rootfs && strv_has(&never_roots, rootfs))
		plan_refuse(plan, rule_remedy(plan, "use an image", NULL),
		            "the container's root is the host's %s", rootfs);
	array_each(bind, &plan->facts->binds)
		refuse_bind(plan, bind);
}

const struct rule rule_host_path = {
	"host-path",
	"the host's system paths hold its secrets and its programs",
	.container = refuse_system_paths,
};

static bool is_token(const struct bind_fact *bind)
{
	const char *volume = engine_kubernetes.pods.token;

	strv_each(alias, &bind->aliases)
		if (paths_have(alias, volume))
			return true;
	return paths_have(bind->path, volume) ||
	       paths_have(spec_mount_destination(bind->mount), engine_kubernetes.pods.token_mount);
}

static void remove_token(struct plan *plan, struct json *spec)
{
	(void)spec;
	array_each(bind, &plan->facts->binds)
		if (!plan->tier->service_account_token && is_token(bind))
			edit_item(plan, "mounts", bind->mount, spec_mount_destination(bind->mount),
			          NULL);
}

const struct rule rule_service_account_token = {
	"service-account-token",
	"the token is a login to the cluster's API",
	.container = remove_token,
};
