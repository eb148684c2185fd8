#include "record/sockets.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "record/system.h"

enum column {
	INET_LOCAL = 1,
	INET_REMOTE = 2,
	INET_INODE = 9,
	UNIX_INODE = 6,
};

void socket_names_deinit(struct socket_names *sockets)
{
	map_deinit(&sockets->namespaces);
	map_deinit(&sockets->by_inode);
	text_list_deinit(&sockets->names);
}

/* Cuts `count` words off the line, and gives the rest. */
static const char *split_words(char *line, const char **words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		line = line ? line + strspn(line, " ") : NULL;
		words[i] = strsep(&line, " ") ?: "";
	}
	return line ?: "";
}

/* The kernel prints each 32 bits of the address as a number, then ":" and the port. */
static char *name_endpoint(const char *protocol, const char *endpoint)
{
	size_t count = strcspn(endpoint, ":") / 8;
	unsigned port = (unsigned)number_after_label(endpoint, ":", 16);
	char host[INET6_ADDRSTRLEN];
	uint32_t words[4];

	if (!port || (count != 1 && count != 4))
		return NULL;
	for (size_t i = 0; i < count; i++) {
		char digits[9] = "";

		memcpy(digits, endpoint + i * 8, 8);
		words[i] = (uint32_t)strtoul(digits, NULL, 16);
	}
	inet_ntop(count == 1 ? AF_INET : AF_INET6, words, host, sizeof(host));
	return memory_format(count == 1 ? "%.3s:%s:%u" : "%.3s:[%s]:%u", protocol, host, port);
}

static void add_name(struct socket_names *sockets, const char *inode, char *name)
{
	if (!name)
		return;
	map_set(&sockets->by_inode, strtoull(inode, NULL, 10), 0, (uint32_t)sockets->names.count);
	VEC_PUSH(&sockets->names, name);
}

static void read_tables(struct socket_names *sockets, pid_t owner)
{
	static const char *const tables[] = { "tcp", "tcp6", "udp", "udp6" };
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	const char *words[INET_INODE + 1];

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (char *rest = system_read(&storage, "/proc/%d/net/%s", owner, tables[i]);
		     rest;) {
			split_words(strsep(&rest, "\n"), words, INET_INODE + 1);
			add_name(sockets, words[INET_INODE],
				 name_endpoint(tables[i], words[INET_REMOTE])
					 ?: name_endpoint(tables[i], words[INET_LOCAL]));
		}
	}
	for (char *rest = system_read(&storage, "/proc/%d/net/unix", owner); rest;) {
		const char *path = split_words(strsep(&rest, "\n"), words, UNIX_INODE + 1);

		add_name(sockets, words[UNIX_INODE], *path ? memory_format("unix:%s", path) : NULL);
	}
}

const char *socket_names_find(struct socket_names *sockets, pid_t owner, uint64_t inode)
{
	CLEANUP(buffer_deinit) struct buffer link = { 0 };
	uint64_t namespace =
		number_after_label(system_read_link(&link, "/proc/%d/ns/net", owner), "[", 10);

	if (map_get(&sockets->namespaces, namespace, 0) == MAP_MISSING) {
		map_set(&sockets->namespaces, namespace, 0, 0);
		read_tables(sockets, owner);
	}

	uint32_t found = map_get(&sockets->by_inode, inode, 0);
	return found < sockets->names.count ? sockets->names.items[found] : NULL;
}
