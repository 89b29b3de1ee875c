libruntier_a_SOURCES += \
	runtime/microvm/boot.c runtime/microvm/boot.h \
	runtime/microvm/cpio.c runtime/microvm/cpio.h \
	runtime/microvm/guest_spec.c runtime/microvm/jail_spec.c runtime/microvm/translate.h \
	runtime/microvm/kvm.c runtime/microvm/kvm.h \
	runtime/microvm/layout.h \
	runtime/microvm/microvm.c runtime/microvm/microvm.h \
	runtime/microvm/call.c runtime/microvm/check.c runtime/microvm/cover.c \
	runtime/microvm/settings.c runtime/microvm/settings.h \
	runtime/microvm/setup.c runtime/microvm/setup.h \
	runtime/krun.c \
	runtime/microvm/parts.c runtime/microvm/parts.h \
	runtime/microvm/size.c runtime/microvm/size.h \
	$(microvm_wire)

microvm_wire = \
	runtime/microvm/wire/fds.c runtime/microvm/wire/fds.h \
	runtime/microvm/wire/frame.c runtime/microvm/wire/frame.h \
	runtime/microvm/wire/link.c runtime/microvm/wire/link.h \
	runtime/microvm/wire/ports.c runtime/microvm/wire/ports.h \
	runtime/microvm/wire/queue.c runtime/microvm/wire/queue.h \
	runtime/microvm/wire/stream.c runtime/microvm/wire/stream.h \
	runtime/microvm/wire/waiter.c runtime/microvm/wire/waiter.h

pkglibexec_PROGRAMS += runtier-vmm runtier-guest

runtier_vmm_SOURCES = \
	runtime/microvm/vmm/console.c \
	runtime/microvm/vmm/exec.c \
	runtime/microvm/vmm/machine.c \
	runtime/microvm/vmm/main.c \
	runtime/microvm/vmm/network.c \
	runtime/microvm/vmm/qemu.c \
	runtime/microvm/vmm/session.c \
	runtime/microvm/vmm/supervisor.c \
	runtime/microvm/vmm/vmm.h
runtier_vmm_LDADD = libruntier.a

runtier_guest_SOURCES = \
	runtime/microvm/guest/boot.c \
	runtime/microvm/guest/guest.h \
	runtime/microvm/guest/listeners.c \
	runtime/microvm/guest/main.c \
	runtime/microvm/guest/network.c \
	runtime/microvm/guest/process.c
runtier_guest_LDFLAGS = -static
runtier_guest_LDADD = libruntier.a

UNIT_TESTS += \
	runtime/microvm/vmm/console.c runtime/microvm/vmm/session.c \
	tests/unit/microvm/check.c \
	tests/unit/microvm/frame.c \
	tests/unit/microvm/krun.c \
	tests/unit/microvm/supervisor.c \
	tests/unit/microvm/translate.c
