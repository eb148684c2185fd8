/*
 * System calls: raw ones with a number, named ones, and LTTng's compat variants of both. The probes
 * of `kblame record` add details that a call passes by pointer.
 */
#pragma once

#include "read/events/parts.h"

enum syscall_detail {
	DETAIL_PATH,	    /* text */
	DETAIL_DESTINATION, /* text and command, of the address that a socket connects to */
	DETAIL_PEER,	    /* the same, of an address that the call returns */
	DETAIL_NEW_FD,	    /* fd */
	DETAIL_FLAGS,	    /* flags, of openat2 or socketcall */
	DETAIL_ARGUMENTS,   /* fd, second_fd and flags: the first three that socketcall passes on */
	DETAIL_ABI,	    /* abi, of the program that process fd runs; at any time */
};

/* Which table a call's number is from. With the first two, see read/syscall/arguments.h. */
enum call_abi {
	ABI_UNTOLD,
	ABI_SEEMS_COMPAT,
	ABI_NATIVE,
	ABI_COMPAT, /* a 32-bit call to a 64-bit kernel */
};

#define NO_RESULT INT64_MIN

/*
 * The call that thread `pid` was in before its first event. number: since when; flags: its enum
 * call_abi; text: the members from fd to argument below and the address in hexadecimal, and its
 * name.
 */
#define NOTE_OPEN_CALL 23

/*
 * Arguments by the part they play, whatever their position. On exit, fd and second_fd are the
 * descriptors that pipe or socketpair made.
 */
struct syscall_fields {
	uint32_t call; /* see read/syscall/calls.h */
	int32_t fd, second_fd;
	uint32_t flags;	   /* also a socket's type; of futex, 0 if there is no time-out */
	uint32_t command;  /* of fcntl, ioctl or futex; an address family */
	uint32_t argument; /* of mremap, the new size in KiB */
	arena_ref text;	   /* a path, or a peer's address */
	uint16_t number;   /* of a raw call, its low bits */
	uint8_t abi;
	bool text_is_partial; /* the tracer cut or garbled the path */
	union {
		int64_t result;	  /* on exit */
		uint64_t address; /* on entry to futex or mremap */
	};
};

#define FD_WORKING_DIRECTORY (-100) /* AT_FDCWD */

/* Belongs to the table at fd_table, or else to process pid. */
struct known_fd_fields {
	uint64_t fd_table;
	int32_t pid;
	int32_t fd;
	uint32_t flags;
	arena_ref path;
};

/* clang-format off */
#define CALL_BLANK \
	.blank.syscall = { .fd = -1, .second_fd = -1, .abi = ABI_NATIVE, .result = NO_RESULT }

#define RAW_CALL .blank.flags = EVENT_RAW_CALL, CALL_BLANK, .prepare = prepare_raw_call

#define NAMED_CALL(names) .reads = (names), CALL_BLANK, .prepare = prepare_named_call

#define RAW_ARGUMENT(n) FIELD("args", arguments[(n)-1], SLOT_64, .element = (n), .required = true)

#define PEER_FIELDS(port) \
	FIELD(port, event.syscall.argument, SLOT_32), FIELD("v4addr", scratch[0], SLOT_ARRAY), \
	FIELD("v6addr", scratch[1], SLOT_ARRAY)

#define NAMED_EXIT_FIELDS \
	FIELDS(FIELD("ret", event.syscall.result, SLOT_SIGNED_64), \
	       FIELD("fildes socket usockvec", event.syscall.fd, SLOT_32, .element = 1), \
	       FIELD("fildes socket usockvec", event.syscall.second_fd, SLOT_32, .element = 2), \
	       FIELD("family", event.syscall.command, SLOT_32), PEER_FIELDS("sport"))

#define DETAIL_EVENT(names, detail, ...) \
	.reads = (names), .traits = IS_PROBE, .blank.syscall = { .call = (detail), .fd = -1 }, \
	FIELDS(__VA_ARGS__)

#define ADDRESS_WORD(n) NEEDED("w" #n, counters[n], SLOT_64)

#define ADDRESS_EVENTS(ALSO, name, detail) \
	ALSO(EV_SYSCALL_DETAIL, .finish = finish_address, \
	     DETAIL_EVENT(name, detail, NEEDED("family", event.syscall.command, SLOT_32), \
			  NEEDED("length", event.syscall.argument, SLOT_32), \
			  NEEDED("first", scratch[0], SLOT_32), \
			  ADDRESS_WORD(0), ADDRESS_WORD(1), ADDRESS_WORD(2), ADDRESS_WORD(3), \
			  ADDRESS_WORD(4), ADDRESS_WORD(5), ADDRESS_WORD(6), ADDRESS_WORD(7), \
			  ADDRESS_WORD(8), ADDRESS_WORD(9), ADDRESS_WORD(10), ADDRESS_WORD(11), \
			  ADDRESS_WORD(12), ADDRESS_WORD(13))) \
	ALSO(EV_SYSCALL_DETAIL, .finish = finish_old_address, \
	     DETAIL_EVENT(name, detail, NEEDED("family", event.syscall.command, SLOT_32), \
			  NEEDED("length", event.syscall.argument, SLOT_32), \
			  NEEDED("start", scratch[0], SLOT_ARRAY), \
			  FIELD("rest", scratch[1], SLOT_TEXT)))

/*
 * accept() need not ask for the address, so it is also read from the new struct sock. It comes in
 * halves, as `perf data convert` refuses a file in which a probe has an array.
 */
#define ACCEPTED_PEER_EVENT(ALSO) \
	ALSO(EV_SYSCALL_DETAIL, .finish = finish_accepted, .filter = "(family == 2 || family == 10)", \
	     PROBED_AT({ "security_sock_graft", \
			 "family=+{#sock_common.skc_family}($arg1):u16 " \
			 "first=+{#sock_common.skc_family}($arg1):u8 " \
			 "port=+{#sock_common.skc_dport}($arg1):x16 " \
			 "v4=+{#sock_common.skc_daddr}($arg1):x32 " \
			 "v6a=+{#sock_common.skc_v6_daddr}($arg1):x64 " \
			 "v6b=+{#sock_common.skc_v6_daddr.in6_u.u6_addr8[8]}($arg1):x64" }), \
	     DETAIL_EVENT("kblame_accepted_peer", DETAIL_PEER, \
			  NEEDED("family", event.syscall.command, SLOT_32), \
			  NEEDED("first", scratch[0], SLOT_32), NEEDED("port", counters[0], SLOT_64), \
			  NEEDED("v4", counters[1], SLOT_64), \
			  NEEDED("v6a", counters[2], SLOT_64), NEEDED("v6b", counters[3], SLOT_64)))

/* Not the syscalls:* events: the newest kernels put what is written into those. */
#define RAW_TRACEPOINT(name) "raw_syscalls", name, OMIT_RECORDER, .lttng = ""

#define CALL_EVENTS(EVENT, ALSO) \
	EVENT(EV_SYSCALL_ENTRY, RAW_TRACEPOINT("sys_enter"), RAW_CALL, .finish = finish_raw_entry, \
	      .reads = "sys_enter syscall_entry_unknown compat_syscall_entry_unknown sys_unknown " \
		       "compat_sys_unknown", \
	      FIELDS(NEEDED("id", event.syscall.call, SLOT_32), RAW_ARGUMENT(1), RAW_ARGUMENT(2), \
		     RAW_ARGUMENT(3), RAW_ARGUMENT(4), RAW_ARGUMENT(5), RAW_ARGUMENT(6)), \
	      PRINTED({ "NR %d (%A)%*", "id args" }, { "id=%d args=ARRAY[%B]%*", "id args" })) \
	EVENT(EV_SYSCALL_EXIT, RAW_TRACEPOINT("sys_exit"), RAW_CALL, .finish = finish_raw_exit, \
	      .reads = "sys_exit syscall_exit_unknown compat_syscall_exit_unknown", \
	      FIELDS(NEEDED("id", event.syscall.call, SLOT_32), \
		     NEEDED("ret", event.syscall.result, SLOT_SIGNED_64)), \
	      PRINTED({ "NR %d = %r%*", "id ret" }, { "id=%d ret=%r%*", "id ret" })) \
	ALSO(EV_SYSCALL_EXIT, .reads = "exit_syscall", CALL_BLANK, NAMED_EXIT_FIELDS) \
	/* Old LTTng's entry of exit_group, which the rule for sys_exit_* must not take. */ \
	ALSO(EV_SYSCALL_ENTRY, NAMED_CALL("sys_enter_* sys_* compat_sys_*"), \
	     FIELDS(NEEDED("error_code", event.syscall.argument, SLOT_32))) \
	ALSO(EV_SYSCALL_EXIT, NAMED_CALL("syscall_exit_* compat_syscall_exit_* sys_exit_*"), \
	     NAMED_EXIT_FIELDS) \
	ALSO(EV_SYSCALL_ENTRY, \
	     NAMED_CALL("syscall_entry_* compat_syscall_entry_* sys_enter_* sys_* compat_sys_*"), \
	     FIELDS(FIELD("fd dfd fildes oldfd in_fd fd_in fdin olddfd ufd", \
			  event.syscall.fd, SLOT_32), \
		    FIELD("newfd out_fd fd_out fdout max_fd newdfd", \
			  event.syscall.second_fd, SLOT_32), \
		    FIELD("flags clone_flags unshare_flags type v4addr utime", \
			  event.syscall.flags, SLOT_32), \
		    FIELD("cmd family prot op call", event.syscall.command, SLOT_32), \
		    FIELD("filename pathname path oldname uname", event.syscall.text, SLOT_TEXT), \
		    FIELD("__filename_val __pathname_val __path_val __oldname_val", \
			  scratch[0], SLOT_TEXT), \
		    FIELD("newname __newname_val", scratch[1], SLOT_TEXT), \
		    FIELD("uaddr", event.syscall.address, SLOT_64), \
		    PEER_FIELDS("arg protocol dport val"))) \
	/* Between a call's entry and exit. Its syscall.call is an enum syscall_detail. */ \
	EVENT(EV_SYSCALL_DETAIL, DETAIL_EVENT("kblame_*_path", DETAIL_PATH, \
					      NEEDED("path", event.syscall.text, SLOT_TEXT))) \
	ADDRESS_EVENTS(ALSO, "kblame_connect_address", DETAIL_DESTINATION) \
	ADDRESS_EVENTS(ALSO, "kblame_peer_address", DETAIL_PEER) \
	ACCEPTED_PEER_EVENT(ALSO) \
	ALSO(EV_SYSCALL_DETAIL, DETAIL_EVENT("kblame_new_fd", DETAIL_NEW_FD, \
					     NEEDED("fd", event.syscall.fd, SLOT_32))) \
	ALSO(EV_SYSCALL_DETAIL, DETAIL_EVENT("kblame_*_flags", DETAIL_FLAGS, \
					     NEEDED("flags", event.syscall.flags, SLOT_32))) \
	ALSO(EV_SYSCALL_DETAIL, DETAIL_EVENT("kblame_socketcall", DETAIL_ARGUMENTS, \
					     NEEDED("first", event.syscall.fd, SLOT_32), \
					     NEEDED("second", event.syscall.second_fd, SLOT_32), \
					     NEEDED("third", event.syscall.flags, SLOT_32))) \
	EVENT(EV_KNOWN_CALL, .note = NOTE_OPEN_CALL) \
	/* One that was open before the trace began. */ \
	EVENT(EV_KNOWN_FD, .lttng = "lttng_statedump_file_descriptor", .blank.known_fd.pid = NO_TID, \
	      FIELDS(NEEDED("fd", event.known_fd.fd, SLOT_32), \
		     NEEDED("filename", event.known_fd.path, SLOT_TEXT), \
		     FIELD("pid", event.known_fd.pid, SLOT_32), \
		     FIELD("flags", event.known_fd.flags, SLOT_32), \
		     FIELD("file_table_address", event.known_fd.fd_table, SLOT_64)))
/* clang-format on */
