/* The root, and the kernel's filesystems in it. */
#include "policy/rule.h"

#include "base/text.h"
#include "policy/paths.h"

/* Masked paths protect proc and sysfs only where they are usually mounted. */
static const struct {
	const char *type;
	const char *only_at;
} mount_types[] = {
	{ "tmpfs", NULL },
	{ "devpts", NULL },
	{ "mqueue", NULL },
	{ "proc", "/proc" },
	{ "sysfs", "/sys" },
	{ "cgroup", "/sys/fs/cgroup" },
	{ "cgroup2", "/sys/fs/cgroup" },
};

static bool is_ordinary(const struct json *mount)
{
	for (size_t i = 0; i < LENGTH(mount_types); i++)
		if (spec_mount_is(mount, mount_types[i].type))
			return !mount_types[i].only_at ||
			       text_is(json_get_text(mount, "destination"), mount_types[i].only_at);
	return spec_mount_is_bind(mount);
}

static void refuse_mount_types(struct plan *plan, struct json *spec)
{
	const struct strv *allowed = &plan->tier->allow.mount_types;

	json_each(mount, tier_allows_any(allowed) ? NULL : json_get(spec, "mounts")) {
		const char *type = json_get_text(mount, "type");
		const char *destination = spec_mount_destination(mount);

		if (text_is(destination, "/") || spec_mount_has(mount, "remount"))
			plan_refuse(plan, rule_remedy(plan, "remove the mount", NULL),
			            "the mount at %.200s would replace one that the tier protects",
			            destination);
		else if (spec_mount_maps_ids(mount) && !spec_namespace(spec, "user"))
			plan_refuse(plan, rule_remedy(plan, "remove its idmap", NULL),
			            "the mount at %.200s maps ids outside a user namespace, which "
			            "could give the workload root's files",
			            destination);
		else if (!is_ordinary(mount) && !(type && strv_matches(allowed, type)))
			plan_refuse(
			        plan, rule_remedy(plan, "remove the mount", "allow.mount_types"),
			        "the container mounts a filesystem of type \"%.100s\" at %.200s",
			        type ? type : "", destination);
	}
}

const struct rule rule_mount_type = {
	"mount-type",
	"another filesystem type can reach the host's disks or kernel",
	.container = refuse_mount_types,
};

static void add_paths(struct plan *plan, const char *list, const struct strv *paths)
{
	const struct json *masked = json_get(plan->document, "linux.maskedPaths");
	const struct json *read_only = json_get(plan->document, "linux.readonlyPaths");
	bool hiding = text_is(list, "linux.maskedPaths");
	struct json *all = json_copy(plan->arena, hiding ? masked : read_only);

	if (!all)
		all = json_new(plan->arena, JSON_ARRAY);
	strv_each(path, paths)
		if (!json_has_text(masked, path) && (hiding || !json_has_text(read_only, path)))
			json_append_text(all, path);
	if (all->count)
		edit_set(plan, list, all);
}

static void mask_paths(struct plan *plan, struct json *spec)
{
	(void)spec;
	if (!plan->tier->mask_paths)
		return;
	add_paths(plan, "linux.maskedPaths", &paths_masked);
	add_paths(plan, "linux.readonlyPaths", &paths_read_only);
}

const struct rule rule_masked_paths = {
	"masked-paths",
	"these files show or change the host's kernel",
	.container = mask_paths,
};

static void protect_root(struct plan *plan, struct json *spec)
{
	(void)spec;
	if (plan->tier->read_only_root)
		edit_set(plan, "root.readonly", json_new_bool(plan->arena, true));
}

const struct rule rule_read_only_root = {
	"read-only-root",
	"a writable root lets a workload change its programs and fill the node's disk",
	.container = protect_root,
};
