# What runtier-vmm and runtier-guest say to each other.
libruntier_a_SOURCES += \
	libexec/wire/frame.c libexec/wire/frame.h \
	libexec/wire/link.c libexec/wire/link.h \
	libexec/wire/ports.c libexec/wire/ports.h \
	libexec/wire/queue.c libexec/wire/queue.h \
	libexec/wire/stream.c libexec/wire/stream.h \
	libexec/wire/waiter.c libexec/wire/waiter.h
