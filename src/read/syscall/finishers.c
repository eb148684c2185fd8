/* Finishes the entries and exits of system calls. */
#include <arpa/inet.h>
#include <stdio.h>

#include "base/text.h"
#include "read/events/finishers.h"
#include "read/syscall/arguments.h"

#define LINUX_AF_INET 2
#define LINUX_AF_INET6 10

void finish_raw_exit(const struct binding *binding, struct draft *draft, struct chunk *chunk)
{
	struct syscall_fields *call = &draft->event.syscall;

	call->argument = call->call;
	call->number = (uint16_t)call->call;
	/* A return from a signal handler has forgotten its number. */
	if ((int32_t)call->call == -1)
		call->call = CALL_ANY;
	else
		call->call = call_from_number(binding->info->machine.arch, call->abi == ABI_COMPAT,
					      call->call);
}

void finish_raw_entry(const struct binding *binding, struct draft *draft, struct chunk *chunk)
{
	call_read_entry(&draft->event.syscall, binding->info->machine.arch, draft->arguments);
}

static void finish_socketcall(const struct binding *binding, struct draft *draft,
			      struct chunk *chunk)
{
	struct syscall_fields *call = &draft->event.syscall;

	call->call = call_behind_socketcall(call->command);
	call->command = 0;
}

static void finish_unlisted(const struct binding *binding, struct draft *draft, struct chunk *chunk)
{
	static const char *const prefixes[] = { "compat_",    "syscall_entry_", "syscall_exit_",
						"sys_enter_", "sys_exit_",	"sys_" };
	const char *name = binding->name;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		name = text_after(name, prefixes[i]) ?: name;
	draft->event.syscall.text = chunk_add_text(chunk, name, strlen(name));
}

/* LTTng gives the peer of connect and accept in pieces. */
static void finish_peer(const struct binding *binding, struct draft *draft, struct chunk *chunk)
{
	struct syscall_fields *call = &draft->event.syscall;
	const struct integer_array *v4 = arena_at(chunk->arena.data, draft->scratch[0]);
	const struct integer_array *v6 = arena_at(chunk->arena.data, draft->scratch[1]);
	char host[INET6_ADDRSTRLEN], peer[INET6_ADDRSTRLEN + 16];
	uint8_t bytes[16];
	int length;

	if (call->command == LINUX_AF_INET && (v4 ? v4->count == 4 : call->flags != 0)) {
		/* Before LTTng 2.6 the address is one integer. */
		for (size_t i = 0; i < 4; i++)
			bytes[i] = (uint8_t)(v4 ? v4->items[i] : call->flags >> (24 - 8 * i));
		length = snprintf(peer, sizeof(peer), "%s:%u",
				  inet_ntop(AF_INET, bytes, host, sizeof(host)), call->argument);
	} else if (call->command == LINUX_AF_INET6 && v6 && v6->count == 8) {
		for (size_t i = 0; i < 16; i++)
			bytes[i] = (uint8_t)(v6->items[i / 2] >> (i % 2 ? 0 : 8));
		length = snprintf(peer, sizeof(peer), "[%s]:%u",
				  inet_ntop(AF_INET6, bytes, host, sizeof(host)), call->argument);
	} else {
		return;
	}
	call->text = chunk_add_text(chunk, peer, (size_t)length);
}

/* Whether a dot stands where UTF-8 needs the rest of a character. */
static bool has_broken_character(const char *path)
{
	unsigned owed = 0;

	for (const uint8_t *at = (const uint8_t *)path; *at; at++) {
		if (owed && *at == '.')
			return true;
		if (*at >= 0xc0)
			owed = 1 + (*at >= 0xe0) + (*at >= 0xf0);
		else
			owed = owed && *at >= 0x80 ? owed - 1 : 0;
	}
	return false;
}

/* The kernel cuts its copy of a long path with "...", and has dots for bytes from 0x80 to 0x9f. */
static void finish_copied_path(const struct binding *binding, struct draft *draft,
			       struct chunk *chunk)
{
	const char *path = arena_at(chunk->arena.data, draft->scratch[0]);

	if (!path || !*path)
		return;
	draft->event.syscall.text = draft->scratch[0];
	draft->event.syscall.text_is_partial =
		text_length_before(path, "...") || has_broken_character(path);
}

/* The file that symlink makes is its second name; the first is only the link's content. */
static void finish_symlink(const struct binding *binding, struct draft *draft, struct chunk *chunk)
{
	struct syscall_fields *call = &draft->event.syscall;

	call->fd = call->second_fd;
	call->text = 0;
	draft->scratch[0] = draft->scratch[1];
	if (binding->info->dialect.lttng_version)
		call->text = draft->scratch[0];
	else
		finish_copied_path(binding, draft, chunk);
}

static void prepare_marked(struct binding *binding, const char *stem)
{
	if (text_after(binding->name, "compat_"))
		binding->blank.syscall.abi = ABI_COMPAT;
}

/* Only the kernel's own raw events take the calls of all programs. */
void prepare_raw_call(struct binding *binding, const char *stem)
{
	enum arch arch = binding->info->machine.arch;

	prepare_marked(binding, stem);
	if (text_in_words(binding->name, "sys_enter sys_exit") &&
	    (!arch || arch_has_two_tables(arch)))
		binding->blank.syscall.abi = ABI_UNTOLD;
}

void prepare_named_call(struct binding *binding, const char *stem)
{
	uint32_t call = call_from_name(stem);

	prepare_marked(binding, stem);
	binding->blank.syscall.call = call;
	if (call == CALL_openat2)
		binding->blank.syscall.flags = UNTOLD_OPEN_FLAGS;
	if (call == CALL_BY_NAME)
		binding->finish = finish_unlisted;
	else if (call == CALL_socketcall && binding->blank.kind == EV_SYSCALL_ENTRY)
		binding->finish = finish_socketcall;
	else if (call == CALL_symlink || call == CALL_symlinkat)
		binding->finish = finish_symlink;
	else if (!binding->info->dialect.lttng_version)
		binding->finish =
			binding->blank.kind == EV_SYSCALL_ENTRY ? finish_copied_path : NULL;
	else if (call == CALL_connect || call == CALL_accept || call == CALL_accept4)
		binding->finish = finish_peer;
}
