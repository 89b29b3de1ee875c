#include "spec/spec.h"

#include <inttypes.h>

#include "base/path.h"
#include "base/text.h"

const struct strv spec_capability_sets =
        STRV("bounding", "effective", "permitted", "inheritable", "ambient");

const char *spec_annotation(const struct json *spec, const char *name)
{
	return json_text(json_member(json_get(spec, "annotations"), name));
}

struct json *spec_namespace(const struct json *spec, const char *type)
{
	json_each(entry, json_get(spec, "linux.namespaces"))
		if (text_is(json_get_text(entry, "type"), type))
			return entry;
	return NULL;
}

const char *spec_namespace_path(const struct json *spec, const char *type)
{
	const char *path = json_get_text(spec_namespace(spec, type), "path");

	return path && *path ? path : NULL;
}

const char *spec_env(const struct json *process, const char *name)
{
	const char *value = NULL;

	json_each(entry, json_get(process, "env")) {
		const char *rest = text_after(entry->text, name);

		if (rest && *rest == '=')
			value = rest + 1;
	}
	return value;
}

bool spec_holds_capability(const struct json *process, const char *name)
{
	const struct json *sets = json_get(process, "capabilities");

	json_each(set, sets)
		if (json_has_text(set, name))
			return true;
	/* Given no sets, some runtimes keep every capability. */
	return !sets;
}

int64_t spec_host_id(const struct json *spec, const char *map, int64_t id)
{
	const struct json *ranges = json_member(json_get(spec, "linux"), map);

	if (!spec_namespace(spec, "user") || json_count(ranges) == 0)
		return id;
	json_each(range, ranges) {
		int64_t offset = id - json_get_int(range, "containerID", 0);

		if (offset >= 0 && offset < json_get_int(range, "size", 0))
			return json_get_int(range, "hostID", 0) + offset;
	}
	return -1;
}

int64_t spec_source_id(const struct json *spec, const struct json *mount, const char *map,
                       int64_t host_id)
{
	const struct json *ranges = json_member(mount, map);

	if (!spec_mount_maps_ids(mount))
		return host_id;
	json_each(range, json_count(ranges) ? ranges : json_member(json_get(spec, "linux"), map)) {
		int64_t first = json_get_int(range, "hostID", 0);

		if (host_id >= first && host_id - first < json_get_int(range, "size", 0))
			return json_get_int(range, "containerID", 0) + host_id - first;
	}
	return -1;
}

bool spec_shares_mounts(const struct json *spec)
{
	const char *root = json_get_text(spec, "linux.rootfsPropagation");

	json_each(mount, json_get(spec, "mounts"))
		if (spec_mount_has(mount, "shared") || spec_mount_has(mount, "rshared"))
			return true;
	return text_is(root, "shared") || text_is(root, "rshared");
}

bool spec_mount_has(const struct json *mount, const char *option)
{
	return json_has_text(json_get(mount, "options"), option);
}

static bool is_option(struct json *item, void *option)
{
	return text_is(item->text, option);
}

void spec_mount_drop(struct json *mount, const char *option)
{
	json_filter(json_get(mount, "options"), is_option, (void *)option);
}

struct json *spec_mount_new(struct arena *arena, const char *destination, const char *type,
                            const char *source)
{
	struct json *mount = json_new(arena, JSON_OBJECT);

	json_set_text(mount, "destination", destination);
	json_set_text(mount, "type", type);
	json_set_text(mount, "source", source);
	return mount;
}

void spec_mount_add(struct json *mount, const char *name, int64_t value)
{
	json_append_text(json_ensure(mount, "options", JSON_ARRAY),
	                 arena_printf(mount->arena, "%s=%" PRId64, name, value));
}

bool spec_mount_is_bind(const struct json *mount)
{
	return text_is(json_get_text(mount, "type"), "bind") || spec_mount_has(mount, "bind") ||
	       spec_mount_has(mount, "rbind");
}

bool spec_mount_is(const struct json *mount, const char *type)
{
	return text_is(json_get_text(mount, "type"), type) && !spec_mount_is_bind(mount);
}

bool spec_mount_is_read_only(const struct json *mount)
{
	return (spec_mount_has(mount, "ro") || spec_mount_has(mount, "rro")) &&
	       !spec_mount_has(mount, "rw") && !spec_mount_has(mount, "rrw") &&
	       !spec_mount_has(mount, "defaults");
}

/* crun also takes the mappings in the option: idmap=uids=0-1000-1. */
bool spec_mount_maps_ids(const struct json *mount)
{
	return json_count(json_get(mount, "uidMappings")) ||
	       json_count(json_get(mount, "gidMappings")) || spec_mount_value(mount, "idmap") ||
	       spec_mount_value(mount, "ridmap");
}

const char *spec_mount_value(const struct json *mount, const char *prefix)
{
	const char *value = NULL;

	json_each(option, json_get(mount, "options"))
		if (text_after(option->text, prefix))
			value = text_after(option->text, prefix);
	return value;
}

const char *spec_mount_destination(const struct json *mount)
{
	return path_clean(mount->arena, json_get_text(mount, "destination"));
}

struct json *spec_find_cover(const struct json *spec, const char *path)
{
	struct json *cover = NULL;

	json_each(mount, json_get(spec, "mounts"))
		if (path_within(path, spec_mount_destination(mount)))
			cover = mount;
	return cover;
}
