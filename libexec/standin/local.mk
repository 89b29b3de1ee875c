pkglibexec_PROGRAMS += runtier-standin
runtier_standin_SOURCES = \
	libexec/standin/container.c \
	libexec/standin/control.c \
	libexec/standin/descriptors.c \
	libexec/standin/exec.c \
	libexec/standin/front.c \
	libexec/standin/main.c \
	libexec/standin/minder.c \
	libexec/standin/standin.h
