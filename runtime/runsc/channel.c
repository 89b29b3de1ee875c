#include "runtime/runsc/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/path.h"

/* One descriptor, behind the few bytes that a stream needs to carry it. */
struct parcel {
	struct msghdr message;
	struct iovec content;
	char name[16];
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static int open_socket(struct arena *arena, const char *path, bool listening)
{
	AUTO_CLOSE int folder = open(path_parent(arena, path), O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const struct sockaddr *any = (const struct sockaddr *)&address;

	if (folder < 0)
		return -1;
	if (snprintf(address.sun_path, sizeof(address.sun_path), "%s/%s",
	             file_fd_link(arena, folder),
	             path_base(path)) >= (int)sizeof(address.sun_path)) {
		errno = ENAMETOOLONG;
		return -1;
	}

	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (listening ? SOCK_NONBLOCK : 0), 0);

	if (fd >= 0 && (listening ? bind(fd, any, sizeof(address)) < 0 || listen(fd, SOMAXCONN) < 0
	                          : connect(fd, any, sizeof(address)) < 0))
		file_close(&fd);
	return fd;
}

int channel_listen(struct arena *arena, const char *path, struct error *err)
{
	int fd = open_socket(arena, path, true);

	if (fd < 0)
		error_errno(err, "cannot listen on %s", path);
	return fd;
}

int channel_connect(struct arena *arena, const char *path, struct error *err)
{
	int fd = open_socket(arena, path, false);

	if (fd < 0)
		error_errno(err, "cannot connect to %s", path);
	return fd;
}

static struct cmsghdr *parcel_init(struct parcel *parcel)
{
	*parcel = (struct parcel){ .name = "terminal" };
	parcel->content = (struct iovec){ parcel->name, sizeof(parcel->name) };
	parcel->message = (struct msghdr){ .msg_iov = &parcel->content,
		                           .msg_iovlen = 1,
		                           .msg_control = parcel->control,
		                           .msg_controllen = sizeof(parcel->control) };
	return CMSG_FIRSTHDR(&parcel->message);
}

int channel_new_terminal(struct error *err)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);

	if (master < 0 || unlockpt(master) < 0) {
		error_errno(err, "cannot make a terminal");
		file_close(&master);
	}
	return master;
}

int channel_take_terminal(int listener, struct error *err)
{
	AUTO_CLOSE int sender = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	struct parcel parcel;
	struct cmsghdr *header = parcel_init(&parcel);
	int master = -1;

	if (sender >= 0 && recvmsg(sender, &parcel.message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) > 0 &&
	    header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof(master)))
		memcpy(&master, CMSG_DATA(header), sizeof(master));
	else
		error_set(err, "runsc sent no terminal");
	return master;
}

int channel_give_terminal(struct arena *arena, int master, const char *console_socket,
                          struct error *err)
{
	AUTO_CLOSE int engine = channel_connect(arena, console_socket, err);
	struct parcel parcel;
	struct cmsghdr *header = parcel_init(&parcel);

	if (engine < 0)
		return -1;
	parcel.content.iov_len = strlen(parcel.name);
	header->cmsg_len = CMSG_LEN(sizeof(master));
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(header), &master, sizeof(master));

	int terminal = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);

	if (terminal < 0 || sendmsg(engine, &parcel.message, MSG_NOSIGNAL) < 0) {
		error_errno(err, "cannot send a terminal to %s", console_socket);
		file_close(&terminal);
	}
	return terminal;
}
