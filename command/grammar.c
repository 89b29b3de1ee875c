#include "command/grammar.h"

#include <stdint.h>

const struct flag grammar_globals[] = {
	{ "tier", FLAG_LIST, 0 },
	{ "profile", FLAG_LIST, 0 },
	{ "policy", FLAG_LIST, 0 },
	{ "root", FLAG_VALUE, 0 },
	{ "log", FLAG_VALUE, 0 },
	{ "log-format", FLAG_VALUE, 0 },
	{ "log-level", FLAG_VALUE, 0 },
	{ "debug", FLAG_SWITCH, 0 },
	{ "systemd-cgroup", FLAG_SWITCH, 0 },
	{ "cgroup-manager", FLAG_VALUE, 0 },
	{ "rootless", FLAG_VALUE, 0 },
	{ "criu", FLAG_VALUE, 0 },
	{ "version", FLAG_SWITCH, 'v' },
	{ 0 },
};

static const struct flag create[] = {
	{ "bundle", FLAG_VALUE, 'b' },        { "console-socket", FLAG_VALUE, 0 },
	{ "pidfd-socket", FLAG_VALUE, 0 },    { "pid-file", FLAG_VALUE, 0 },
	{ "preserve-fds", FLAG_VALUE, 0 },    { "no-pivot", FLAG_SWITCH, 0 },
	{ "no-new-keyring", FLAG_SWITCH, 0 }, { "no-subreaper", FLAG_SWITCH, 0 },
	{ "config", FLAG_VALUE, 'f' },        { 0 },
};

static const struct flag run[] = {
	{ "detach", FLAG_SWITCH, 'd' },
	{ "keep", FLAG_SWITCH, 0 },
	{ 0 },
};

static const struct flag exec[] = {
	{ "process", FLAG_VALUE, 'p' },
	{ "console-socket", FLAG_VALUE, 0 },
	{ "pidfd-socket", FLAG_VALUE, 0 },
	{ "pid-file", FLAG_VALUE, 0 },
	{ "preserve-fds", FLAG_VALUE, 0 },
	{ "detach", FLAG_SWITCH, 'd' },
	{ "tty", FLAG_SWITCH, 't' },
	{ "cwd", FLAG_VALUE, 0 },
	{ "env", FLAG_LIST, 'e' },
	{ "user", FLAG_VALUE, 'u' },
	{ "additional-gids", FLAG_LIST, 'g' },
	{ "cap", FLAG_LIST, 'c' },
	{ "process-label", FLAG_VALUE, 0 },
	{ "apparmor", FLAG_VALUE, 0 },
	{ "no-new-privs", FLAG_SWITCH, 0 },
	{ "cgroup", FLAG_LIST, 0 },
	{ "ignore-paused", FLAG_SWITCH, 0 },
	{ 0 },
};

static const struct flag update[] = {
	{ "resources", FLAG_VALUE, 'r' },
	{ "pids-limit", FLAG_VALUE, 0 },
	{ "memory", FLAG_VALUE, 0 },
	{ "memory-reservation", FLAG_VALUE, 0 },
	{ "memory-swap", FLAG_VALUE, 0 },
	{ "kernel-memory", FLAG_VALUE, 0 },
	{ "kernel-memory-tcp", FLAG_VALUE, 0 },
	{ "cpu-period", FLAG_VALUE, 0 },
	{ "cpu-quota", FLAG_VALUE, 0 },
	{ "cpu-burst", FLAG_VALUE, 0 },
	{ "cpu-share", FLAG_VALUE, 0 },
	{ "cpu-idle", FLAG_VALUE, 0 },
	{ "cpu-rt-period", FLAG_VALUE, 0 },
	{ "cpu-rt-runtime", FLAG_VALUE, 0 },
	{ "cpuset-cpus", FLAG_VALUE, 0 },
	{ "cpuset-mems", FLAG_VALUE, 0 },
	{ "blkio-weight", FLAG_VALUE, 0 },
	{ "l3-cache-schema", FLAG_VALUE, 0 },
	{ "mem-bw-schema", FLAG_VALUE, 0 },
	{ 0 },
};

static const struct flag criu[] = {
	{ "image-path", FLAG_VALUE, 0 },          { "work-path", FLAG_VALUE, 0 },
	{ "tcp-established", FLAG_SWITCH, 0 },    { "ext-unix-sk", FLAG_SWITCH, 0 },
	{ "shell-job", FLAG_SWITCH, 0 },          { "file-locks", FLAG_SWITCH, 0 },
	{ "manage-cgroups-mode", FLAG_VALUE, 0 }, { "empty-ns", FLAG_LIST, 0 },
	{ "auto-dedup", FLAG_SWITCH, 0 },         { "lazy-pages", FLAG_SWITCH, 0 },
	{ "network-lock", FLAG_VALUE, 0 },        { 0 },
};

static const struct flag checkpoint[] = {
	{ "parent-path", FLAG_VALUE, 0 }, { "leave-running", FLAG_SWITCH, 0 },
	{ "pre-dump", FLAG_SWITCH, 0 },   { "page-server", FLAG_VALUE, 0 },
	{ "status-fd", FLAG_VALUE, 0 },   { "tcp-skip-in-flight", FLAG_SWITCH, 0 },
	{ "link-remap", FLAG_SWITCH, 0 }, { 0 },
};

static const struct flag restore[] = {
	{ "bundle", FLAG_VALUE, 'b' },          { "console-socket", FLAG_VALUE, 0 },
	{ "pid-file", FLAG_VALUE, 0 },          { "no-pivot", FLAG_SWITCH, 0 },
	{ "detach", FLAG_SWITCH, 'd' },         { "no-subreaper", FLAG_SWITCH, 0 },
	{ "tcp-close", FLAG_SWITCH, 0 },        { "lsm-profile", FLAG_VALUE, 0 },
	{ "lsm-mount-context", FLAG_VALUE, 0 }, { 0 },
};

static const struct flag kill_flags[] = {
	{ "all", FLAG_SWITCH, 'a' },
	{ 0 },
};

static const struct flag delete_flags[] = {
	{ "force", FLAG_SWITCH, 'f' },
	{ 0 },
};

static const struct flag ps[] = {
	{ "format", FLAG_VALUE, 'f' },
	{ 0 },
};

static const struct flag events[] = {
	{ "interval", FLAG_VALUE, 0 },
	{ "stats", FLAG_SWITCH, 0 },
	{ 0 },
};

static const struct flag list[] = {
	{ "format", FLAG_VALUE, 'f' },
	{ "quiet", FLAG_SWITCH, 'q' },
	{ 0 },
};

static const struct flag spec[] = {
	{ "bundle", FLAG_VALUE, 'b' },
	{ "rootless", FLAG_SWITCH, 0 },
	{ 0 },
};

#define GOVERNED .takes_id = true, .governed = true
#define THEN_ARGUMENTS .flags_end_at_id = true, .max_operands = SIZE_MAX

const struct grammar grammar_verbs[VERB_COUNT] = {
	[VERB_CREATE] = { "create", create, GOVERNED },
	[VERB_RUN] = { "run", create, run, GOVERNED },
	[VERB_RESTORE] = { "restore", restore, criu, GOVERNED },
	[VERB_START] = { "start", GOVERNED },
	[VERB_EXEC] = { "exec", exec, GOVERNED, THEN_ARGUMENTS },
	[VERB_UPDATE] = { "update", update, GOVERNED },
	[VERB_KILL] = { "kill", kill_flags, .takes_id = true, .max_operands = 1 },
	[VERB_DELETE] = { "delete", delete_flags, .takes_id = true },
	[VERB_STATE] = { "state", .takes_id = true },
	[VERB_PS] = { "ps", ps, .takes_id = true, THEN_ARGUMENTS },
	[VERB_PAUSE] = { "pause", .takes_id = true },
	[VERB_RESUME] = { "resume", .takes_id = true },
	[VERB_EVENTS] = { "events", events, .takes_id = true },
	[VERB_CHECKPOINT] = { "checkpoint", checkpoint, criu, .takes_id = true },
	[VERB_LIST] = { "list", .flags = list },
	[VERB_SPEC] = { "spec", .flags = spec },
	[VERB_FEATURES] = { .name = "features" },
	[VERB_HELP] = { "help", .max_operands = 1 },
	[VERB_VERSION] = { .name = "version" },
	[VERB_CHECK_START] = { "check-start", GOVERNED },
};
