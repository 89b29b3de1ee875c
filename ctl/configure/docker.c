/* Docker: the "runtimes" object of daemon.json. */
#include <string.h>

#include "base/text.h"
#include "ctl/configure/target.h"
#include "ctl/program.h"

#define BOM "\xef\xbb\xbf"

/* Like dockerd, takes a missing or blank file for an empty object. */
static struct json *load(struct change *change, struct error *err)
{
	if (!target_read(change, change->config, err))
		return NULL;

	const char *text = change->before ? change->before : "";

	if (text_after(text, BOM))
		text += strlen(BOM);
	if (!text[strspn(text, " \t\r\n")])
		text = "{}";

	struct buffer buffer = { arena_strdup(change->arena, text), strlen(text) };
	struct json *config = json_parse(change->arena, buffer, JSON_STRICT, err);
	const struct json *runtimes = json_member(config, "runtimes");

	if (!config)
		error_wrap(err, "%s", change->config);
	else if (config->type != JSON_OBJECT)
		error_set(err, "%s must hold an object", change->config);
	else if (runtimes && runtimes->type != JSON_OBJECT)
		error_set(err, "%s: \"runtimes\" must be an object", change->config);
	else
		return config;
	return NULL;
}

/* An entry's runtimeArgs stay. */
static void add_names(struct json *config)
{
	struct json *runtimes = json_ensure(config, "runtimes", JSON_OBJECT);

	strv_each(name, &target_runtime_names) {
		struct json *entry = json_ensure(runtimes, name, JSON_OBJECT);

		json_set_text(entry, "path", target_runtime_path(config->arena, name));
	}
}

static bool remove_names(const struct change *change, struct json *config, struct error *err)
{
	const char *fallback = json_get_text(config, "default-runtime");
	struct json *runtimes = json_member(config, "runtimes");

	if (fallback && strv_has(&target_runtime_names, fallback))
		return error_set(err,
		                 "%s names %s as its \"default-runtime\", and dockerd would not "
		                 "start without it; change that first",
		                 change->config, fallback);
	if (json_count(runtimes) == 0)
		return true;
	strv_each(name, &target_runtime_names)
		json_put(runtimes, name, NULL);
	if (json_count(runtimes) == 0)
		json_put(config, "runtimes", NULL);
	return true;
}

static bool edit(struct change *change, struct error *err)
{
	const struct json *old = load(change, err);

	if (!old)
		return false;

	struct json *config = json_copy(change->arena, old);

	if (!change->remove)
		add_names(config);
	else if (!remove_names(change, config, err))
		return false;
	change->after =
	        json_equal(old, config) ? change->before : json_print(config, JSON_INDENTED).data;
	return true;
}

/* Docker has had --validate since version 23. */
static bool confirm(struct change *change, struct error *err)
{
	struct strv help = STRV(change->program, "--help");
	struct strv check = STRV(change->program, "--validate", "--config-file", change->config);
	const char *flags = program_output(change->arena, &help, err);

	if (!flags || !strstr(flags, "--validate"))
		return true;
	change->confirmed_by = "dockerd --validate";
	return program_output(change->arena, &check, err);
}

static bool inspect(struct change *change, struct error *err)
{
	const struct json *config = load(change, err);

	if (!config)
		return false;
	strv_each(name, &target_runtime_names) {
		const struct json *entry = json_member(json_member(config, "runtimes"), name);

		if (!target_check_path(change->arena, name, json_get_text(entry, "path"), err))
			return false;
	}
	return true;
}

const struct target target_docker = {
	.name = "docker",
	.program = "dockerd",
	.config = "/etc/docker/daemon.json",
	.next = "systemctl reload docker",
	.edit = edit,
	.confirm = confirm,
	.inspect = inspect,
};
