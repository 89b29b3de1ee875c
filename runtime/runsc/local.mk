libruntier_a_SOURCES += \
	runtime/runsc/check.c \
	runtime/runsc/network.c \
	runtime/runsc/runsc.c runtime/runsc/runsc.h \
	runtime/runsc/translate.c
