# All but main is a library, for the unit tests.
noinst_LIBRARIES += libctl.a
libctl_a_SOURCES = \
	ctl/command.h \
	ctl/configure.c \
	ctl/options.c ctl/options.h \
	ctl/output.c ctl/output.h \
	ctl/program.c ctl/program.h \
	ctl/engine/advice.c ctl/engine/advice.h \
	ctl/engine/apply.c ctl/engine/apply.h \
	ctl/engine/containerd.c \
	ctl/engine/cri.c ctl/engine/cri.h \
	ctl/engine/docker.c \
	ctl/engine/engine.c ctl/engine/engine.h \
	ctl/engine/podman.c \
	ctl/engine/toml.c ctl/engine/toml.h ctl/engine/toml_block.c

bin_PROGRAMS += runtierctl
runtierctl_SOURCES = ctl/main.c
runtierctl_LDADD = libctl.a $(LDADD)
