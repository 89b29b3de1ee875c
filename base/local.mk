libruntier_a_SOURCES += \
	base/arena.c base/arena.h \
	base/clock.c base/clock.h \
	base/error.c base/error.h \
	base/fds.c base/fds.h \
	base/file.c base/file.h \
	base/path.c base/path.h \
	base/spawn.c base/spawn.h \
	base/strv.c base/strv.h \
	base/text.c base/text.h
