libruntier_a_SOURCES += \
	ctl/check.c \
	ctl/configure.c \
	ctl/explain.c ctl/explain_show.c ctl/explain_show.h \
	ctl/flags.c ctl/flags.h \
	ctl/looser.c ctl/looser.h \
	ctl/output.c ctl/output.h \
	ctl/program.c ctl/program.h \
	ctl/reach.c ctl/reach.h \
	ctl/report.c ctl/report.h \
	ctl/subcommand.h \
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

UNIT_TESTS += \
	tests/unit/ctl/output.c \
	tests/unit/ctl/toml.c
