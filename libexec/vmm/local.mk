pkglibexec_PROGRAMS += runtier-vmm
runtier_vmm_SOURCES = \
	libexec/vmm/console.c \
	libexec/vmm/exec.c \
	libexec/vmm/machine.c \
	libexec/vmm/main.c \
	libexec/vmm/network.c \
	libexec/vmm/qemu.c \
	libexec/vmm/session.c \
	libexec/vmm/supervisor.c \
	libexec/vmm/virtiofsd.c \
	libexec/vmm/vmm.h
runtier_vmm_LDADD = libruntier.a
