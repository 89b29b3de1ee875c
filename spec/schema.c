#include "spec/schema.h"

#include <stddef.h>

static const struct field user[] = {
	{ "uid", FIELD_ID, 0, NULL },
	{ "gid", FIELD_ID, 0, NULL },
	{ "additionalGids", FIELD_ID, FIELD_LIST, NULL },
	{ "umask", FIELD_UNREAD, 0, NULL },
	{ "username", FIELD_UNREAD, 0, NULL },
	{ 0 },
};

static const struct field capabilities[] = {
	{ "bounding", FIELD_TEXT, FIELD_LIST, NULL },
	{ "effective", FIELD_TEXT, FIELD_LIST, NULL },
	{ "permitted", FIELD_TEXT, FIELD_LIST, NULL },
	{ "inheritable", FIELD_TEXT, FIELD_LIST, NULL },
	{ "ambient", FIELD_TEXT, FIELD_LIST, NULL },
	{ 0 },
};

static const struct field rlimit[] = {
	{ "type", FIELD_TEXT, FIELD_REQUIRED, NULL },
	{ "hard", FIELD_UINT, 0, NULL },
	{ "soft", FIELD_UINT, 0, NULL },
	{ 0 },
};

static const struct field scheduler[] = {
	{ "policy", FIELD_TEXT, 0, NULL },
	{ "nice", FIELD_INT, 0, NULL },
	{ 0 },
};

static const struct field io_priority[] = {
	{ "class", FIELD_TEXT, 0, NULL },
	{ 0 },
};

const struct field schema_process[] = {
	{ "terminal", FIELD_BOOL, 0, NULL },
	{ "consoleSize", FIELD_UNREAD, 0, NULL },
	{ "user", FIELD_OBJECT, 0, user },
	{ "args", FIELD_TEXT, FIELD_LIST, NULL },
	{ "commandLine", FIELD_UNREAD, 0, NULL },
	{ "env", FIELD_TEXT, FIELD_LIST, NULL },
	{ "cwd", FIELD_TEXT, 0, NULL },
	{ "capabilities", FIELD_OBJECT, 0, capabilities },
	{ "rlimits", FIELD_OBJECT, FIELD_LIST, rlimit },
	{ "noNewPrivileges", FIELD_BOOL, 0, NULL },
	{ "apparmorProfile", FIELD_TEXT, 0, NULL },
	{ "oomScoreAdj", FIELD_UNREAD, 0, NULL },
	{ "scheduler", FIELD_OBJECT, 0, scheduler },
	{ "selinuxLabel", FIELD_TEXT, 0, NULL },
	{ "ioPriority", FIELD_OBJECT, 0, io_priority },
	{ "execCPUAffinity", FIELD_UNREAD, 0, NULL },
	{ 0 },
};

static const struct field device_rule[] = {
	{ "allow", FIELD_BOOL, 0, NULL },  { "type", FIELD_TEXT, 0, NULL },
	{ "major", FIELD_INT, 0, NULL },   { "minor", FIELD_INT, 0, NULL },
	{ "access", FIELD_TEXT, 0, NULL }, { 0 },
};

static const struct field memory[] = {
	{ "limit", FIELD_INT, 0, NULL },
	{ "reservation", FIELD_INT, 0, NULL },
	{ "swap", FIELD_INT, 0, NULL },
	{ 0 },
};

static const struct field cpu[] = {
	{ "shares", FIELD_UINT, 0, NULL },
	{ "quota", FIELD_INT, 0, NULL },
	{ "period", FIELD_UINT, 0, NULL },
	{ "burst", FIELD_UINT, 0, NULL },
	{ 0 },
};

static const struct field pids[] = {
	{ "limit", FIELD_INT, 0, NULL },
	{ 0 },
};

const struct field schema_resources[] = {
	{ "devices", FIELD_OBJECT, FIELD_LIST, device_rule },
	{ "memory", FIELD_OBJECT, 0, memory },
	{ "cpu", FIELD_OBJECT, 0, cpu },
	{ "pids", FIELD_OBJECT, 0, pids },
	{ "unified", FIELD_TEXT_MAP, 0, NULL },
	{ 0 },
};

static const struct field id_range[] = {
	{ "containerID", FIELD_ID, 0, NULL },
	{ "hostID", FIELD_ID, 0, NULL },
	{ "size", FIELD_INT, 0, NULL },
	{ 0 },
};

static const struct field namespace[] = {
	{ "type", FIELD_TEXT, FIELD_REQUIRED, NULL },
	{ "path", FIELD_TEXT, 0, NULL },
	{ 0 },
};

static const struct field device[] = {
	{ "path", FIELD_TEXT, FIELD_REQUIRED, NULL },
	{ "type", FIELD_TEXT, 0, NULL },
	{ "major", FIELD_INT, 0, NULL },
	{ "minor", FIELD_INT, 0, NULL },
	{ 0 },
};

static const struct field comparison[] = {
	{ "index", FIELD_ID, 0, NULL },
	{ "value", FIELD_UINT, 0, NULL },
	{ "valueTwo", FIELD_UINT, 0, NULL },
	{ "op", FIELD_TEXT, FIELD_REQUIRED, NULL },
	{ 0 },
};

static const struct field syscall_rule[] = {
	{ "names", FIELD_TEXT, FIELD_LIST, NULL },
	{ "action", FIELD_TEXT, FIELD_REQUIRED, NULL },
	{ "errnoRet", FIELD_ID, 0, NULL },
	{ "args", FIELD_OBJECT, FIELD_LIST, comparison },
	{ 0 },
};

static const struct field seccomp[] = {
	{ "defaultAction", FIELD_TEXT, FIELD_REQUIRED, NULL },
	{ "defaultErrnoRet", FIELD_ID, 0, NULL },
	{ "architectures", FIELD_TEXT, FIELD_LIST, NULL },
	{ "listenerPath", FIELD_TEXT, 0, NULL },
	{ "syscalls", FIELD_OBJECT, FIELD_LIST, syscall_rule },
	{ 0 },
};

static const struct field memory_policy[] = {
	{ "mode", FIELD_TEXT, 0, NULL },
	{ "nodes", FIELD_TEXT, 0, NULL },
	{ "flags", FIELD_TEXT, FIELD_LIST, NULL },
	{ 0 },
};

const struct field schema_linux[] = {
	{ "uidMappings", FIELD_OBJECT, FIELD_LIST, id_range },
	{ "gidMappings", FIELD_OBJECT, FIELD_LIST, id_range },
	{ "sysctl", FIELD_TEXT_MAP, 0, NULL },
	{ "resources", FIELD_OBJECT, 0, schema_resources },
	{ "cgroupsPath", FIELD_TEXT, 0, NULL },
	{ "namespaces", FIELD_OBJECT, FIELD_LIST, namespace },
	{ "devices", FIELD_OBJECT, FIELD_LIST, device },
	{ "netDevices", FIELD_UNREAD, 0, NULL },
	{ "seccomp", FIELD_OBJECT, 0, seccomp },
	{ "rootfsPropagation", FIELD_TEXT, 0, NULL },
	{ "maskedPaths", FIELD_TEXT, FIELD_LIST, NULL },
	{ "readonlyPaths", FIELD_TEXT, FIELD_LIST, NULL },
	{ "mountLabel", FIELD_UNREAD, 0, NULL },
	{ "intelRdt", FIELD_UNREAD, 0, NULL },
	{ "memoryPolicy", FIELD_OBJECT, 0, memory_policy },
	{ "personality", FIELD_UNREAD, 0, NULL },
	{ "timeOffsets", FIELD_UNREAD, 0, NULL },
	{ 0 },
};

static const struct field root[] = {
	{ "path", FIELD_TEXT, FIELD_REQUIRED, NULL },
	{ "readonly", FIELD_BOOL, 0, NULL },
	{ 0 },
};

static const struct field mount[] = {
	{ "destination", FIELD_TEXT, FIELD_REQUIRED, NULL },
	{ "type", FIELD_TEXT, 0, NULL },
	{ "source", FIELD_TEXT, 0, NULL },
	{ "options", FIELD_TEXT, FIELD_LIST, NULL },
	{ "uidMappings", FIELD_OBJECT, FIELD_LIST, id_range },
	{ "gidMappings", FIELD_OBJECT, FIELD_LIST, id_range },
	{ 0 },
};

static const struct field hook[] = {
	{ "path", FIELD_TEXT, FIELD_REQUIRED, NULL },
	{ "args", FIELD_TEXT, FIELD_LIST, NULL },
	{ "env", FIELD_TEXT, FIELD_LIST, NULL },
	{ 0 },
};

static const struct field hooks[] = {
	{ "prestart", FIELD_OBJECT, FIELD_LIST, hook },
	{ "createRuntime", FIELD_OBJECT, FIELD_LIST, hook },
	{ "createContainer", FIELD_OBJECT, FIELD_LIST, hook },
	{ "startContainer", FIELD_OBJECT, FIELD_LIST, hook },
	{ "poststart", FIELD_OBJECT, FIELD_LIST, hook },
	{ "poststop", FIELD_OBJECT, FIELD_LIST, hook },
	{ 0 },
};

const struct field schema_config[] = {
	{ "ociVersion", FIELD_TEXT, 0, NULL },
	{ "process", FIELD_OBJECT, FIELD_REQUIRED, schema_process },
	{ "root", FIELD_OBJECT, FIELD_REQUIRED, root },
	{ "mounts", FIELD_OBJECT, FIELD_LIST, mount },
	{ "hooks", FIELD_OBJECT, 0, hooks },
	{ "annotations", FIELD_TEXT_MAP, 0, NULL },
	{ "linux", FIELD_OBJECT, 0, schema_linux },
	{ 0 },
};
