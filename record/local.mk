libruntier_a_SOURCES += record/audit.c record/audit.h record/format.c record/record.c record/record.h
