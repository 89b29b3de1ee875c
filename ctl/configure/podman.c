/* Podman: [engine.runtimes] of containers.conf, in a drop-in of our own unless a file is named. */
#include <stdlib.h>

#include "base/text.h"
#include "ctl/configure/target.h"
#include "ctl/configure/toml.h"
#include "ctl/program.h"

#define SYSTEM_CONFIG "/etc/containers/containers.conf"
#define RUNTIMES "engine.runtimes"

static bool check_entry(struct arena *arena, const struct json *config, const char *name,
                        struct error *err)
{
	const struct json *paths = json_member(json_get(config, RUNTIMES), name);

	return target_check_path(arena, name, json_text(json_item(paths, 0)), err);
}

static bool edit(struct change *change, struct error *err)
{
	struct arena *arena = change->arena;

	if (!target_read(change, change->config, err))
		return false;

	const char *rest = toml_without_block(arena, change->before ? change->before : "", err);
	const struct json *config = rest ? toml_parse(arena, rest, err) : NULL;
	const struct json *runtimes = json_get(config, RUNTIMES);
	const char *lines = "";

	if (!config)
		return error_wrap(err, "%s", change->path);
	strv_each(name, &target_runtime_names) {
		if (!json_member(runtimes, name))
			lines = arena_printf(arena, "%s%s = [%s]\n", lines, name,
			                     toml_quote(arena, target_runtime_path(arena, name)));
		else if (change->remove || check_entry(arena, config, name, err))
			strv_add(arena, &change->notes,
			         arena_printf(arena, "%s was registered by hand, and stays", name));
		else
			return error_remedy(err, "take it out of %s", change->path);
	}

	/* A table has one header, so where the file has this one, our lines go under it. */
	if (change->remove || !*lines)
		change->after = rest;
	else if (runtimes && runtimes->line)
		change->after = toml_with_block(arena, rest, runtimes->line, lines);
	else
		change->after = toml_with_block(arena, rest, 0,
		                                arena_printf(arena, "[" RUNTIMES "]\n%s", lines));
	return true;
}

/* Podman loads its configuration for any command, and this one touches no storage. */
static bool confirm(struct change *change, struct error *err)
{
	if (setenv("CONTAINERS_CONF", change->config, 1) < 0)
		return error_errno(err, "cannot set CONTAINERS_CONF");
	change->confirmed_by = "podman --version";
	return program_output(change->arena, &(struct strv)STRV(change->program, "--version"), err);
}

/* Merges the files that rootful Podman reads. */
static bool inspect(struct change *change, struct error *err)
{
	struct arena *arena = change->arena;
	struct json *merged = json_new(arena, JSON_OBJECT);
	const char *only = getenv("CONTAINERS_CONF");
	struct strv files = { 0 };

	if (only && *only) {
		strv_add(arena, &files, only);
	} else {
		strv_add_all(arena, &files, "/usr/share/containers/containers.conf", SYSTEM_CONFIG,
		             NULL);
		target_glob(arena, SYSTEM_CONFIG ".d/*.conf", &files);
	}
	strv_each(file, &files) {
		const struct json *config = target_read_toml(arena, file, err);

		if (!config)
			return false;
		json_merge(merged, config);
	}
	strv_each(name, &target_runtime_names)
		if (!check_entry(arena, merged, name, err))
			return false;
	return true;
}

const struct target target_podman = {
	.name = "podman",
	.program = "podman",
	.config = SYSTEM_CONFIG ".d/50-runtier.conf",
	.edit = edit,
	.confirm = confirm,
	.inspect = inspect,
};
