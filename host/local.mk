libruntier_a_SOURCES += \
	host/cgroup.c host/cgroup.h host/cgroup_limits.c host/cgroup_pod.c host/cgroup_warm_up.c \
	host/firewall.c host/firewall.h \
	host/mounts.c host/mounts.h \
	host/namespace.c host/namespace.h \
	host/nft.c host/nft.h \
	host/node.c host/node.h \
	host/process.c host/process.h \
	host/record.c host/record.h host/record_format.c \
	host/stage.c host/stage.h \
	host/survey.c host/survey.h host/survey_binds.c host/survey_image.c
