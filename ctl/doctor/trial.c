#include "ctl/doctor/trial.h"

#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/spawn.h"
#include "base/text.h"
#include "host/namespace.h"
#include "host/node.h"
#include "host/stage/stage.h"
#include "spec/spec.h"

#define RUNTIER BINDIR "/runtier"
#define PROBE PKGLIBEXECDIR "/runtier-probe"
#define PROBE_LIMIT (64 << 20)
#define BUNDLE "/run/runtier/doctor"
#define STATE BUNDLE "/state"
#define OWN_FILES BUNDLE "/containers/doctor" /* Laid out as an engine has them. */
#define TIMEOUT_MS 180000

/* What an engine asks for by default: root, with capabilities, a writable root and no limits. */
static const char plain_spec[] =
        "{ 'ociVersion': '1.0.2', 'hostname': 'doctor', 'root': { 'path': 'rootfs' },"
        "  'process': { 'cwd': '/', 'user': { 'uid': 0, 'gid': 0 } },"
        "  'mounts': ["
        "    { 'destination': '/proc', 'type': 'proc', 'source': 'proc' },"
        "    { 'destination': '/dev', 'type': 'tmpfs', 'source': 'tmpfs',"
        "      'options': ['nosuid', 'mode=755', 'size=64k'] },"
        "    { 'destination': '/dev/pts', 'type': 'devpts', 'source': 'devpts',"
        "      'options': ['newinstance', 'ptmxmode=0666'] } ],"
        "  'linux': {"
        "    'resources': { 'devices': [{ 'allow': false, 'access': 'rwm' }] },"
        "    'namespaces': [{ 'type': 'pid' }, { 'type': 'ipc' }, { 'type': 'uts' },"
        "                   { 'type': 'mount' }, { 'type': 'network' }] } }";

static const struct strv capability_sets = STRV("bounding", "effective", "permitted");
static const struct strv capabilities = STRV("CAP_CHOWN", "CAP_KILL", "CAP_SETGID", "CAP_SETUID");

bool trial_prepare(struct arena *arena, struct error *err)
{
	struct buffer probe;

	umask(022);
	if (!file_read(arena, PROBE, PROBE_LIMIT, &probe, err))
		return error_remedy(err, "install runtier again");
	if (!node_make_directory(arena, "doctor", 0755, err))
		return false;
	if (!namespace_copy_mounts() ||
	    mount("runtier", BUNDLE, "tmpfs", MS_NOSUID, "mode=755") < 0) {
		error_errno(err, "cannot mount a tmpfs for the probe");
		return error_remedy(err, "run it as root on the node itself");
	}
	return file_make_directories(BUNDLE "/rootfs", 0755, err) &&
	       file_replace(BUNDLE "/rootfs/probe", probe, 0755, FILE_UNTIL_REBOOT, err);
}

static bool add_resolv_conf(struct json *spec, const char *resolver, struct error *err)
{
	char *text = arena_printf(spec->arena, "nameserver %s\n", resolver);

	json_append(json_get(spec, "mounts"), stage_new_bind(spec->arena, OWN_FILES "/resolv.conf",
	                                                     "/etc/resolv.conf", true));
	return file_make_directories(OWN_FILES, 0755, err) &&
	       file_replace(OWN_FILES "/resolv.conf", (struct buffer){ text, strlen(text) }, 0644,
	                    FILE_UNTIL_REBOOT, err);
}

static bool write_spec(const struct trial *trial, const char *id, const struct strv *args,
                       int network, struct error *err)
{
	struct arena *arena = trial->doctor->arena;
	struct buffer text = { arena_strdup(arena, plain_spec), sizeof(plain_spec) - 1 };

	for (char *quote = text.data; (quote = strchr(quote, '\''));)
		*quote = '"';

	struct json *spec = json_parse(arena, text, JSON_STRICT, err);
	struct json *sets = json_ensure(spec, "process.capabilities", JSON_OBJECT);

	json_insert(json_set(spec, "process.args", json_from_strv(arena, args)), 0,
	            json_new_text(arena, "/probe"));
	strv_each(set, &capability_sets)
		json_put(sets, set, json_from_strv(arena, &capabilities));
	json_set_text(spec, "linux.cgroupsPath", arena_printf(arena, "/%s", id));
	if (network >= 0)
		json_set_text(spec_namespace(spec, "network"), "path",
		              arena_printf(arena, "/proc/%d/fd/%d", getpid(), network));
	if (trial->resolver && !add_resolv_conf(spec, trial->resolver, err))
		return false;
	return file_replace(BUNDLE "/config.json", json_print(spec, JSON_LINE), 0600,
	                    FILE_UNTIL_REBOOT, err);
}

static bool take_findings(struct json *findings, const char *output)
{
	struct strv lines = strv_split(findings->arena, output, "\r\n");
	bool any = false;

	strv_each(line, &lines) {
		const char *equals = strchr(line, '=');

		if (equals)
			json_put(findings,
			         arena_strndup(findings->arena, line, (size_t)(equals - line)),
			         json_new_text(findings->arena, equals + 1));
		any |= equals != NULL;
	}
	return any;
}

/* Another process printed it, so its parts have to be found in the text again. */
static bool take_refusal(char *message, struct error *err)
{
	char *last = NULL;

	for (char *at = message; (at = strstr(at, ERROR_SEPARATOR)); at++)
		last = at;
	if (last)
		*last = '\0';
	return error_refuse(err, NULL, last ? last + strlen(ERROR_SEPARATOR) : NULL, "%s", message);
}

/* A refusal is passed on from its first rule id. */
static bool explain_failure(struct arena *arena, int status, const char *errors, struct error *err)
{
	const char *refusal = strstr(errors, "runtier: refused");
	struct strv lines = strv_split(arena, errors, "\n");

	if (refusal && (refusal = strchr(refusal, '[')))
		return take_refusal(arena_strndup(arena, refusal, strcspn(refusal, "\n")), err);
	return error_advise(err, "check that the tier's runtime can start a container by itself",
	                    "the probe did not run (exit status %d): %.600s", status,
	                    lines.count ? lines.items[lines.count - 1] : "no message");
}

bool trial_run(const struct trial *trial, const struct strv *args, int network, struct error *err)
{
	struct arena *arena = trial->doctor->arena;
	const char *policy = trial->doctor->policy->path;
	const char *id = arena_printf(arena, "runtier-doctor-%d", getpid());
	struct strv delete = STRV(RUNTIER, "--root", STATE, "delete", "--force", id);
	struct strv run = { 0 };
	struct buffer output, errors;

	strv_add_all(arena, &run, RUNTIER, policy ? "--policy" : NULL, policy, NULL);
	strv_add_all(arena, &run, trial->tier->profile ? "--profile" : "--tier",
	             tier_title(trial->tier), "--root", STATE, "run", "--bundle", BUNDLE, id, NULL);
	if (!write_spec(trial, id, args, network, err))
		return false;

	int status = spawn_wait(
	        arena, &(struct spawn){ &run, TIMEOUT_MS, .output = &output, .errors = &errors },
	        err);

	if (status != 0)
		spawn_wait(arena,
		           &(struct spawn){ &delete, TIMEOUT_MS, .output = &(struct buffer){ 0 } },
		           &(struct error){ 0 });
	return status >= 0 && (take_findings(trial->findings, output.data) ||
	                       explain_failure(arena, status, errors.data, err));
}
