/* krun's command line, against a mock that prints its arguments. */
#include "runtime/runtime.h"
#include "tests/unit/support.h"

extern const struct runtime runtime_krun;

static struct record record_with(const char *path)
{
	return (struct record){ .arena = test_arena(), .runtime = { &runtime_krun.traits, path } };
}

/* What the mock was called with, or the rule under which it was not. */
static const char *call_with(const char *line)
{
	struct record record = record_with("/bin/echo");
	struct buffer output;
	struct call call = { test_arena(), .record = &record, .output = &output };
	struct error err = { 0 };

	cr_assert(command_parse(test_arena(), strv_split(test_arena(), line, " ").items,
	                        &call.command, &err));
	return runtime_call(&call, &err) == 0 ? output.data : err.rule;
}

Test(krun, gets_crun_s_command_line)
{
	cr_expect_str_eq(
	        call_with("--tier untrusted --root /r --criu c create -b /b --pid-file /p id"),
	        "--root /r create --bundle /b --pid-file /p id\n");
	cr_expect_str_eq(call_with("kill -a id 9"), "kill --all id 9\n");
	cr_expect_str_eq(call_with("delete -f id"), "delete --force id\n");
}

Test(krun, is_never_asked_to_exec_on_the_host_s_kernel)
{
	cr_expect_str_eq(call_with("exec id sh"), "unsupported");
	cr_expect_str_eq(call_with("checkpoint id"), "unsupported");
}

Test(krun, is_told_to_make_a_vm_in_exactly_one_way)
{
	struct record as_krun = record_with("/usr/bin/krun"), as_crun = record_with("/opt/crun");
	struct json *spec = test_json("{'annotations':{'run.oci.handler':'wasm'}}");
	struct error err;

	cr_assert(runtime_krun.translate(&as_crun, spec, &err));
	expect_json(spec, "{'annotations':{'run.oci.handler':'krun'}}");
	cr_assert(runtime_krun.translate(&as_krun, spec, &err));
	expect_json(spec, "{'annotations':{}}");
}
