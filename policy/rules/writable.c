/* The places that stay writable under a read-only root. */
#include "policy/rule.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "base/path.h"
#include "base/text.h"

#define WRITABLE_SOURCE "runtier"
#define FRESH_HOME "/run/home"

static struct strv extra_paths(struct arena *arena, const struct json *spec)
{
	const char *annotation = spec_annotation(spec, ANNOTATION_WRITABLE);
	struct strv entries = strv_split(arena, annotation ? annotation : "", ","), paths = { 0 };

	strv_each(entry, &entries) {
		const char *start = entry + strspn(entry, " ");
		size_t length = strlen(start);

		while (length > 0 && start[length - 1] == ' ')
			length--;
		if (length > 0)
			strv_add(arena, &paths, arena_strndup(arena, start, length));
	}
	return paths;
}

struct strv plan_image_paths(struct arena *arena, const struct json *spec, const struct tier *tier)
{
	const char *home = spec_env(json_get(spec, "process"), "HOME");
	struct strv extra = extra_paths(arena, spec), paths = { 0 };

	if (!tier->read_only_root)
		return paths;
	strv_add_all(arena, &paths, FRESH_HOME, home, NULL);
	strv_each(path, &tier->writable.paths)
		strv_add(arena, &paths, path);
	if ((int64_t)extra.count <= tier->writable.max_extra_paths)
		strv_each(path, &extra)
			strv_add(arena, &paths, path);
	return paths;
}

/* Without the image, assume the usual one, in which only root can enter /root. */
static struct image_fact look_up(const struct plan *plan, const char *asked)
{
	array_each(fact, &plan->facts->image)
		if (text_is(fact->asked, asked))
			return *fact;

	const char *path = path_clean(plan->arena, asked);
	int64_t uid = plan_final_uid(json_get(plan->document, "process"), plan->tier);

	return (struct image_fact){ asked, path, .closed = uid != 0 && path_within(path, "/root") };
}

static bool is_excluded(const struct plan *plan, const struct image_fact *place)
{
	strv_each(tree, &plan->tier->writable.exclude)
		if (path_within(place->path, tree) ||
		    path_within(path_clean(plan->arena, place->asked), tree))
			return true;
	return text_is(place->path, "/");
}

bool plan_is_writable_mount(const struct json *mount)
{
	return spec_mount_is(mount, "tmpfs") &&
	       text_is(json_get_text(mount, "source"), WRITABLE_SOURCE);
}

/* The last mount at or above a place, and the index that follows it: 0 where there is none. */
static struct json *find_cover(const struct plan *plan, const struct image_fact *place,
                               size_t *after)
{
	const struct json *mounts = json_get(plan->document, "mounts");
	const char *asked = path_clean(plan->arena, place->asked);

	for (*after = json_count(mounts); *after > 0; --*after) {
		struct json *mount = json_item(mounts, *after - 1);
		const char *destination = spec_mount_destination(mount);

		if (path_within(place->path, destination) ||
		    (!plan_is_writable_mount(mount) && path_within(asked, destination)))
			return mount;
	}
	return NULL;
}

static bool applies(const struct plan *plan)
{
	return plan->tier->read_only_root && plan->pod.role != POD_SANDBOX;
}

static bool can_be_home(const struct plan *plan, const char *home)
{
	if (!home || home[0] != '/' || strlen(home) >= PATH_MAX)
		return false;

	struct image_fact place = look_up(plan, home);
	size_t after;
	const struct json *cover = find_cover(plan, &place, &after);

	if (cover && (spec_mount_is_bind(cover) || spec_mount_is(cover, "tmpfs")))
		return true;
	return !is_excluded(plan, &place) && !place.closed && !place.not_directory;
}

/* An engine builds an exec from its own copy of the spec, which still has the old HOME. */
static bool needs_fresh_home(const struct plan *plan, const char *home)
{
	if (plan->kind == SPEC_CONFIG)
		return text_is(home, FRESH_HOME) || !can_be_home(plan, home);
	return plan->first.fresh_home &&
	       (!home || !*home || text_is(home, "/") || text_is(home, "/root") ||
	        text_is(home, plan->first.replaced_home));
}

static bool sets_home(struct json *entry, void *unused)
{
	(void)unused;
	return text_after(entry->text, "HOME=");
}

static void give_home(struct plan *plan, struct json *process)
{
	const char *asked = spec_env(process, "HOME");
	const char *home = !asked && plan->kind == SPEC_CONFIG ? plan->facts->image_home : asked;

	if (!applies(plan) || !plan->tier->writable.home)
		return;
	if (needs_fresh_home(plan, home)) {
		plan->first.fresh_home = true;
		plan->first.replaced_home = asked;
		home = FRESH_HOME;
	}
	if (!home || text_is(home, asked))
		return;

	struct json *env = json_copy(plan->arena, json_get(process, "env"));

	if (!env)
		env = json_new(plan->arena, JSON_ARRAY);
	json_filter(env, sets_home, NULL);
	json_append_text(env, arena_printf(plan->arena, "HOME=%s", home));
	edit_set_described(plan, "env", env, "HOME",
	                   asked ? json_new_text(plan->arena, asked) : NULL,
	                   json_new_text(plan->arena, home));
}

const struct rule rule_home = {
	"home",
	"pip, npm and git write to HOME",
	.process = give_home,
};

/* The owner, because runc 1.1 replaces a tmpfs's mode with that of the image's directory. */
static void add_owner(const struct plan *plan, struct json *mount)
{
	const struct json *process = json_get(plan->document, "process");

	spec_mount_add(mount, "uid", plan_final_uid(process, plan->tier));
	spec_mount_add(mount, "gid", plan_final_gid(process, plan->tier));
}

/* containerd brings a tmpfs for /run that only root can write. */
static void adopt(struct plan *plan, struct json *mount)
{
	if (!spec_mount_is(mount, "tmpfs") || spec_mount_is_read_only(mount) ||
	    spec_mount_value(mount, "uid=") || spec_mount_value(mount, "gid="))
		return;

	struct json *changed = json_copy(plan->arena, mount);

	add_owner(plan, changed);
	edit_item(plan, "mounts", mount, spec_mount_destination(mount), changed);
}

/* The new mount goes as early as it can, so that it hides none of the container's own. */
static void make_writable(struct plan *plan, const char *asked, int64_t size)
{
	const struct strv flags = STRV("nosuid", "nodev");
	struct image_fact place = look_up(plan, asked);
	size_t after;
	struct json *cover = find_cover(plan, &place, &after);

	if (cover && text_is(spec_mount_destination(cover), place.path)) {
		adopt(plan, cover);
		return;
	}
	if (place.not_directory || (cover && !spec_mount_is(cover, "tmpfs")))
		return;

	struct json *mount = json_new(plan->arena, JSON_OBJECT);

	json_set_text(mount, "destination", place.path);
	json_set_text(mount, "type", "tmpfs");
	json_set_text(mount, "source", WRITABLE_SOURCE);

	struct json *options = json_set(mount, "options", json_from_strv(plan->arena, &flags));

	json_append_text(options, text_ends(asked, "/tmp") ? "mode=1777" : "mode=755");
	spec_mount_add(mount, "size", size);
	spec_mount_add(mount, "nr_inodes", rule_tmpfs_inodes(size));
	add_owner(plan, mount);
	/* Keep the image's files, unless the container hides them itself. */
	if (!text_is(asked, FRESH_HOME) && (!cover || plan_is_writable_mount(cover)))
		json_append_text(options, "tmpcopyup");
	edit_insert(plan, "mounts", after, place.path, mount);
}

/* The policy's own paths are excluded only where a symlink in the image leads them astray. */
static void add_own_path(struct plan *plan, const char *asked)
{
	struct image_fact place = look_up(plan, asked);

	if (text_is(place.path, "/") ||
	    (is_excluded(plan, &place) && !text_is(place.path, asked) &&
	     !is_excluded(plan, &(struct image_fact){ .asked = asked, .path = asked })))
		plan_refuse(plan, "use an image in which it is a directory",
		            "the writable path %.200s leads to %.200s", asked, place.path);
	else
		make_writable(plan, asked, plan->tier->writable.size);
}

static void add_extra_path(struct plan *plan, const char *asked, int64_t size)
{
	struct image_fact place = look_up(plan, asked);
	const char *problem = NULL;

	if (asked[0] != '/' || strlen(asked) >= PATH_MAX)
		problem = "is no absolute path";
	else if (is_excluded(plan, &place))
		problem = "is, or leads to, / or a system directory";
	else if (place.not_directory)
		problem = "is a file in the image";

	if (problem)
		plan_refuse(plan, "name another path, or mount a volume there",
		            ANNOTATION_WRITABLE " names %.200s, which %s", asked, problem);
	else
		make_writable(plan, asked, size);
}

static void add_extra_paths(struct plan *plan, const struct json *spec)
{
	const struct tier *tier = plan->tier;
	struct strv paths = extra_paths(plan->arena, spec);
	int64_t count = (int64_t)paths.count;

	if (count > tier->writable.max_extra_paths) {
		plan_refuse(plan, rule_remedy(plan, "name fewer", "writable.max_extra_paths"),
		            ANNOTATION_WRITABLE " names %zu paths, and the limit is %" PRId64,
		            paths.count, tier->writable.max_extra_paths);
		return;
	}
	for (int64_t i = 0; i < count; i++)
		add_extra_path(plan, paths.items[i],
		               MIN(tier->writable.size, tier->writable.max_extra_size / count));
}

static void add_writable_paths(struct plan *plan, struct json *spec)
{
	const char *home = spec_env(json_get(spec, "process"), "HOME");

	if (!applies(plan))
		return;
	strv_each(path, &plan->tier->writable.paths)
		add_own_path(plan, path);
	if (plan->first.fresh_home)
		add_own_path(plan, FRESH_HOME);
	else if (plan->tier->writable.home &&
	         !is_excluded(plan, (struct image_fact[]){ look_up(plan, home) }))
		make_writable(plan, home, plan->tier->writable.size);
	add_extra_paths(plan, spec);
	if (!plan->facts->local)
		plan_unchecked(
		        plan,
		        "the image's symlinks and permissions at HOME and the writable paths");
}

const struct rule rule_writable = {
	"writable",
	"programs need somewhere to write, of a bounded size",
	.container = add_writable_paths,
};
