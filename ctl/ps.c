/* runtierctl ps: the node's containers, and what holds for each of them now. */
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "ctl/naming.h"
#include "ctl/output.h"
#include "ctl/ps/live.h"
#include "ctl/ps/metrics.h"
#include "ctl/ps/sighting.h"
#include "ctl/report.h"
#include "ctl/subcommand.h"
#include "engine/engine.h"
#include "host/node.h"
#include "runtime/runtime.h"

/* With every key, in its order. */
static struct json *add_container(struct json *report, const char *id, const char *bundle,
                                  const struct process *process, const struct live *live)
{
	const struct strv keys =
	        STRV("pod", "tier", "profile", "runtime", "accelerator", "waived", "egress");
	const struct engine *engine = engine_of_bundle(bundle);
	struct json *row = report_item(report, "containers");
	struct json *processes = json_new(report->arena, JSON_OBJECT);

	report_text(row, "id", id);
	report_text(row, "bundle", bundle);
	report_text(row, "engine", engine ? engine->name : NULL);
	strv_each(key, &keys)
		report_text(row, key, NULL);
	report_text(row, "state", live->state);
	report_count(row, "pid",
	             process->pid && !text_is(live->state, "stopped") ? process->pid : -1);
	report_count(processes, "used", live->used);
	report_count(processes, "allowed", live->allowed);
	json_put(row, "processes", processes);
	report_count(row, "blocked_packets", live->blocked_packets);
	json_put(row, "drift", json_from_strv(report->arena, &live->drift));
	return row;
}

static void add_recorded(struct json *report, const struct record *record)
{
	struct live live = live_read(record);
	struct json *row =
	        add_container(report, record->id, record->bundle, &record->process, &live);
	bool held = record->runtime.traits->enforces & CONTROL(EGRESS);

	report_pod(row, &record->pod);
	report_text(row, "tier", tier_name(record->tier.level));
	report_text(row, "profile", record->tier.profile);
	report_runtime(row, &record->tier, &record->runtime);
	report_text(row, "egress",
	            egress_mode_names.items[held ? record->tier.egress.mode : EGRESS_OPEN]);
}

static bool is_recorded(const struct sighting *sighting, const struct records *records)
{
	array_each(record, records) {
		const char *bundle =
		        sighting->bundle ? file_resolve((*record)->arena, sighting->bundle) : NULL;

		if (text_is((*record)->id, sighting->id) &&
		    (text_is((*record)->bundle, bundle) || !(*record)->process.pid ||
		     (*record)->process.pid == sighting->process.pid))
			return true;
	}
	return false;
}

static struct pod find_pod(struct arena *arena, const char *bundle)
{
	struct json *spec = NULL;
	struct buffer text;
	struct error ignored;

	if (engine_of_bundle(bundle) == &engine_kubernetes &&
	    file_read(arena, path_from(arena, bundle, "config.json"), JSON_MAX_SIZE, &text,
	              &ignored))
		spec = spec_parse(arena, text, SPEC_CONFIG, &ignored);
	return choice_find_pod(spec, true);
}

/* Without a record, a container either went past runtier, or is at a tier that we cannot tell. */
static void add_sighted(struct json *report, const struct sighting *sighting, bool damaged)
{
	struct arena *arena = report->arena;
	struct live live = live_read_process(arena, &sighting->process);
	struct pod pod = find_pod(arena, sighting->bundle);
	bool ours = damaged || text_after(sighting->runtime, "runtier");

	live.state = sighting->process.pid ? "running" : NULL;
	if (ours && !sighting->foreign)
		strv_add(arena, &live.drift,
		         damaged ? "its record is damaged" : "its record is missing");

	struct json *row =
	        add_container(report, sighting->id, sighting->bundle, &sighting->process, &live);

	report_pod(row, &pod);
	report_text(row, "tier", ours ? "unknown" : "unconfined");
	report_text(row, "runtime", ours ? NULL : sighting->runtime);
	report_text(row, "egress", ours ? NULL : "open");
}

static void add_unrecorded(struct json *report, const struct sightings *sightings,
                           const struct records *records, const struct strv *damaged)
{
	struct arena *arena = report->arena;
	struct strv damaged_ids = { 0 }, listed = { 0 };

	strv_each(directory, damaged)
		strv_add_once(arena, &damaged_ids, record_id_of(directory));
	array_each(sighting, sightings) {
		/* A record goes only after its container, so this one may just have been deleted.
		 */
		if (is_recorded(sighting, records) ||
		    (sighting->process.pid && !process_is_alive(arena, &sighting->process)))
			continue;
		add_sighted(report, sighting, strv_has(&damaged_ids, sighting->id));
		strv_add(arena, &listed, sighting->id);
	}
	strv_each(id, &damaged_ids)
		if (!strv_has(&listed, id))
			add_sighted(report, &(struct sighting){ .id = id }, true);
}

/* A pod's containers together, its sandbox first. */
static int compare_rows(const void *one, const void *other)
{
	const char *keys[2];
	const struct json *rows[] = { *(struct json *const *)one, *(struct json *const *)other };

	for (size_t i = 0; i < LENGTH(rows); i++) {
		const char *pod = report_pod_text(rows[i]);

		keys[i] = arena_printf(rows[i]->arena, "%s ~%s", pod ? pod : "",
		                       json_get_text(rows[i], "id"));
	}
	return strcmp(keys[0], keys[1]);
}

static enum status run(const struct request *request, struct json *report, struct error *err)
{
	/* Before the records: one is written before its container exists. */
	struct sightings sightings = sightings_find(request->arena);
	struct records records = { 0 };
	struct strv damaged = { 0 };

	/* Engines call without it, and crun would look for root's containers there. */
	if (!node_is_rootless())
		unsetenv("XDG_RUNTIME_DIR");
	if (!record_load_all(request->arena, runtime_traits_at, &records, &damaged, err)) {
		if (node_is_rootless())
			error_wrap(err, "only root can list the whole node");
		return STATUS_NO;
	}

	struct json *rows = json_ensure(report, "containers", JSON_ARRAY);

	array_each(record, &records)
		add_recorded(report, *record);
	add_unrecorded(report, &sightings, &records, &damaged);
	if (rows->count)
		qsort(rows->items, rows->count, sizeof(struct json *), compare_rows);
	return STATUS_YES;
}

static const char *short_id(const struct json *row)
{
	return naming_short_id(row->arena, json_get_text(row, "id"));
}

static const char *processes_text(const struct json *row)
{
	const char *used = output_value(json_get(row, "processes.used"));
	const struct json *allowed = json_get(row, "processes.allowed");

	if (!allowed)
		return NULL;
	return arena_printf(row->arena, "%s/%s", used ? used : "?",
	                    json_int(allowed, 0) ? output_value(allowed) : "unlimited");
}

static void show_row(struct table *table, const struct json *row)
{
	const char *tier = json_get_text(row, "tier");
	bool drifted = json_count(json_get(row, "drift"));

	table_row(table);
	table_cell(table, PLAIN, short_id(row));
	table_cell(table, PLAIN, json_get_text(row, "engine"));
	table_cell(table, PLAIN, report_pod_text(row));
	table_cell(table, strv_has(&tier_names, tier) ? PLAIN : YELLOW, tier);
	table_cell(table, PLAIN, json_get_text(row, "profile"));
	table_cell(table, PLAIN, report_runtime_text(row));
	table_cell(table, PLAIN, processes_text(row));
	table_cell(table, PLAIN, json_get_text(row, "egress"));
	table_cell(table, PLAIN, output_value(json_get(row, "blocked_packets")));
	table_cell(table, drifted ? RED : PLAIN, drifted ? "DRIFT" : json_get_text(row, "state"));
}

static void show(const struct request *request, const struct json *report)
{
	struct table table = { .arena = request->arena };

	if (request->prometheus) {
		metrics_print(report, stdout);
		return;
	}
	table_header(&table, &(struct strv)STRV("ID", "ENGINE", "POD", "TIER", "PROFILE", "RUNTIME",
	                                        "PROCESSES", "EGRESS", "BLOCKED", "STATE"));
	json_each(row, json_get(report, "containers"))
		show_row(&table, row);
	table_print(&table, stdout);
	json_each(row, json_get(report, "containers"))
		json_each(drift, json_get(row, "drift"))
			output_line(request->arena, RED, "Drift in %s: %s.", short_id(row),
			            json_text(drift));
	if (node_is_rootless())
		fputs("runtierctl: these are your own containers; root sees the whole node\n",
		      stderr);
}

const struct subcommand subcommand_ps = {
	.name = "ps",
	.summary = "List the node's containers, and what holds for each now",
	.options = STRV("--prometheus"),
	.help = "Examples:\n"
	        "  runtierctl ps\n"
	        "  runtierctl ps --json | jq '.containers[] | select(.tier == \"unconfined\")'\n"
	        "  runtierctl ps --prometheus >runtier.new && mv runtier.new runtier.prom\n"
	        "\n"
	        "Exits 0 whenever it could make the list, even with drift in it.\n",
	.run = run,
	.show = show,
};
