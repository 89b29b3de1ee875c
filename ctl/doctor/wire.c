#include "ctl/doctor/wire.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <net/if.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>

#include "host/namespace.h"

#define OWN_NAMESPACE "/proc/thread-self/ns/net"
#define INTERFACE "eth0"
#define CONTAINER_ADDRESS "192.0.2.1"

int wire_new_namespace(struct error *err)
{
	AUTO_CLOSE int host = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);

	if (host < 0 || unshare(CLONE_NEWNET) < 0) {
		error_errno(err, "cannot make a network namespace");
		return -1;
	}

	int made = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);

	if (made < 0)
		error_errno(err, "cannot open a network namespace");
	/* Whatever came next would take this one for the host's. */
	if (setns(host, CLONE_NEWNET) < 0)
		abort();
	return made;
}

static void describe_pair(struct nlmsghdr *message, int peer)
{
	message->nlmsg_type = RTM_NEWLINK;
	message->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE | NLM_F_EXCL;
	mnl_nlmsg_put_extra_header(message, sizeof(struct ifinfomsg));
	mnl_attr_put_strz(message, IFLA_IFNAME, INTERFACE);

	struct nlattr *link = mnl_attr_nest_start(message, IFLA_LINKINFO);

	mnl_attr_put_strz(message, IFLA_INFO_KIND, "veth");

	struct nlattr *data = mnl_attr_nest_start(message, IFLA_INFO_DATA);
	struct nlattr *other = mnl_attr_nest_start(message, VETH_INFO_PEER);

	mnl_nlmsg_put_extra_header(message, sizeof(struct ifinfomsg));
	mnl_attr_put_strz(message, IFLA_IFNAME, INTERFACE);
	mnl_attr_put_u32(message, IFLA_NET_NS_FD, (uint32_t)peer);
	mnl_attr_nest_end(message, other);
	mnl_attr_nest_end(message, data);
	mnl_attr_nest_end(message, link);
}

static bool add_pair(int peer, struct error *err)
{
	_Alignas(struct nlmsghdr) char buffer[4096] = "";
	struct nlmsghdr *message = mnl_nlmsg_put_header(buffer);
	struct mnl_socket *kernel = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
	ssize_t size = -1;

	if (!kernel)
		return error_errno(err, "cannot open a netlink socket");
	describe_pair(message, peer);
	if (mnl_socket_sendto(kernel, message, message->nlmsg_len) > 0)
		size = mnl_socket_recvfrom(kernel, buffer, sizeof(buffer));

	bool made = (size > 0 && mnl_cb_run(buffer, (size_t)size, 0, 0, NULL, NULL) >= 0) ||
	            error_errno(err, "cannot make a veth pair");

	mnl_socket_close(kernel);
	return made;
}

static struct sockaddr_in endpoint(const char *address, uint16_t port)
{
	struct sockaddr_in result = { .sin_family = AF_INET, .sin_port = htons(port) };

	inet_pton(AF_INET, address, &result.sin_addr);
	return result;
}

/* The address's class gives it a /24. */
static bool bring_up(const char *address, struct error *err)
{
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	struct ifreq up = { .ifr_name = INTERFACE, .ifr_flags = IFF_UP };
	struct ifreq assign = { .ifr_name = INTERFACE };
	struct sockaddr_in own = endpoint(address, 0);

	memcpy(&assign.ifr_addr, &own, sizeof(own));
	return (fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &loopback) == 0 &&
	        ioctl(fd, SIOCSIFADDR, &assign) == 0 && ioctl(fd, SIOCSIFFLAGS, &up) == 0) ||
	       error_errno(err, "cannot give a veth the address %s", address);
}

static bool set_up_container(void *context, struct error *err)
{
	const struct wire *wire = context;

	return add_pair(wire->peer, err) && bring_up(CONTAINER_ADDRESS, err);
}

/* The kernel completes a connection by itself, so nobody has to accept it. */
static bool set_up_peer(void *context, struct error *err)
{
	struct wire *wire = context;
	struct sockaddr_in own = endpoint(WIRE_PEER, WIRE_PORT);

	if (!bring_up(WIRE_PEER, err))
		return false;
	wire->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	return (wire->listener >= 0 &&
	        bind(wire->listener, (struct sockaddr *)&own, sizeof(own)) == 0 &&
	        listen(wire->listener, 1) == 0) ||
	       error_errno(err, "cannot listen on " WIRE_PEER);
}

bool wire_make(struct arena *arena, struct wire *wire, struct error *err)
{
	return (wire->container = wire_new_namespace(err)) >= 0 &&
	       (wire->peer = wire_new_namespace(err)) >= 0 &&
	       namespace_run_in_network(file_fd_link(arena, wire->container), set_up_container,
	                                wire, err) &&
	       namespace_run_in_network(file_fd_link(arena, wire->peer), set_up_peer, wire, err);
}

void wire_close(struct wire *wire)
{
	file_close(&wire->listener);
	file_close(&wire->peer);
	file_close(&wire->container);
}
