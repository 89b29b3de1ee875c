/* One run of runtier: a verb from an engine, from its command line to its exit status. */
#pragma once

#include "runtime/runtime.h"

struct shim {
	struct arena *arena;
	struct command command;
	const char *tier_by_name;
	const char *root; /* --root, absolute and clean; or NULL. */

	/* Set by a verb as it learns them, for its report and its audit line. */
	const struct policy *policy;
	const struct record *record;
	const struct plan *plan;
};

/* A verb returns its exit status, or -1 with an error or with refusals in the plan. */
typedef int shim_verb(struct shim *shim, struct error *err);

shim_verb shim_create;                                       /* create.c; also run and restore */
shim_verb shim_start, shim_check_start;                      /* start.c */
shim_verb shim_exec;                                         /* exec.c */
shim_verb shim_update;                                       /* update.c */
shim_verb shim_kill, shim_delete;                            /* stop.c */
shim_verb shim_forward, shim_list;                           /* inspect.c */
shim_verb shim_features, shim_spec, shim_help, shim_version; /* about.c */

/* start.c: whether `start` has anything to check or install for the container. */
bool shim_needs_checks(const struct record *record);

/* container.c */

/* A call of the command for the container. */
struct call shim_call(const struct shim *shim, const struct record *record);

/* For start, exec and update, which are refused without a record. */
struct record *shim_need_record(struct shim *shim, struct error *err);

/*
 * For the other verbs. Where the record is lost or damaged, asks each runtime for the container.
 * NULL with err->code ENOENT if none has it.
 */
struct record *shim_find_container(struct shim *shim, struct error *err);

/* False if no runtime can have the container, which is known without starting one. */
bool shim_may_be_in_root(const struct shim *shim);

/* The policy that --policy names, or the node's own. */
const struct policy *shim_load_policy(struct shim *shim, struct error *err);

/* For exec and update: holds the document to the record's tier, audits, and becomes the runtime. */
int shim_clamp_and_call(struct shim *shim, struct json *document, enum spec_kind kind,
                        struct error *err);

/* Reads a document from a file, or from stdin for "-". */
struct json *shim_read_document(struct shim *shim, const char *path, enum spec_kind kind,
                                struct error *err);

/* audit.c: appends one line, of a refusal if there are any, and else of the verb. */
bool shim_audit(const struct shim *shim, const struct refusals *refusals, struct error *err);

/* report.c: tells the engine why the verb failed. */
void shim_report(const struct shim *shim, const struct error *err);
