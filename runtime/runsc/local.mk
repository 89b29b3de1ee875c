libruntier_a_SOURCES += \
	runtime/runsc/channel.c runtime/runsc/channel.h \
	runtime/runsc/check.c \
	runtime/runsc/delete.c \
	runtime/runsc/flags.c \
	runtime/runsc/launch.c runtime/runsc/launch.h \
	runtime/runsc/member.c \
	runtime/runsc/network.c \
	runtime/runsc/runsc.c runtime/runsc/runsc.h \
	runtime/runsc/translate.c

pkglibexec_PROGRAMS += runtier-standin
runtier_standin_SOURCES = \
	runtime/runsc/standin/container.c \
	runtime/runsc/standin/control.c \
	runtime/runsc/standin/descriptors.c \
	runtime/runsc/standin/exec.c \
	runtime/runsc/standin/front.c \
	runtime/runsc/standin/main.c \
	runtime/runsc/standin/minder.c \
	runtime/runsc/standin/protocol.h \
	runtime/runsc/standin/standin.h
