#include "read/dat/trace.h"

#include "base/text.h"
#include "read/dat/instances.h"
#include "read/dat/load.h"
#include "read/dat/pages.h"
#include "read/dat/stream.h"
#include "read/pass/guess_arch.h"

#define MOST_NAME_BYTES 64
#define LEAST_PAGE_SHIFT 12
#define MOST_PAGE_SHIFT 16
#define ARM64_PAGE_SHIFT_MARK "memstart_addr >> "

struct dat_reader {
	struct reader reader;
	struct dat_file file;
	const struct trace_info *info;
};

/* The kernel's cache of last names, given first so that any name in an event replaces them. */
struct names_producer {
	struct producer producer;
	const char *at;
};

bool dat_recognise(const uint8_t *head, size_t size_bytes)
{
	return size_bytes >= 10 && memcmp(head, "\x17\x08\x44tracing", 10) == 0;
}

static struct error *fill_names(struct producer *producer, struct chunk *chunk)
{
	struct names_producer *names = (struct names_producer *)producer;

	while (*names->at && !chunk_is_full(chunk)) {
		const char *end = strchrnul(names->at, '\n');
		const char *name = names->at + strspn(names->at, "0123456789");
		long tid = name > names->at ? strtol(names->at, NULL, 10) : 0;
		size_t length = (size_t)(end - name) - 1;

		if (tid > 0 && tid <= INT32_MAX && *name == ' ' && length <= MOST_NAME_BYTES &&
		    strncmp(name, " <...>", 6) != 0)
			chunk_add_sideband(chunk, EV_KNOWN_TASK, 0, NO_CPU)->known_task =
				(struct known_task_fields){ (int32_t)tid,
							    NO_TID,
							    NO_TID,
							    chunk_add_text(chunk, name + 1, length),
							    .name_is_hint = true,
							    .is_mere_name = true };
		names->at = *end ? end + 1 : end;
	}
	chunk->is_last = !*names->at;
	return NULL;
}

static void free_names(struct producer *producer)
{
	free(producer);
}

static struct error *start(struct reader *reader, const struct read_request *request,
			   struct producer_set *ret)
{
	struct dat_reader *dat = (struct dat_reader *)reader;
	struct dat_classes *classes = dat_classes_new(&dat->file, dat->info, request);
	struct names_producer *names = NEW(struct names_producer);

	ret->shared = classes;
	ret->free_shared = dat_classes_free;
	*names = (struct names_producer){ { fill_names, free_names },
					  buffer_text(&dat->file.saved_names) };
	VEC_PUSH(&ret->producers, &names->producer);
	VEC_FOR_EACH(stream, &dat->file.streams)
		VEC_PUSH(&ret->producers, dat_stream_producer_new(classes, stream));
	return NULL;
}

static void free_reader(struct reader *reader)
{
	struct dat_reader *dat = (struct dat_reader *)reader;

	dat_file_deinit(&dat->file);
	free(dat);
}

/* A first page that follows a loss shows that the buffer had wrapped before it was read. */
static struct error *note_overwritten_start(const struct dat_file *file,
					    const struct dat_stream *stream,
					    struct trace_info *info)
{
	CLEANUP(dat_pages_deinit) struct dat_pages pages;
	struct dat_page page;
	bool follows_loss = false;

	dat_pages_init(&pages, file, stream, 1);
	do {
		TRY(dat_pages_next(&pages, &page));
		follows_loss |= page.follows_loss;
	} while (page.state == DAT_PAGE_GOOD && page.begin == page.end);
	if (follows_loss && page.begin != page.end)
		info->coverage.from_ns = MAX(info->coverage.from_ns, page.begin->time_ns);
	return NULL;
}

/*
 * The file has only the size of a sub-buffer, which since Linux 6.8 can be several pages. But
 * arm64's page events are printed with an expression that holds PAGE_SHIFT. 0 if nothing tells.
 */
static uint32_t find_page_size(const struct dat_file *file, const struct trace_info *info)
{
	uint32_t least_bytes = file->formats.page_size_bytes;

	VEC_FOR_EACH(format, &file->formats.list) {
		const char *mark = text_after(format->name, "mm_page_")
					   ? strstr(format->text, ARM64_PAGE_SHIFT_MARK)
					   : NULL;
		long shift = mark ? strtol(mark + strlen(ARM64_PAGE_SHIFT_MARK), NULL, 10) : 0;

		if (shift >= LEAST_PAGE_SHIFT && shift <= MOST_PAGE_SHIFT)
			return 1u << shift;
	}
	if (info->machine.kernel_version && info->machine.kernel_version < VERSION(6, 8, 0))
		return least_bytes;
	VEC_FOR_EACH(instance, &file->instances)
		least_bytes = MIN(least_bytes, instance->page_bytes);
	/* Pages of 4 KiB are the smallest, and after them come these. */
	return least_bytes < (info->machine.arch == ARCH_PPC64	 ? 64 * KIB
			      : info->machine.arch == ARCH_ARM64 ? 16 * KIB
								 : 8 * KIB)
		       ? 1u << LEAST_PAGE_SHIFT
		       : 0;
}

static struct error *describe(struct dat_reader *dat, struct trace_info *info)
{
	struct dat_file *file = &dat->file;

	info->format = "trace.dat";
	info->dialect.events_name_task = true;
	info->size_bytes = file->input.size_bytes;
	tracepoint_formats_describe(&file->formats, &info->dialect);
	VEC_FOR_EACH(stream, &file->streams) {
		info->machine.cpu_count = MAX(info->machine.cpu_count, stream->cpu + 1);
		TRY(note_overwritten_start(file, stream, info));
	}
	TRY(dat_mark_repeated_events(file, info));
	if (!info->machine.arch)
		TRY(guess_arch(&dat->reader, info));
	info->machine.page_size_bytes =
		arch_page_size_bytes(info->machine.arch) ?: find_page_size(file, info);
	return NULL;
}

struct error *dat_open(const char *path, struct trace_info *info, struct reader **into)
{
	struct dat_reader *dat = NEW(struct dat_reader);

	dat->reader = (struct reader){ start, free_reader };
	dat->info = info;
	*into = &dat->reader;
	return dat_file_load(path, &dat->file, info) ?: describe(dat, info);
}
