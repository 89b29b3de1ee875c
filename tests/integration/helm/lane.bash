# What this lane's files share: "load lane". Its node has containerd and runc, and no runtier or runsc.
# shellcheck disable=SC2034 # those files use the variables

CLUSTER_CONTAINERD_CONFIG=/etc/containerd/config.toml
CLUSTER_API_ADDRESS=0.0.0.0
# shellcheck source=tests/integration/kubernetes/pods.bash
source "${BASH_SOURCE[0]%/*}/../kubernetes/pods.bash"
CLUSTER_HANDLERS=
CLUSTER_CONTAINERD_BIN=$RUNTIER_CACHE/docker28/usr/bin

CHART=packaging/helm/runtier
HELM=$RUNTIER_CACHE/helm/bin/helm
IMAGES=${RUNTIER_PREFIX%/*}/image/packages
WORK=$CLUSTER_DIR/work # the operator's folder
INSTALLER=(--selector app.kubernetes.io/component=installer)
NODE_POLICY=/opt/runtier/etc/runtier/policy.json
NODE_RUNTIERCTL=/opt/runtier/current/bin/runtierctl

# The packaged runsc cannot start its own network stack on every kernel.
PASSTHROUGH=(--set policy.runtimes.runsc.network=passthrough)

helm() { HOME=$CLUSTER_DIR KUBECONFIG=$CLUSTER_DIR/kubeconfig "$HELM" "$@"; }

use_cluster() {
	[[ -x $CLUSTER_BIN/kubelet && -x $HELM ]] ||
		cannot_run "Kubernetes or Helm is missing: they come from conda-forge, through micromamba" || return
	[[ -e $CLUSTER_DIR/before ]] || fail "the cluster did not start, or the image was not built" || return
	cd "$WORK" || return
}

# page HEADING [N]: runs the Nth block of commands under that heading of docs/helm.md.
page() {
	local commands
	commands=$(awk -v heading="## $1" -v wanted="${2:-1}" '
		/^## / { here = $0 == heading }
		here && /^    / { block += !inside; inside = 1; if (block == wanted) print substr($0, 5) }
		/^[^ ]/ { inside = 0 }' "$RUNTIER_TOP/docs/helm.md")
	[[ $commands ]] || fail "docs/helm.md has no block ${2:-1} under '$1'" || return
	bash -ec "$(declare -p CLUSTER_BIN CLUSTER_DIR HELM; declare -f kubectl helm); $commands"
}

# All that an installer could touch, with modes and contents.
node_snapshot() {
	local places=(/opt /etc/containerd /etc/logrotate.d /etc/runtier /{run,var/log,var/lib}/runtier)
	find "${places[@]}" -printf '%p %y %m %u %l\n' -type f -exec sha256sum {} + 2>/dev/null | sort
	kubectl get node "$CLUSTER_NODE" --output json | jq -c '.metadata | .labels, .annotations'
}

assert_node_as_it_was() { node_snapshot | diff "$CLUSTER_DIR/before" -; }

assert_cluster_is_empty() {
	local kinds=runtimeclasses,validatingadmissionpolicies,validatingadmissionpolicybindings
	kinds+=,clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts,daemonsets,jobs,pods,secrets
	assert_equal "$(kubectl get $kinds --all-namespaces --output name | grep runtier)" ""
}

# Prints runtier.status, runtier.ready and runtier.reason.
node_status() {
	kubectl get node "$CLUSTER_NODE" --output json | jq -r '.metadata
		| "\(.labels["runtier.status"]) ready=\(.labels["runtier.ready"]) \(.annotations["runtier.reason"])"'
}

in_release() { kubectl --namespace "${HELM_NAMESPACE:-default}" "$@"; }

await_installer() {
	in_release rollout status daemonset/runtier --timeout "${PATIENCE}s" >/dev/null ||
		fail "$(in_release describe pods "${INSTALLER[@]}" | tail -n 20)" "$(installer_log)"
}

installer_log() { in_release logs daemonset/runtier --container install; }

# await_failure TEXT: the node has lost its label, and has the text in its reason.
await_failure() {
	await_text "$1" node_status
	assert_contains "failed ready=null"
}

restarts() { wc -l <"$CLUSTER_DIR/restarts"; }

# systemd's part: restarts containerd for ./systemctl, from outside the caller's pod. The program
# "$CLUSTER_DIR/before-start", if a test has made one, runs while containerd is down, and can fail it.
serve_restarts() {
	local answer status
	while read -r answer; do
		echo restart >>"$CLUSTER_DIR/restarts"
		cluster_kill containerd
		status=0
		{ [[ ! -e $CLUSTER_DIR/before-start ]] || bash "$CLUSTER_DIR/before-start"; } &&
			cluster_start_containerd || status=1
		echo $status >"$answer"
	done <>"$CLUSTER_DIR/systemd"
}
