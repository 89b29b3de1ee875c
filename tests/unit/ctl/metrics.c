#include "ctl/ps/metrics.h"

#include "tests/unit/support.h"

static const char *metrics_of(const char *containers)
{
	char *text = arena_alloc(test_arena(), 4096);
	FILE *out = fmemopen(text, 4096, "w");

	metrics_print(test_json(arena_printf(test_arena(), "{'containers': [%s]}", containers)),
	              out);
	fclose(out);
	return text;
}

Test(metrics, a_label_cannot_end_its_value_or_its_line)
{
	expect_contains(metrics_of("{'id': 'a\\'} 1\\n\\\\'}"),
	                "runtier_container_drift{id=\"a\\\"} 1\\\\x0a\\\\\"} 0\n");
}

Test(metrics, a_pod_counts_its_blocked_packets_once)
{
	const char *text =
	        metrics_of("{'id': 'a', 'pod': {'sandbox': true}, 'blocked_packets': 7},"
	                   "{'id': 'b', 'pod': {'sandbox': false}, 'blocked_packets': 7}");

	expect_contains(text, "blocked_packets_total{id=\"a\"} 7\n");
	cr_expect_null(strstr(text, "blocked_packets_total{id=\"b\""));
}

Test(metrics, what_is_unknown_or_unlimited_has_no_sample)
{
	const char *text = metrics_of("{'id': 'a', 'processes': {'used': null, 'allowed': 0}}");

	cr_expect_null(strstr(text, "processes{"));
	cr_expect_null(strstr(text, "processes_limit{"));
}
