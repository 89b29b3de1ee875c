# Static, so that it runs in any image, which rules out the sanitizers.
pkglibexec_PROGRAMS += runtier-probe
runtier_probe_SOURCES = \
	libexec/probe/main.c \
	libexec/probe/net.c \
	libexec/probe/probe.h \
	libexec/probe/report.c \
	libexec/probe/syscalls.c \
	libexec/probe/tasks.c
runtier_probe_LDFLAGS = -static -pthread -fno-sanitize=all
runtier_probe_LDADD =
libexec/probe/%.o: override CFLAGS += -fno-sanitize=all
