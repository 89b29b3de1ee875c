# Static, so that it runs in any image, which rules out the sanitizers.
pkglibexec_PROGRAMS += runtier-probe
runtier_probe_SOURCES = probe/probe.h probe/main.c probe/report.c probe/tasks.c probe/syscalls.c \
	probe/net.c
runtier_probe_LDFLAGS = -static -pthread -fno-sanitize=all
runtier_probe_LDADD =
probe/%.o: override CFLAGS += -fno-sanitize=all
