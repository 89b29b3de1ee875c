/* runtierctl configure: registers runtier with an engine. It restarts nothing. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "ctl/configure/advice.h"
#include "ctl/configure/apply.h"
#include "ctl/output.h"
#include "ctl/program.h"
#include "ctl/report.h"
#include "ctl/subcommand.h"
#include "host/node.h"
#include "runtime/microvm/setup.h"
#include "runtime/runtime.h"

static struct buffer as_buffer(struct arena *arena, const char *text)
{
	char *copy = arena_strdup(arena, text ? text : "");

	return (struct buffer){ copy, strlen(copy) };
}

static bool carry_out(const struct request *request, const struct target *engine,
                      struct change *change, struct json *report, struct error *err)
{
	struct arena *arena = request->arena;
	struct buffer before = as_buffer(arena, change->before);
	struct buffer after = as_buffer(arena, change->after);
	bool changed = !text_is(before.data, after.data);
	const char *diff = NULL, *backup = NULL;

	if (request->dry_run) {
		if (!(diff = program_diff(arena, change->path, before, after, err)))
			return false;
	} else if (changed) {
		if (!apply_change(engine, change, &backup, err))
			return false;
	} else if (change->program && !change->remove && !engine->confirm(change, err)) {
		return error_wrap(err, "%s", change->path);
	}
	if (changed && !request->dry_run && !change->confirmed_by)
		strv_add(arena, &change->notes,
		         arena_printf(arena, "the result is unconfirmed: %s %s", engine->program,
		                      change->program ? "has no check in this version"
		                                      : "is not installed"));

	json_set_text(report, "target", engine->name);
	json_set_text(report, "file", change->path);
	json_set_bool(report, "changed", changed);
	json_set_bool(report, "dry_run", request->dry_run);
	report_text(report, "diff", diff);
	report_text(report, "backup", backup);
	report_text(report, "confirmed_by", change->confirmed_by);
	json_put(report, "notes", json_from_strv(arena, &change->notes));
	report_text(report, "next", changed ? engine->next : NULL);
	return true;
}

static enum status configure_engine(const struct request *request, const struct target *engine,
                                    struct json *report, struct error *err)
{
	struct arena *arena = request->arena;
	const char *here = file_resolve(arena, ".");
	struct change change = {
		.arena = arena,
		.program = program_find(arena, engine->program),
		.config = request->config ? request->config : engine->config,
		.remove = request->remove,
	};

	if (here)
		change.config = path_from(arena, here, change.config);
	if (engine->edit(&change, err) && carry_out(request, engine, &change, report, err))
		return STATUS_YES;
	if (err->code == EACCES && geteuid() != 0)
		error_remedy(err, "run it as root");
	return STATUS_NO;
}

static enum status configure_microvm(const struct request *request, struct json *report,
                                     struct error *err)
{
	const struct policy *policy =
	        node_load_policy(request->arena, request->policy, runtime_traits_at, err);
	const char *summary;

	if (!policy || !microvm_configure(request->arena, policy, &summary, err))
		return STATUS_NO;
	report_text(report, "target", "microvm");
	report_text(report, "boot_files", summary);
	return STATUS_YES;
}

static enum status misfit(const struct request *request, const char *flags, struct error *err)
{
	error_set(err, "configure %s does not take %s", request->operand, flags);
	return STATUS_USAGE;
}

static enum status run(const struct request *request, struct json *report, struct error *err)
{
	struct arena *arena = request->arena;
	bool edits = request->config || request->remove;
	struct strv targets = { 0 };
	const struct target *engine;

	if (text_is(request->operand, "microvm"))
		return edits || request->dry_run
		               ? misfit(request, "--config, --remove or --dry-run", err)
		               : configure_microvm(request, report, err);
	for (size_t i = 0; (engine = target_at(i)); i++) {
		if (text_is(request->operand, engine->name))
			return request->policy ? misfit(request, "--policy", err)
			                       : configure_engine(request, engine, report, err);
		strv_add(arena, &targets, engine->name);
	}
	advice_list(arena, &targets);
	if (strv_has(&targets, request->operand) && (edits || request->policy))
		return misfit(request, "--config, --remove or --policy", err);
	if (advice_give(request->operand, report))
		return STATUS_YES;
	error_set(err, "cannot configure \"%s\"; choose one of %s, microvm", request->operand,
	          strv_join(arena, &targets, ", "));
	return STATUS_USAGE;
}

static void show_change(const struct request *request, const struct json *report)
{
	struct arena *arena = request->arena;
	const char *file = json_get_text(report, "file");
	const char *backup = json_get_text(report, "backup");
	const char *check = json_get_text(report, "confirmed_by");

	if (!json_true(json_get(report, "changed")))
		output_line(arena, PLAIN, "%s needs no change.", file);
	else if (request->dry_run)
		output_file(arena, json_get_text(report, "diff"), true);
	else
		output_line(arena, PLAIN, "%s %s %s %s.",
		            request->remove ? "Removed" : "Registered",
		            strv_join(arena, &target_runtime_names, ", "),
		            request->remove ? "from" : "in", file);
	if (backup)
		output_line(arena, PLAIN, "The old file is kept as %s.", backup);
	if (check)
		output_line(arena, PLAIN, "Confirmed with \"%s\".", check);
}

static void show(const struct request *request, const struct json *report)
{
	struct arena *arena = request->arena;
	const char *text = json_get_text(report, "text"), *next = json_get_text(report, "next");

	if (json_get(report, "boot_files")) {
		output_line(arena, PLAIN, "The boot files are ready: %s.",
		            json_get_text(report, "boot_files"));
	} else if (text) {
		output_line(arena, BOLD, "Add this to %s:", json_get_text(report, "file"));
		output_file(arena, arena_printf(arena, "\n%s\n", text), false);
	} else {
		show_change(request, report);
	}
	json_each(note, json_get(report, "notes"))
		output_line(arena, YELLOW, "Note: %s.", json_text(note));
	if (next && (text || !request->dry_run))
		output_line(arena, BOLD, "To apply it, run: %s", next);
}

const struct subcommand subcommand_configure = {
	.name = "configure",
	.summary = "Register runtier with a container engine",
	.operand = "TARGET",
	.options = STRV("--config", "--dry-run", "--remove", "--policy"),
	.help = "Targets:\n"
	        "  docker, containerd, podman   change the engine's configuration, with a backup\n"
	        "  k3s, k0s, microk8s, crio     print what to add, and where\n"
	        "  microvm                      make the microVM's boot files from the installed "
	        "kernel\n"
	        "\n"
	        "Examples:\n"
	        "  runtierctl configure docker && systemctl reload docker\n"
	        "  runtierctl configure containerd --dry-run\n"
	        "  runtierctl configure podman --remove\n"
	        "\n"
	        "It restarts nothing. Exits 1, with the file as it was, if the change cannot be "
	        "made.\n",
	.run = run,
	.show = show,
};
