libruntier_a_SOURCES += \
	runtime/microvm/boot.c runtime/microvm/boot.h \
	runtime/microvm/cpio.c runtime/microvm/cpio.h \
	runtime/microvm/guest_spec.c runtime/microvm/jail_spec.c runtime/microvm/translate.h \
	runtime/microvm/kernel.c runtime/microvm/kernel.h \
	runtime/microvm/kvm.c runtime/microvm/kvm.h \
	runtime/microvm/layout.h \
	runtime/microvm/microvm.c runtime/microvm/microvm.h \
	runtime/microvm/call.c runtime/microvm/check.c runtime/microvm/cover.c \
	runtime/microvm/settings.c runtime/microvm/settings.h \
	runtime/microvm/setup.c runtime/microvm/setup.h \
	runtime/microvm/parts.c runtime/microvm/parts.h \
	runtime/microvm/size.c runtime/microvm/size.h

UNIT_TESTS += \
	libexec/vmm/console.c libexec/vmm/session.c \
	tests/unit/microvm/check.c \
	tests/unit/microvm/frame.c \
	tests/unit/microvm/krun.c \
	tests/unit/microvm/supervisor.c \
	tests/unit/microvm/translate.c
