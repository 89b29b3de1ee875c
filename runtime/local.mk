libruntier_a_SOURCES += \
	runtime/command.c runtime/command.h \
	runtime/decide.c runtime/decide.h \
	runtime/grammar.c runtime/grammar.h \
	runtime/invoke.c \
	runtime/runc.c \
	runtime/runtime.h \
	runtime/table.c
