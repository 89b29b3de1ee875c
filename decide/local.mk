libruntier_a_SOURCES += decide/decide.c decide/decide.h
