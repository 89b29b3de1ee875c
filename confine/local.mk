libruntier_a_SOURCES += \
	confine/events.c confine/events.h \
	confine/execs.c confine/execs.h \
	confine/network.c confine/network.h \
	confine/totals.c confine/totals.h \
	confine/tally.c confine/tally.h
