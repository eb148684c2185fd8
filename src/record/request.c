#include "record/request.h"

#include <unistd.h>

#include "base/buffer.h"

#define DEFAULT_BUFFER_BYTES (16 * MIB)
#define FLIGHT_BUFFER_BYTES (4 * MIB)
#define DEFAULT_TOTAL_BYTES (512 * MIB)
#define LARGEST_BUFFER_BYTES (1024 * MIB)

bool record_wants(const struct record_request *request, const struct class_rule *rule)
{
	return request->kinds.has[rule->blank.kind] &&
	       !(request->tasks_only && rule->traits & NEEDS_WHOLE_SYSTEM);
}

bool record_needs_symbols(const struct record_request *request)
{
	FOR_EACH_CLASS_RULE(rule)
		if ((rule->names || !rule->reads) && rule->traits & NEEDS_SYMBOLS &&
		    record_wants(request, rule))
			return true;
	return request->stacks;
}

void record_tell(const struct record_request *request, const char *format, ...)
{
	CLEANUP(buffer_deinit) struct buffer message = { 0 };

	BUFFER_ADD_VARIADIC(&message, format);
	request->tell(buffer_text(&message));
}

void record_tell_snapshot(const struct record_request *request, const char *path,
			  struct error *error)
{
	if (error)
		record_tell(request, "no snapshot was written: %s", error->message);
	else
		record_tell(request, "wrote the snapshot %s", path);
	error_free(error);
}

uint64_t record_buffer_bytes(const struct record_request *request, size_t cpu_count)
{
	uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
	uint64_t memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * page_bytes;
	uint64_t most_bytes = request->buffer_bytes, size_bytes = page_bytes;

	if (request->snapshot_bytes) {
		most_bytes = request->snapshot_bytes / cpu_count;
	} else if (!most_bytes) {
		uint64_t total_bytes = MIN(DEFAULT_TOTAL_BYTES, memory_bytes / 16);

		most_bytes = MIN(request->past_bytes ? FLIGHT_BUFFER_BYTES : DEFAULT_BUFFER_BYTES,
				 total_bytes / cpu_count);
	}
	while (size_bytes * 2 <= MIN(most_bytes, LARGEST_BUFFER_BYTES))
		size_bytes *= 2;
	return size_bytes;
}
