/*
 * A call is here if ordinary programs need it and it reaches no further than the caller's own
 * namespaces. Runtimes skip names that their architecture lacks.
 */
#include "seccomp/allowed.h"

#include <sched.h>
#include <sys/personality.h>
#include <sys/socket.h>

const struct allowed_group allowed_groups[] = {
	/* Descriptors and their data */
	{ .names = "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek "
	           "open openat openat2 creat close close_range dup dup2 dup3 fcntl ioctl flock "
	           "pipe pipe2 sendfile splice tee copy_file_range fallocate truncate ftruncate "
	           "fsync fdatasync sync syncfs sync_file_range fadvise64 readahead "
	           "io_setup io_destroy io_submit io_cancel io_getevents io_pgetevents cachestat" },
	/* Names and attributes of files */
	{ .names = "stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 "
	           "getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir mknod mknodat "
	           "link linkat unlink unlinkat symlink symlinkat readlink readlinkat "
	           "rename renameat renameat2 umask chmod fchmod fchmodat fchmodat2 "
	           "chown lchown fchown fchownat utime utimes utimensat futimesat "
	           "getxattr lgetxattr fgetxattr setxattr lsetxattr fsetxattr "
	           "listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr "
	           "getxattrat setxattrat listxattrat removexattrat statmount listmount" },
	/* Waiting for events */
	{ .names = "poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait "
	           "epoll_pwait epoll_pwait2 eventfd eventfd2 signalfd signalfd4 "
	           "inotify_init inotify_init1 inotify_add_watch inotify_rm_watch" },
	/* Memory */
	{ .names = "brk mmap munmap mremap mprotect madvise msync mincore membarrier memfd_create "
	           "mlock mlock2 munlock mlockall munlockall pkey_alloc pkey_free pkey_mprotect "
	           "map_shadow_stack mseal remap_file_pages process_mrelease" },
	/* Processes and threads */
	{ .names = "fork vfork execve execveat exit exit_group wait4 waitid getpid getppid gettid "
	           "getpgid setpgid getpgrp getsid setsid prctl arch_prctl set_tid_address rseq "
	           "futex futex_waitv futex_wait futex_wake futex_requeue "
	           "set_robust_list get_robust_list pidfd_open "
	           "getrlimit setrlimit prlimit64 getrusage times" },
	/* Debuggers, which see only the container's own processes */
	{ .names = "ptrace process_vm_readv process_vm_writev" },
	/* The kernel has a process make this call when the host traces it */
	{ .names = "uretprobe" },
	/* Scheduling */
	{ .names = "sched_yield sched_getaffinity sched_setaffinity sched_getparam sched_setparam "
	           "sched_getscheduler sched_setscheduler sched_getattr sched_setattr "
	           "sched_get_priority_min sched_get_priority_max sched_rr_get_interval "
	           "getpriority setpriority ioprio_get ioprio_set getcpu" },
	/* Signals */
	{ .names = "kill tkill tgkill pidfd_send_signal rt_sigaction rt_sigprocmask rt_sigreturn "
	           "rt_sigpending rt_sigsuspend rt_sigtimedwait rt_sigqueueinfo rt_tgsigqueueinfo "
	           "sigaltstack pause restart_syscall" },
	/* Credentials, which without capabilities can only be given up, and self-confinement */
	{ .names = "getuid geteuid getresuid getgid getegid getresgid getgroups setuid setreuid "
	           "setresuid setfsuid setgid setregid setresgid setfsgid setgroups capget capset "
	           "seccomp landlock_create_ruleset landlock_add_rule landlock_restrict_self" },
	/* Time, and facts about the system */
	{ .names = "clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time alarm "
	           "getitimer setitimer timer_create timer_delete timer_settime timer_gettime "
	           "timer_getoverrun timerfd_create timerfd_settime timerfd_gettime "
	           "uname sysinfo getrandom" },
	/* Sockets, once made */
	{ .names = "socketpair bind listen accept accept4 connect shutdown getsockname getpeername "
	           "getsockopt setsockopt sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg" },
	/* System V and POSIX IPC */
	{ .names = "shmget shmat shmdt shmctl semget semop semtimedop semctl "
	           "msgget msgsnd msgrcv msgctl "
	           "mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr" },

	{ .only_32bit = true,
	  .names = "_llseek _newselect mmap2 fcntl64 stat64 lstat64 fstat64 fstatat64 statfs64 "
	           "fstatfs64 truncate64 ftruncate64 sendfile64 fadvise64_64 arm_fadvise64_64 "
	           "arm_sync_file_range ugetrlimit waitpid socketcall ipc send recv "
	           "sigreturn sigaction sigprocmask set_thread_area get_thread_area set_tls "
	           "cacheflush modify_ldt chown32 lchown32 fchown32 getuid32 geteuid32 getresuid32 "
	           "getgid32 getegid32 getresgid32 getgroups32 setuid32 setreuid32 setresuid32 "
	           "setfsuid32 setgid32 setregid32 setresgid32 setfsgid32 setgroups32 "
	           "clock_gettime64 clock_getres_time64 clock_nanosleep_time64 futex_time64 "
	           "ppoll_time64 pselect6_time64 recvmmsg_time64 rt_sigtimedwait_time64 "
	           "semtimedop_time64 mq_timedsend_time64 mq_timedreceive_time64 utimensat_time64 "
	           "sched_rr_get_interval_time64 timer_settime64 timer_gettime64 "
	           "timerfd_settime64 timerfd_gettime64 io_pgetevents_time64" },

	{ .capability = "CAP_SYS_ADMIN", .names = "mount umount2 sethostname setdomainname" },
	{ .capability = "CAP_SYS_CHROOT", .names = "chroot" },
	{ .capability = "CAP_SYS_NICE", .names = "get_mempolicy set_mempolicy mbind" },
	{ .capability = "CAP_SYS_PTRACE", .names = "kcmp pidfd_getfd process_madvise" },
	{ .capability = "CAP_SYS_TIME",
	  .names = "adjtimex clock_adjtime clock_settime settimeofday" },
	{ 0 },
};

#define NEW_NAMESPACES                                                                             \
	(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | \
	 CLONE_NEWCGROUP)

const struct allowed_case allowed_cases[] = {
	{ "clone", .first_argument = { CONDITION_MASKED, 0, NEW_NAMESPACES } },
	{ "socket", .first_argument = { CONDITION_EQ, AF_UNIX, 0 } },
	/* The kernel makes a packet socket of type SOCK_PACKET, 10. The usual ones are below 8. */
	{ "socket", { CONDITION_EQ, AF_INET, 0 }, { CONDITION_MASKED, 0, 8 } },
	{ "socket", .first_argument = { CONDITION_EQ, AF_INET6, 0 } },
	{ "socket", .first_argument = { CONDITION_EQ, AF_NETLINK, 0 } },
	{ "personality", .first_argument = { CONDITION_EQ, PER_LINUX, 0 } },
	{ "personality", .first_argument = { CONDITION_EQ, PER_LINUX32, 0 } },
	{ "personality", .first_argument = { CONDITION_EQ, 0xffffffff, 0 } }, /* Only asks. */
	{ 0 },
};

const char allowed_never[] = "unshare setns mount umount2 pivot_root chroot sethostname bpf "
                             "perf_event_open userfaultfd keyctl add_key request_key "
                             "io_uring_setup io_uring_enter io_uring_register";
