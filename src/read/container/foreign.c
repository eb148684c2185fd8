#include "read/container/foreign.h"

#include <string.h>

#define MAGIC(bytes, what)                     \
	{                                      \
		bytes, sizeof(bytes) - 1, what \
	}
#define CTF_PART ", which cannot be read alone (give its directory)"

static const struct {
	const char *bytes;
	size_t size_bytes;
	const char *what;
} magics[] = {
	MAGIC("\xc1\x1f\xfc\xc1", "a CTF stream file" CTF_PART),
	MAGIC("\xc1\xfc\x1f\xc1", "a CTF stream file" CTF_PART),
	MAGIC("\x57\x1d\xd1\x75", "a CTF metadata file" CTF_PART),
	MAGIC("\x75\xd1\x1d\x57", "a CTF metadata file" CTF_PART),
	MAGIC("/* CTF", "a CTF metadata file" CTF_PART),
	MAGIC("\x1e{", "a CTF metadata file" CTF_PART),
	MAGIC("{\"kblame_result\"", "a saved result, for 'kblame merge', 'diff' and 'check'"),
	MAGIC("{\"schema\"", "a JSON report ('kblame summary --save' writes a result to compare)"),
	MAGIC("PERFFILE", "a perf.data file in the layout from before 2012"),
	MAGIC("\177ELF", "an ELF program or library"),
	MAGIC("\x04\x22\x4d\x18", "lz4 data, which must be unpacked first"),
	MAGIC("7z\xbc\xaf\x27\x1c", "a 7z archive, which must be unpacked first"),
	MAGIC("Ftrace!", "a uftrace recording of a program's functions"),
	MAGIC("\x89PNG", "a PNG image"),
	MAGIC("%PDF", "a PDF document"),
	MAGIC("SQLite format", "an SQLite database"),
	MAGIC("\xd4\xc3\xb2\xa1", "a network packet capture"),
	MAGIC("\x0a\x0d\x0d\x0a", "a network packet capture"),
};

#define GRAPH                                                                              \
	"the function_graph tracer's output, which has no events to account (record with " \
	"the nop tracer and tracepoints)"
#define BARE                                                                              \
	"the text of events without their times or names (print it with 'perf script -F " \
	"+time,+event', or with ftrace's option context-info)"

/* The first that fits counts. */
static const struct {
	const char *part, *what;
} text_signs[] = {
	{ "# tracer: function_graph", GRAPH },
	{ " us  |  ", GRAPH },
	{ " us    |  ", GRAPH },
	{ " 00000000 [",
	  "ftrace's text with both latency-format and verbose (print it with one of them off)" },
	{ ". ... raw event: size ", "the dump of 'perf script -D' (print it without)" },
	{ "prev_comm=", BARE },
	{ " target_cpu=", BARE },
	{ "gfp_flags=", BARE },
	{ " NR ", BARE },
};

const char *describe_unusable_text(const char *text, size_t size_bytes)
{
	for (size_t i = 0; i < ARRAY_SIZE(text_signs); i++)
		if (memmem(text, size_bytes, text_signs[i].part, strlen(text_signs[i].part)))
			return text_signs[i].what;
	return NULL;
}

const char *describe_foreign_file(const uint8_t *head, size_t size_bytes)
{
	if (!size_bytes)
		return "an empty file";
	for (size_t i = 0; i < ARRAY_SIZE(magics); i++)
		if (size_bytes >= magics[i].size_bytes &&
		    memcmp(head, magics[i].bytes, magics[i].size_bytes) == 0)
			return magics[i].what;
	if (memchr(head, '\0', size_bytes))
		return "binary data of an unknown kind";
	return describe_unusable_text((const char *)head, size_bytes) ?: "a text file";
}
