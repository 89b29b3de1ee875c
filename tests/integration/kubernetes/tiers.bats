#!/usr/bin/env bats
# Which tier a pod gets, and that every process of its life stays inside it. The tests run in order.

load pods

TIERS=(standard untrusted)

# A pod that asks for root and more capabilities, with every kind of container that a pod starts with.
full_pod() {
	pod "$1" "$2" - <<'EOF'
volumes: [{name: shared, emptyDir: {}}]
initContainers:
  - {name: init, run: probe}
  - {name: sidecar, restartPolicy: Always}
containers:
  - name: main
    securityContext: {runAsUser: 0, capabilities: {add: [NET_ADMIN, SYS_PTRACE]}}
    volumeMounts: [{name: shared, mountPath: /shared}]
    resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {memory: 600Mi}}
    startupProbe: {exec: {command: [sh, -c, probe >/shared/probed]}, periodSeconds: 1, timeoutSeconds: 60}
  - name: restarts
    run: probe; probe pause & echo $! >/tmp/pid; wait
EOF
}

setup_file() {
	use_node
	node_policy '{"namespaces": {"kube-system": "trusted", "agents-*": "untrusted", "*-ci": "standard"}}'
	cluster_namespace kube-system agents-ci
	full_pod standard -
	full_pod untrusted untrusted
	pod asks-for-less trusted
	pod by-class trusted 'runtimeClassName: runtier-untrusted'
	pod agents-ci/by-namespace standard
	pod kube-system/lowered -
	pod kube-system/raised - 'runtimeClassName: runtier-standard'
	pod misspelt untrustd
	create_pods
	await_ready "${TIERS[@]}"
}

teardown_file() { delete_pods; }

@test "init containers, sidecars and main containers get the pod's tier" {
	for tier in "${TIERS[@]}"; do
		for container in init sidecar main; do
			await_report "$tier" "$container"
			assert_tier "$tier"
		done
	done
}

@test "an exec probe runs inside the tier" {
	for tier in "${TIERS[@]}"; do
		run inside "$tier" cat /shared/probed
		assert_tier "$tier"
	done
}

@test "the annotation cannot lower the tier, and the audit log says so" {
	await_report asks-for-less
	assert_tier standard
	run jq -c --arg id "$(sandbox_id asks-for-less)" \
		'select(.container == $id) | [.tier, .ignored_tier]' "$AUDIT_LOG"
	assert_found '["standard","trusted"]'
}

@test "a RuntimeClass sets a floor" {
	await_report by-class
	assert_tier untrusted
	await_report kube-system/raised
	assert_tier standard
}

@test "the strongest of the namespace rules sets a floor" {
	await_report agents-ci/by-namespace
	assert_tier untrusted
}

@test "a namespace rule can go below the default tier" {
	await_report kube-system/lowered
	assert_tier trusted
}

@test "an unknown tier starts nothing" {
	await_refusal misspelt bad-tier
	assert_contains untrustd
}

@test "Kubernetes' annotations count for nothing outside the CRI" {
	run "$CLUSTER_CONTAINERD_BIN/ctr" --address "$CLUSTER_DIR/containerd.sock" --namespace other \
		run --rm --runc-binary "$RUNTIER" --annotation io.kubernetes.cri.sandbox-namespace=kube-system \
		--annotation io.kubernetes.cri.container-type=container \
		--annotation "io.kubernetes.cri.sandbox-id=$(sandbox_id lowered)" \
		--rootfs "$(busybox_rootfs)" claimant /bin/probe
	assert_tier standard
}

@test "kubectl exec stays inside the tier, after the annotation and the policy have changed" {
	on annotate standard runtier.tier=untrusted
	on annotate untrusted --overwrite runtier.tier=trusted
	node_policy '{"namespaces": {"default": "trusted"}}'
	for tier in "${TIERS[@]}"; do
		run inside "$tier" probe
		assert_tier "$tier"
	done
}

@test "so does a restarted container" {
	for tier in "${TIERS[@]}"; do
		# shellcheck disable=SC2016 # the container's shell expands it
		inside "$tier:restarts" sh -c 'kill $(cat /tmp/pid)' || true
	done
	for tier in "${TIERS[@]}"; do
		await "$tier" 'status("restarts") | .restartCount == 1 and .state.running'
		await_report "$tier" restarts
		assert_tier "$tier"
	done
}

@test "so does an ephemeral container, which sees its target's processes" {
	for tier in "${TIERS[@]}"; do
		debug "$tier" look --profile general --target restarts -- sh -c 'ps; probe'
	done
	for tier in "${TIERS[@]}"; do
		await_report "$tier" look
		assert_tier "$tier"
		assert_contains "/tmp/pid"
		refute_contains kubelet
	done
}

@test "a privileged ephemeral container is refused, and its pod carries on" {
	for tier in "${TIERS[@]}"; do debug "$tier" admin --profile sysadmin -- probe; done
	for tier in "${TIERS[@]}"; do
		await_text "[privileged]" on describe "$tier"
		assert_contains "runtier: refused at tier $tier"
		inside "$tier" true
	done
}

@test "an in-place resize restarts nothing and keeps the tier" {
	for tier in "${TIERS[@]}"; do
		on patch "$tier" --subresource resize --patch \
			'{"spec": {"containers": [{"name": "main", "resources": {"limits": {"memory": "900Mi"}}}]}}'
	done
	declare -A limit=([standard]=512 [untrusted]=256)
	for tier in "${TIERS[@]}"; do
		await "$tier" 'status("main").resources.limits.memory == "900Mi"'
		assert_equal "$(field "$tier" 'status("main").restartCount')" 0
		run inside "$tier" sh -c 'probe; exec probe threads 600'
		assert_tier "$tier"
		assert_found error=EAGAIN
		assert_between "$(finding threads)" $((limit[$tier] - 12)) $((limit[$tier] - 1))
	done
}

@test "the pause containers lasted through all of it" {
	for tier in "${TIERS[@]}"; do
		assert_equal "$(sandbox_id "$tier" | wc -l)" 1
		assert_equal "$(field "$tier" 'status("sidecar").restartCount')" 0
	done
}
