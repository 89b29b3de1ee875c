libruntier_a_SOURCES += \
	runtime/invoke.c \
	runtime/krun.c \
	runtime/runc.c \
	runtime/runtime.h \
	runtime/table.c
