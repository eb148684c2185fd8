/* Sends 1, 2, 4 and 8 bytes to its own sockets, whose addresses all have bytes outside ASCII. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

static void send_to_self(const void *address, socklen_t length, size_t size_bytes)
{
	int fd = socket(((const struct sockaddr *)address)->sa_family, SOCK_DGRAM, 0);

	if (bind(fd, address, length) || connect(fd, address, length) ||
	    write(fd, "12345678", size_bytes) < 0)
		exit(1);
}

int main(void)
{
	struct sockaddr_in v4 = { AF_INET, htons(200), { inet_addr("127.0.0.200") } };
	struct sockaddr_in6 v6 = { AF_INET6, htons(201) };
	struct sockaddr_un path = { AF_UNIX, "/tmp/caf\u00e9" }, longest = { AF_UNIX };

	inet_pton(AF_INET6, "::ffff:127.0.0.201", &v6.sin6_addr);
	for (int i = 0; i < 53; i++)
		memcpy(longest.sun_path + 1 + 2 * i, "\u00fc", 2);
	longest.sun_path[107] = '!';
	send_to_self(&v4, sizeof(v4), 1);
	send_to_self(&v6, sizeof(v6), 2);
	send_to_self(&path, sizeof(path), 4);
	send_to_self(&longest, sizeof(longest), 8);
	return 0;
}
