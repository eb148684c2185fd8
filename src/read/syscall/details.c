/* The probes of `kblame record`, which read what a system call passes by pointer. */
#include <arpa/inet.h>
#include <stdio.h>

#include "read/vocabulary.h"

#define LINUX_AF_UNIX 1
#define LINUX_AF_INET 2
#define LINUX_AF_INET6 10
/* The bytes of a sockaddr after its family, up to the end of an IPv6 address. */
#define START_BYTES 22
#define IPV4_AT 2
#define IPV6_AT 6
#define FAMILY_BYTES 2
#define LONGEST_UNIX_NAME 108

/* The kernel's copy does not end where the name does, so the length decides. */
static int format_address(const struct syscall_fields *call, const uint8_t *start, const char *rest,
			  char *into, size_t size_bytes)
{
	int name_bytes = (int)MIN(call->argument, FAMILY_BYTES + LONGEST_UNIX_NAME) - FAMILY_BYTES;
	unsigned port = (unsigned)start[0] << 8 | start[1];
	char host[INET6_ADDRSTRLEN];

	if (call->command == LINUX_AF_INET)
		return snprintf(into, size_bytes, "%s:%u",
				inet_ntop(AF_INET, start + IPV4_AT, host, sizeof(host)), port);
	if (call->command == LINUX_AF_INET6)
		return snprintf(into, size_bytes, "[%s]:%u",
				inet_ntop(AF_INET6, start + IPV6_AT, host, sizeof(host)), port);
	if (call->command == LINUX_AF_UNIX && name_bytes > 0)
		return snprintf(into, size_bytes, "%c%.*s", start[0] ?: '@', name_bytes - 1, rest);
	return 0;
}

static void finish_address(const struct binding *binding, struct draft *draft, struct chunk *chunk)
{
	const struct integer_array *bytes = arena_at(chunk->arena.data, draft->scratch[0]);
	const char *rest = arena_at(chunk->arena.data, draft->scratch[1]);
	uint8_t start[START_BYTES] = { 0 };
	char text[LONGEST_UNIX_NAME + 1];

	for (size_t i = 0; bytes && i < MIN(bytes->count, START_BYTES); i++)
		start[i] = (uint8_t)bytes->items[i];

	int length = format_address(&draft->event.syscall, start, rest ?: "", text, sizeof(text));
	if (length > 0)
		draft->event.syscall.text = chunk_add_text(chunk, text, (size_t)length);
}

#define BLANK(detail)                                                               \
	{                                                                           \
		.kind = EV_SYSCALL_DETAIL, .syscall = {.call = (detail), .fd = -1 } \
	}

static const struct field_rule address_rules[] = {
	NEEDED("family", event.syscall.command, SLOT_32),
	NEEDED("length", event.syscall.argument, SLOT_32),
	NEEDED("start", scratch[0], SLOT_ARRAY),
	FIELD("rest", scratch[1], SLOT_TEXT),
	{ 0 },
};

/* clang-format off */
const struct class_rule detail_class_rules[] = {
	{ "kblame_*_path", BLANK(DETAIL_PATH), FIELDS(NEEDED("path", event.syscall.text, SLOT_TEXT)) },
	{ "kblame_connect_address", BLANK(DETAIL_DESTINATION), address_rules, finish_address },
	{ "kblame_peer_address", BLANK(DETAIL_PEER), address_rules, finish_address },
	{ "kblame_new_fd", BLANK(DETAIL_NEW_FD), FIELDS(NEEDED("fd", event.syscall.fd, SLOT_32)) },
	{ 0 },
};
/* clang-format on */
