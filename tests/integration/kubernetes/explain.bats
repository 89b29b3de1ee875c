#!/usr/bin/env bats
# runtierctl explain, for pods that run under plain runc.
# shellcheck disable=SC2032,SC2033 # sudo is a function here

load pods
load ../lib/clients
load ../lib/page

setup_file() {
	hide_other_engines
	use_node
	cluster_namespace shop
	pod shop/web - - <<'END'
runtimeClassName: null
initContainers: [{name: setup, run: 'touch /etc/ready'}]
containers: [{name: main, securityContext: {runAsUser: 1000}, run: 'touch /tmp/a; probe; exec probe pause'}]
END
	pod shop/agent - $'runtimeClassName: null\nhostPID: true'
	pod shop/held - 'runtimeClassName: runtier-untrusted'
	create_pods
}

teardown_file() { delete_pods; }

sudo() { PATH=$CLUSTER_CONTAINERD_BIN:$PATH CONTAINERD_ADDRESS=$CLUSTER_DIR/containerd.sock "$@"; }
runtierctl() { "$RUNTIERCTL" "$@"; }

# Prints a line for each container in the namespace.
forecast() {
	sudo runtierctl explain --all --json | jq -r '.containers[] | select(.pod.namespace == "shop") |
		[.pod.name, .name // "sandbox", .state, .tier, .fit.profile // .fit.tier, .fit.granted,
		.observed.wrote, .refusals[].rule, .concerns[].kind] | join(" ")'
}

@test "it names pods and their containers, ended ones too, and the one profile that fits each pod" {
	await_ready shop/{web,agent,held}
	await_report shop/web
	assert_equal "$(forecast)" "agent sandbox running standard trusted false false host-namespace
agent main running standard trusted false false host-namespace root
held sandbox running untrusted untrusted true false
held main running untrusted untrusted true false
web sandbox running standard service false false
web main running standard service false false
web setup stopped standard service false true root writes"

	run -0 eval "$(page_commands rollout.md Kubernetes)"
	assert_contains shop/web/setup "read-only: /etc/ready" "0 refused, 1 at risk, 2 ok" \
		"shop/web/main: running, under runc" "Fits: service; the policy must first give it to the namespace shop"
	node_policy '{"profiles": {"service": {"grant": {"namespaces": ["shop"]}}}}'
	run -0 sudo runtierctl explain shop/web/setup
	assert_contains "Fits: service; annotate the pod with runtier.profile: service"
	run -1 "$RUNTIERCTL" explain --all
	assert_contains shop/web/main "the stopped containers of containerd: there is no "
}
