libruntier_a_SOURCES += \
	engine/containerd.c \
	engine/crio.c \
	engine/docker.c \
	engine/engine.c engine/engine.h \
	engine/kubernetes.c \
	engine/podman.c
