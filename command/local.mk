libruntier_a_SOURCES += \
	command/command.c command/command.h \
	command/grammar.c command/grammar.h
