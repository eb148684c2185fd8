#include "read/ctf/packet.h"

#define PACKET_MAGIC 0xc1fc1fc1u
#define USUAL_HEADER_BYTES 128
#define FREE_WORK 262144
#define WORK_PER_BYTE 256

static enum ctf_outcome run_header(const struct ctf_layout *layout, struct ctf_machine *machine,
				   struct ctf_packet *packet)
{
	memset(machine->role_bits, 0, sizeof(machine->role_bits));
	machine->at_bits = 0;

	enum ctf_outcome outcome = ctf_run(machine, &layout->packet_header);
	if (outcome != CTF_DONE)
		return outcome;
	if (machine->role_bits[CTF_MAGIC] && (uint32_t)machine->roles[CTF_MAGIC] != PACKET_MAGIC) {
		packet->fault = "a packet lacks the CTF magic number";
		return CTF_DONE;
	}

	uint32_t stream =
		machine->role_bits[CTF_STREAM_CLASS]
			? map_get(&layout->streams_by_id, machine->roles[CTF_STREAM_CLASS], 0)
			: 0;
	if (stream >= layout->streams.count) {
		packet->fault = "a packet's stream is not declared in the metadata";
		return CTF_DONE;
	}
	packet->stream = &layout->streams.items[stream];
	return ctf_run(machine, &packet->stream->packet_context);
}

static void take_sizes(const struct ctf_file *file, const struct ctf_machine *machine,
		       struct ctf_packet *packet)
{
	uint64_t size_bits = (file->size_bytes - packet->offset) * 8;

	for (size_t role = 0; role < CTF_ROLE_COUNT; role++) {
		packet->role_bits[role] = machine->role_bits[role];
		packet->roles[role] = machine->role_bits[role] ? machine->roles[role] : 0;
	}
	if (packet->role_bits[CTF_PACKET_BITS])
		size_bits = packet->roles[CTF_PACKET_BITS];
	else if (packet->role_bits[CTF_CONTENT_BITS])
		size_bits = align_up(packet->roles[CTF_CONTENT_BITS], 8);
	packet->content_bits =
		packet->role_bits[CTF_CONTENT_BITS] ? packet->roles[CTF_CONTENT_BITS] : size_bits;
	packet->size_bytes = size_bits / 8;

	if (!size_bits || size_bits % 8 || packet->content_bits > size_bits ||
	    packet->content_bits < machine->at_bits)
		packet->fault = "a packet's sizes are impossible";
}

struct error *ctf_packet_read(const struct ctf_file *file, struct window *window, uint64_t offset,
			      struct ctf_machine *machine, struct ctf_packet *ret)
{
	enum ctf_outcome outcome = CTF_PAST_LIMIT;

	*ret = (struct ctf_packet){ .offset = offset };
	machine->work_allowed = FREE_WORK + file->size_bytes * WORK_PER_BYTE;
	for (size_t wanted = USUAL_HEADER_BYTES; wanted <= CTF_MOST_EVENT_BYTES; wanted *= 2) {
		TRY(window_need(window, offset, wanted));
		ctf_machine_attach(machine, window, offset, UINT64_MAX);
		outcome = run_header(file->layout, machine, ret);
		if (outcome != CTF_PAST_LIMIT)
			break;
		if (window_available(window, offset) < wanted) {
			ret->state = CTF_PACKET_CUT;
			return NULL;
		}
	}
	if (outcome != CTF_DONE)
		ret->fault = ctf_is_overworked(machine)
				     ? CTF_OVERWORKED
				     : "a packet's header does not fit the metadata";
	if (!ret->fault)
		take_sizes(file, machine, ret);
	ret->state = ret->fault ? CTF_PACKET_DAMAGED : CTF_PACKET_GOOD;
	return NULL;
}

struct error *ctf_packet_find_next(const struct ctf_file *file, struct window *window,
				   uint64_t damaged_offset, struct ctf_machine *machine,
				   uint64_t *ret)
{
	static const uint8_t little[] = { 0xc1, 0x1f, 0xfc, 0xc1 },
			     big[] = { 0xc1, 0xfc, 0x1f, 0xc1 };
	const uint8_t *magic = file->layout->metadata.big_endian ? big : little;

	for (uint64_t offset = damaged_offset + 1;
	     offset < file->size_bytes && !ctf_is_overworked(machine);) {
		TRY(window_need(window, offset, sizeof(big)));

		size_t available = window_available(window, offset);
		if (available < sizeof(big))
			break;

		const uint8_t *from = window_at(window, offset);
		const uint8_t *found = memmem(from, available, magic, sizeof(big));
		if (!found) {
			offset += available - (sizeof(big) - 1);
			continue;
		}

		struct ctf_packet packet;
		offset += (size_t)(found - from);
		TRY(ctf_packet_read(file, window, offset, machine, &packet));
		if (packet.state == CTF_PACKET_GOOD && packet.role_bits[CTF_MAGIC]) {
			*ret = offset;
			return NULL;
		}
		offset++;
	}
	*ret = file->size_bytes;
	return NULL;
}
