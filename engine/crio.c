/* CRI-O, whose pods runtier does not take for pods. Runtimes do, by these annotations. */
#include "engine/engine.h"

const struct engine engine_crio = {
	.name = "crio",
	.sockets = STRV("crio.sock"),
	.pods = { .type = "io.kubernetes.cri-o.ContainerType",
	          .sandbox_id = "io.kubernetes.cri-o.SandboxID" },
};
