# For tests of "runtierctl explain", which runs each engine's client that it finds.

# Hides the clients and sockets that the machine itself may have. Call it before starting an engine.
hide_other_engines() {
	local none=/run/runtier-test/no-engine
	mkdir -p $none
	printf '#!/bin/sh\necho unix://%s/docker.sock\n' $none >$none/docker
	printf '#!/bin/sh\n' >$none/podman
	chmod +x $none/{docker,podman}
	export CONTAINERD_ADDRESS=$none/containerd.sock PATH=$none:$PATH
}
