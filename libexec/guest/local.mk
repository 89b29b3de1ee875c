pkglibexec_PROGRAMS += runtier-guest
runtier_guest_SOURCES = \
	libexec/guest/boot.c \
	libexec/guest/guest.h \
	libexec/guest/listeners.c \
	libexec/guest/main.c \
	libexec/guest/network.c \
	libexec/guest/process.c
runtier_guest_LDFLAGS = -static
runtier_guest_LDADD = libruntier.a
