libruntier_a_SOURCES += \
	spec/json.c spec/json.h spec/json_change.c spec/json_parse.c spec/json_print.c \
	spec/parse.c \
	spec/schema.c spec/schema.h \
	spec/spec.c spec/spec.h
