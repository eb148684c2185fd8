/* The header and context at the start of each packet of a CTF stream file. */
#pragma once

#include "read/container/file_window.h"
#include "read/ctf/layout.h"

/* No field in a file makes the decoder hold more than this at once. */
#define CTF_MOST_EVENT_BYTES (64 * MIB)
#define CTF_OVERWORKED "decoding takes more steps than the limit for a file of this size"

struct ctf_file {
	char *path;
	uint64_t size_bytes;
	const struct ctf_layout *layout;
};

enum ctf_packet_state {
	CTF_PACKET_GOOD,
	CTF_PACKET_CUT, /* the file ends inside the header */
	CTF_PACKET_DAMAGED,
};

struct ctf_packet {
	enum ctf_packet_state state;
	const char *fault; /* why it is damaged */

	const struct ctf_stream_layout *stream;
	uint64_t offset, size_bytes; /* as declared: the file may end earlier */
	uint64_t content_bits;
	uint64_t roles[CTF_ROLE_COUNT];
	uint8_t role_bits[CTF_ROLE_COUNT]; /* 0 if the packet lacks it */
};

/* Leaves the machine at the packet's first event. */
struct error *ctf_packet_read(const struct ctf_file *file, struct window *window, uint64_t offset,
			      struct ctf_machine *machine, struct ctf_packet *ret);

/* The offset of the next good packet after a damaged one, or the file's size. */
struct error *ctf_packet_find_next(const struct ctf_file *file, struct window *window,
				   uint64_t damaged_offset, struct ctf_machine *machine,
				   uint64_t *ret);

/* Points the machine at the part of a packet that the window shows. */
static inline void ctf_machine_attach(struct ctf_machine *machine, const struct window *window,
				      uint64_t packet_offset, uint64_t content_bits)
{
	uint64_t visible_bits = (window->offset + window->bytes.size - packet_offset) * 8;

	machine->packet =
		(uintptr_t)window->bytes.data + (uintptr_t)(packet_offset - window->offset);
	machine->limit_bits = MIN(visible_bits, content_bits);
}
