# The gateway's keeper has these too.
keeper_parts = \
	libexec/keeper/shed.c libexec/keeper/shed.h \
	libexec/keeper/take.c libexec/keeper/take.h \
	libexec/keeper/tripwire.c

pkglibexec_PROGRAMS += runtier-keeper
runtier_keeper_SOURCES = \
	libexec/keeper/children.c \
	libexec/keeper/control.c \
	libexec/keeper/exec.c \
	libexec/keeper/follow.c \
	libexec/keeper/front.c \
	libexec/keeper/hook.c \
	libexec/keeper/keeper.h \
	libexec/keeper/main.c \
	libexec/keeper/member.c \
	libexec/keeper/sandbox.c \
	libexec/keeper/timer.c \
	$(keeper_parts)
