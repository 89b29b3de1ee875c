# One control plane serves the whole lane. Each file asks for its node, with use_node.

setup_suite() {
	# shellcheck source=tests/integration/kubernetes/pods.bash
	source "${BASH_SOURCE[0]%/*}/pods.bash"
	[[ -x $CLUSTER_BIN/kube-apiserver ]] || return 0
	private_tmpfs "$CLUSTER_DIR"
	image_archive "$(busybox_rootfs)" "$IMAGE" "$CLUSTER_DIR/image.tar"
	image_archive "$(busybox_rootfs)" "$CLUSTER_PAUSE_IMAGE" "$CLUSTER_DIR/pause.tar" /bin/probe pause
	cluster_start_control_plane
	kubectl apply -k "$RUNTIER_TOP/packaging/kubernetes" >/dev/null
}

teardown_suite() {
	[[ -e $CLUSTER_DIR/kubeconfig ]] || return 0
	cluster_kill kubelet containerd
	cluster_stop_control_plane
}
