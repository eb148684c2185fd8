/* Sockets on the loopback interface, and pipes. */
#include "workload.h"

enum link {
	TCP4,
	TCP6,
	UDP4,
	UNIX
};
#define REPLY_SIZE 16

struct endpoint {
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_un un;
	} addr;
	socklen_t len;
	long request_size;
	char name[96];
	int fd;
};

/* Makes a socket for LINK, and works out the server's address. */
static struct endpoint endpoint(enum link link)
{
	struct endpoint e = { .request_size = P.net_size + 10 * link };
	int port = P.port + link;

	if (link == UNIX) {
		e.addr.un.sun_family = AF_UNIX;
		snprintf(e.addr.un.sun_path, sizeof(e.addr.un.sun_path), "%s", path("socket"));
		e.len = sizeof(e.addr.un);
		snprintf(e.name, sizeof(e.name), "unix:%.90s", e.addr.un.sun_path);
	} else if (link == TCP6) {
		e.addr.v6 = (struct sockaddr_in6){ .sin6_family = AF_INET6,
						   .sin6_port = htons(port),
						   .sin6_addr = in6addr_loopback };
		e.len = sizeof(e.addr.v6);
		snprintf(e.name, sizeof(e.name), "tcp:[::1]:%d", port);
	} else {
		e.addr.v4 = (struct sockaddr_in){ .sin_family = AF_INET,
						  .sin_port = htons(port),
						  .sin_addr = { htonl(INADDR_LOOPBACK) } };
		e.len = sizeof(e.addr.v4);
		snprintf(e.name, sizeof(e.name), "%s:127.0.0.1:%d", link == UDP4 ? "udp" : "tcp",
			 port);
	}
	e.fd = OK(socket(e.addr.any.sa_family, link == UDP4 ? SOCK_DGRAM : SOCK_STREAM, 0));
	return e;
}

/* TCP4 uses read/write, TCP6 and UDP recvfrom/sendto, UNIX recvmsg/sendmsg. */
static void net_send(enum link link, struct endpoint *e, long size)
{
	struct iovec iov = { buf, size };
	struct msghdr msg = { .msg_iov = &iov, .msg_iovlen = 1 };
	long n;

	if (link == TCP4)
		n = put(e->fd, e->name, size);
	else if (link == UNIX)
		n = count(e->name, "sendmsg", 'w', sendmsg(e->fd, &msg, 0));
	else
		n = count(e->name, "sendto", 'w',
			  sendto(e->fd, buf, size, 0, link == UDP4 ? &e->addr.any : NULL,
				 link == UDP4 ? e->len : 0));
	MUST(n == size);
}

static void net_receive(enum link link, struct endpoint *e, long size)
{
	for (long n; size > 0; size -= n) {
		struct iovec iov = { buf, size };
		struct msghdr msg = { .msg_iov = &iov, .msg_iovlen = 1 };

		if (link == TCP4)
			n = get(e->fd, e->name, size);
		else if (link == UNIX)
			n = count(e->name, "recvmsg", 'r', recvmsg(e->fd, &msg, 0));
		else /* for UDP this stores the address to answer to */
			n = count(e->name, "recvfrom", 'r',
				  recvfrom(e->fd, buf, size, 0, link == UDP4 ? &e->addr.any : NULL,
					   link == UDP4 ? &e->len : NULL));
		MUST(n > 0);
	}
}

/* Every request is answered before the next one, so UDP drops nothing. */
static void net_server(long link)
{
	struct endpoint e = endpoint(link);
	int on = 1;

	if (link == UNIX)
		unlink(e.addr.un.sun_path);
	OK(setsockopt(e.fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	OK(bind(e.fd, &e.addr.any, e.len));
	if (link != UDP4)
		OK(listen(e.fd, 1));
	self->ready = 1;
	if (link == TCP4)
		e.fd = OK(accept(e.fd, &e.addr.any, &e.len));
	else if (link != UDP4)
		e.fd = OK(accept4(e.fd, &e.addr.any, &e.len, SOCK_CLOEXEC));
	for (long i = 0; i < P.net_calls; i++) {
		net_receive(link, &e, e.request_size);
		net_send(link, &e, REPLY_SIZE);
	}
	close(e.fd);
}

static void net_client(long link)
{
	struct endpoint e = endpoint(link);

	if (link != UDP4)
		OK(connect(e.fd, &e.addr.any, e.len));
	for (long i = 0; i < P.net_calls; i++) {
		net_send(link, &e, e.request_size);
		net_receive(link, &e, REPLY_SIZE);
	}
	close(e.fd);
}

static void pipe_writer(long fd)
{
	for (long i = 0; i < P.net_calls; i++)
		put(fd, "pipe", P.net_size);
}

static void pipe_reader(long fd)
{
	while (get(fd, "pipe", PAGE))
		;
}

void scenario_net(void)
{
	static const char *const names[] = { "tcp4", "tcp6", "udp", "unix" };
	struct task *t;
	int p[2];

	for (size_t link = 0; link < LEN(names); link++) {
		await_ready(t = start(fmt("wl-%s-srv", names[link]), ANY_CPU, net_server, link));
		run(fmt("wl-%s-cli", names[link]), ANY_CPU, net_client, link);
		finish(t);
	}
	OK(pipe(p));
	t = start("wl-pipe-wr", ANY_CPU, pipe_writer, p[1]);
	close(p[1]);
	run("wl-pipe-rd", ANY_CPU, pipe_reader, p[0]);
	close(p[0]);
	finish(t);
}
