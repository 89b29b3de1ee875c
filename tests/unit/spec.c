#include "tests/unit/support.h"

static const char *failure(const char *members)
{
	static struct error err;
	struct buffer text =
	        test_text(arena_printf(test_arena(), "{'root':{'path':'r'},%s}", members));

	return spec_parse(test_arena(), text, SPEC_CONFIG, &err) ? "it parsed" : err.text;
}

Test(spec, bad_input_is_refused_with_its_place)
{
	static const char *const cases[][2] = {
		{ "'linux':{}", "process is missing" },
		{ "'process':[]", "process must be an object" },
		{ "'process':{},'Process':{}", "duplicate key" },
		{ "'process':{},'proce\u017fs':{}", "duplicate key" },
		{ "'process':{'user':{'UID':0}}", "process.user.UID is \"uid\" to some runtimes" },
		{ "'process':{},'hoo\u212as':{}", "is \"hooks\"" },
		{ "'process':{'user':{'uid':'0'}}", "process.user.uid must be an integer" },
		{ "'process':{'user':{'uid':0.0}}", "process.user.uid must be" },
		{ "'process':{'user':{'uid':4294967295}}", "process.user.uid must be" },
		{ "'process':{'user':{'uid':4294967296}}", "process.user.uid must be" },
		{ "'process':{'noNewPrivileges':1}", "must be true or false" },
		{ "'process':{},'mounts':[{'destination':'/a'},null]",
		  "mounts[1] must be an object" },
		{ "'process':{},'mounts':[{'destination':'/a','source':'/etc\\u0000/x'}]",
		  "mounts[0].source holds a NUL" },
		{ "'process':{},'annotations':{'runtier.tier':'trusted\\u0000'}", "holds a NUL" },
		{ "'process':{},'linux':{'resources':{'pids':{'limit':9223372036854775808}}}",
		  "linux.resources.pids.limit must be" },
		{ "'process':{},'linux':{'namespaces':[{'type':'pid'},{'type':'pid','path':'/p'}]}",
		  "lists \"pid\" twice" },
		{ "'process':{'user':null},'annotations':{'a':'1','A':'2'},'mounts':null",
		  "it parsed" },
	};

	for (size_t i = 0; i < LENGTH(cases); i++)
		expect_contains(failure(cases[i][0]), cases[i][1]);
}

Test(spec, ids_go_through_the_user_namespace)
{
	const struct json *spec = test_json("{'linux':{'namespaces':[{'type':'user'}],'uidMappings'"
	                                    ":[{'containerID':1,'hostID':100000,'size':10}]}}");

	cr_expect_eq(spec_host_id(spec, "uidMappings", 10), 100009);
	cr_expect_eq(spec_host_id(spec, "uidMappings", 11), -1);
}
