/* System-call events: named ones, raw ones with a number, and LTTng's compat variants of both. */
#include "read/vocabulary.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "base/text.h"
#include "read/syscall/arguments.h"

#define LINUX_AF_INET 2
#define LINUX_AF_INET6 10

static void finish_raw_exit(const struct binding *binding, struct draft *draft, struct chunk *chunk)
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

static void finish_raw_entry(const struct binding *binding, struct draft *draft,
			     struct chunk *chunk)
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
static void prepare_raw(struct binding *binding, const char *stem)
{
	enum arch arch = binding->info->machine.arch;

	prepare_marked(binding, stem);
	if (text_in_words(binding->name, "sys_enter sys_exit") &&
	    (!arch || arch_has_two_tables(arch)))
		binding->blank.syscall.abi = ABI_UNTOLD;
}

static void prepare_named(struct binding *binding, const char *stem)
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

#define ARGUMENT(n) FIELD("args", arguments[(n)-1], SLOT_64, .element = (n), .required = true)
#define PEER(port)                                                                             \
	FIELD(port, event.syscall.argument, SLOT_32), FIELD("v4addr", scratch[0], SLOT_ARRAY), \
		FIELD("v6addr", scratch[1], SLOT_ARRAY)
#define BLANK(kind_, flags_)                                     \
	{                                                        \
		.kind = (kind_), .flags = (flags_), .syscall = { \
			.fd = -1,                                \
			.second_fd = -1,                         \
			.abi = ABI_NATIVE,                       \
			.result = NO_RESULT                      \
		}                                                \
	}

/* clang-format off */
static const struct field_rule named_entry_rules[] = {
	FIELD("fd dfd fildes oldfd in_fd fd_in fdin olddfd ufd", event.syscall.fd, SLOT_32),
	FIELD("newfd out_fd fd_out fdout max_fd newdfd", event.syscall.second_fd, SLOT_32),
	FIELD("flags clone_flags unshare_flags type v4addr", event.syscall.flags, SLOT_32),
	FIELD("cmd family prot op call", event.syscall.command, SLOT_32),
	FIELD("filename pathname path oldname uname", event.syscall.text, SLOT_TEXT),
	FIELD("__filename_val __pathname_val __path_val __oldname_val", scratch[0], SLOT_TEXT),
	FIELD("newname __newname_val", scratch[1], SLOT_TEXT),
	FIELD("uaddr", event.syscall.address, SLOT_64),
	PEER("arg protocol dport"),
	{ 0 },
};

static const struct field_rule named_exit_rules[] = {
	FIELD("ret", event.syscall.result, SLOT_SIGNED_64),
	FIELD("fildes socket usockvec", event.syscall.fd, SLOT_32, .element = 1),
	FIELD("fildes socket usockvec", event.syscall.second_fd, SLOT_32, .element = 2),
	FIELD("family", event.syscall.command, SLOT_32),
	PEER("sport"),
	{ 0 },
};

const struct class_rule syscall_class_rules[] = {
	{ "sys_enter syscall_entry_unknown compat_syscall_entry_unknown sys_unknown compat_sys_unknown",
	  BLANK(EV_SYSCALL_ENTRY, EVENT_RAW_CALL),
	  FIELDS(NEEDED("id", event.syscall.call, SLOT_32),
		 ARGUMENT(1), ARGUMENT(2), ARGUMENT(3), ARGUMENT(4), ARGUMENT(5), ARGUMENT(6)),
	  finish_raw_entry, prepare_raw },
	{ "sys_exit syscall_exit_unknown compat_syscall_exit_unknown",
	  BLANK(EV_SYSCALL_EXIT, EVENT_RAW_CALL),
	  FIELDS(NEEDED("id", event.syscall.call, SLOT_32),
		 NEEDED("ret", event.syscall.result, SLOT_SIGNED_64)),
	  finish_raw_exit, prepare_raw },
	{ "exit_syscall", BLANK(EV_SYSCALL_EXIT, 0), named_exit_rules },
	/* Old LTTng's entry of exit_group, which the rule for sys_exit_* must not take. */
	{ "sys_enter_* sys_* compat_sys_*", BLANK(EV_SYSCALL_ENTRY, 0),
	  FIELDS(NEEDED("error_code", event.syscall.argument, SLOT_32)), NULL, prepare_named },
	{ "syscall_exit_* compat_syscall_exit_* sys_exit_*", BLANK(EV_SYSCALL_EXIT, 0),
	  named_exit_rules, NULL, prepare_named },
	{ "syscall_entry_* compat_syscall_entry_* sys_enter_* sys_* compat_sys_*",
	  BLANK(EV_SYSCALL_ENTRY, 0), named_entry_rules, NULL, prepare_named },
	{ 0 },
};
/* clang-format on */
