#include "read/ctf/ending.h"

#include "base/intern.h"

#define SMALLEST_BUFFER_BYTES (4 * KIB)
/* A packet with less room left may have been closed because an event did not fit. */
#define USUAL_EVENT_BYTES 512
/* Stopping a session closes the packets of all its streams within this time. */
#define STOP_SPREAD_NS (100 * NS_PER_MS)

struct ending {
	uint64_t end_ns; /* 0 if unknown */
	bool is_full;
	intern_id trace;
};

/* While a session runs, its packets are all of one size, which tells where the last one is. */
static struct error *read_ending(const struct ctf_file *file, struct ending *ret)
{
	CLEANUP(window_deinit) struct window window = { 0 };
	uint64_t registers[CTF_MOST_REGISTERS] = { 0 };
	struct ctf_machine machine = { .registers = registers };
	struct ctf_packet packet;

	window_point_at(&window, file->path, 0);
	TRY(ctf_packet_read(file, &window, 0, &machine, &packet));

	uint64_t usual_bytes = packet.size_bytes;
	if (packet.state != CTF_PACKET_GOOD || usual_bytes < SMALLEST_BUFFER_BYTES)
		return NULL;
	TRY(ctf_packet_read(file, &window, (file->size_bytes - 1) / usual_bytes * usual_bytes,
			    &machine, &packet));
	if (packet.state != CTF_PACKET_GOOD || !packet.role_bits[CTF_MAGIC] ||
	    packet.role_bits[CTF_PACKET_END] != 64 || packet.content_bits == machine.at_bits)
		return NULL;
	ret->end_ns = ctf_time_ns(packet.stream, packet.roles[CTF_PACKET_END]);
	ret->is_full = !(usual_bytes & (usual_bytes - 1)) && packet.size_bytes == usual_bytes &&
		       file->size_bytes % usual_bytes == 0 &&
		       usual_bytes - packet.content_bits / 8 < USUAL_EVENT_BYTES;
	return NULL;
}

struct error *ctf_find_early_endings(struct ctf_stream_files *streams, size_t count,
				     warning_list *warnings)
{
	CLEANUP(intern_pool_deinit) struct intern_pool traces = { 0 };
	CLEANUP(freep) struct ending *endings = memory_new(count, sizeof(*endings));
	CLEANUP(freep) uint64_t *latest_ns = memory_new(count + 1, sizeof(*latest_ns));

	for (size_t i = 0; i < count; i++) {
		const struct ctf_file *last = VEC_LAST(&streams[i].files);
		struct ending *ending = &endings[i];

		ending->trace = intern_text(&traces, last->layout->metadata.uuid);
		if (ending->trace && !last->layout->is_user_space)
			TRY(read_ending(last, ending));
		latest_ns[ending->trace] = MAX(latest_ns[ending->trace], ending->end_ns);
	}
	for (size_t i = 0; i < count; i++) {
		streams[i].ends_early =
			endings[i].is_full &&
			latest_ns[endings[i].trace] - endings[i].end_ns > STOP_SPREAD_NS;
		if (streams[i].ends_early)
			warn_of_damage(
				warnings, "cut_trace",
				"%s: this stream ends before the others: it is cut short, or "
				"still being written ('lttng stop' flushes it)",
				VEC_LAST(&streams[i].files)->path);
	}
	return NULL;
}

struct error *ctf_find_file_end(const struct ctf_file *file, uint64_t *ret_ns)
{
	CLEANUP(window_deinit) struct window window = { 0 };
	uint64_t registers[CTF_MOST_REGISTERS] = { 0 }, end_ns = *ret_ns;
	struct ctf_machine machine = { .registers = registers };
	struct ctf_packet packet;

	window_point_at(&window, file->path, 0);
	for (uint64_t offset = 0; offset < file->size_bytes;
	     offset = add_saturating(offset, packet.size_bytes)) {
		TRY(ctf_packet_read(file, &window, offset, &machine, &packet));
		if (packet.state != CTF_PACKET_GOOD || !packet.size_bytes ||
		    packet.role_bits[CTF_PACKET_END] != 64 || !packet.roles[CTF_PACKET_END])
			return NULL;
		end_ns = ctf_time_ns(packet.stream, packet.roles[CTF_PACKET_END]);
	}
	*ret_ns = end_ns;
	return NULL;
}
