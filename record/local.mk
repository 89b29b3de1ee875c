libruntier_a_SOURCES += record/format.c record/record.c record/record.h
