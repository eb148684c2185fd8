#include "read/container/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/library.h"
#include "base/text.h"

#define ARCHIVE_LIBRARY "libarchive.so.13"
#define STEP_BYTES (64 * KIB)
#define MOST_EXPANSION 1000
#define FREE_BYTES (64 * MIB)
#define MOST_ENTRIES 100000
#define MOST_PATH_DEPTH 32
#define MOST_PATH_BYTES 2048

/* clang-format off */
#define ARCHIVE_FUNCTIONS(X) \
	X(entry_filetype) X(entry_hardlink) X(entry_is_encrypted) X(entry_pathname) \
	X(entry_pathname_utf8) X(error_string) X(filter_count) X(read_data) X(read_free) \
	X(read_new) X(read_next_header) X(read_open) X(read_open_fd) \
	X(read_support_filter_bzip2) X(read_support_filter_xz) X(read_support_filter_zstd) \
	X(read_support_format_empty) X(read_support_format_raw) X(read_support_format_tar) \
	X(read_support_format_zip)
/* clang-format on */

struct libarchive {
#define DECLARE(name) __typeof__(archive_##name) *(name);
	ARCHIVE_FUNCTIONS(DECLARE)
};

static struct error *load_libarchive(struct libarchive *library)
{
#define PLACE(name) { "archive_" #name, offsetof(struct libarchive, name) },
	static const struct library_function functions[] = { ARCHIVE_FUNCTIONS(PLACE) };

	return error_wrap(library_load(ARCHIVE_LIBRARY, functions, ARRAY_SIZE(functions), library),
			  "it must be unpacked first, or libarchive installed");
}

/*
 * Decompression is a stage of its own, so that it can run on after the archive's last entry to
 * its checksum. zlib does gzip, because libarchive skips that format's checksum.
 */
struct unpacker {
	struct scratch *scratch;
	const struct file *file;
	warning_list *warnings;

	struct libarchive library;
	gzFile gzip;
	struct archive *decompressor;
	char *decompressed;
	size_t decompressed_bytes; /* not yet taken */
	uint64_t passed_bytes;
	struct error *error; /* for which the decompression stopped */

	struct archive *archive;
	char *entry_bytes;
	bool is_damaged;
};

static void unpacker_deinit(struct unpacker *unpacker)
{
	if (unpacker->archive)
		unpacker->library.read_free(unpacker->archive);
	if (unpacker->decompressor)
		unpacker->library.read_free(unpacker->decompressor);
	if (unpacker->gzip)
		gzclose(unpacker->gzip);
	free(unpacker->decompressed);
	free(unpacker->entry_bytes);
	error_free(unpacker->error);
}

static void note_damage(struct unpacker *unpacker, const char *cause)
{
	if (!unpacker->is_damaged && !unpacker->error)
		warn_of_damage(unpacker->warnings, "damaged_archive",
			       "%s: the file is damaged or cut short (%s), so what it holds may be "
			       "incomplete or wrong",
			       unpacker->file->path, cause ?: "no reason given");
	unpacker->is_damaged = true;
}

static struct error *check_progress(const struct unpacker *unpacker, uint64_t size_bytes)
{
	if (size_bytes > unpacker->scratch->limit_bytes)
		return error_new("it expands more than the limit of %d times; if that is expected, "
				 "unpack it first",
				 MOST_EXPANSION);
	return NULL;
}

static size_t inflate_some(struct unpacker *unpacker)
{
	int got = gzread(unpacker->gzip, unpacker->decompressed, STEP_BYTES), fault;

	gzerror(unpacker->gzip, &fault);
	if (got <= 0 && fault != Z_OK)
		note_damage(unpacker,
			    fault == Z_BUF_ERROR ? "it ends too early" : "invalid gzip data");
	return (size_t)MAX(got, 0);
}

/* 0 at the end, and from a fault on. */
static size_t decompress_some(struct unpacker *unpacker)
{
	la_ssize_t got = 0;

	if (unpacker->is_damaged || unpacker->error)
		return 0;
	if (unpacker->gzip)
		got = (la_ssize_t)inflate_some(unpacker);
	else
		got = unpacker->library.read_data(unpacker->decompressor, unpacker->decompressed,
						  STEP_BYTES);
	if (got < 0)
		note_damage(unpacker, unpacker->library.error_string(unpacker->decompressor));
	unpacker->passed_bytes += (size_t)MAX(got, 0);
	unpacker->error = check_progress(unpacker, unpacker->passed_bytes);
	return (size_t)MAX(got, 0);
}

static la_ssize_t give_decompressed(struct archive *archive, void *context, const void **ret)
{
	struct unpacker *unpacker = context;
	size_t size_bytes = unpacker->decompressed_bytes ?: decompress_some(unpacker);

	unpacker->decompressed_bytes = 0;
	*ret = unpacker->decompressed;
	return (la_ssize_t)size_bytes;
}

static struct error *start_decompressing(struct unpacker *unpacker, enum packing packing)
{
	struct archive_entry *entry;

	if (packing == PACKING_GZIP) {
		unpacker->gzip = gzopen(unpacker->file->path, "rbe");
		return unpacker->gzip ? NULL : error_from_errno("cannot read it");
	}

	struct archive *archive = unpacker->decompressor = unpacker->library.read_new();
	/* libarchive warns if it would run a program in place of a library that it lacks. */
	if (!archive || unpacker->library.read_support_filter_xz(archive) != ARCHIVE_OK ||
	    unpacker->library.read_support_filter_zstd(archive) != ARCHIVE_OK ||
	    unpacker->library.read_support_filter_bzip2(archive) != ARCHIVE_OK)
		return error_new("this system's libarchive cannot decompress it; unpack it first");
	unpacker->library.read_support_format_raw(archive);
	unpacker->library.read_support_format_empty(archive);

	int status = unpacker->library.read_open_fd(archive, unpacker->file->fd, STEP_BYTES)
			     ?: unpacker->library.read_next_header(archive, &entry);
	if (status == ARCHIVE_EOF)
		return error_new("it holds nothing");
	if (status != ARCHIVE_OK || unpacker->library.filter_count(archive) < 2)
		return error_new("the file is damaged or cut short (%s)",
				 unpacker->library.error_string(archive)
					 ?: "its header is invalid");
	return NULL;
}

/* NULL if the name has "..", or is past a limit. A leading slash is dropped, as tar does. */
static char *place_of(const char *folder, const char *name)
{
	CLEANUP(text_list_deinit) text_list parts = { 0 };
	CLEANUP(buffer_deinit) struct buffer path = { 0 };

	if (!name || strlen(name) > MOST_PATH_BYTES)
		return NULL;
	text_split(name, '/', &parts);
	buffer_add_text(&path, folder);
	VEC_FOR_EACH(part, &parts) {
		if (text_equal(*part, "..") || parts.count > MOST_PATH_DEPTH)
			return NULL;
		if (**part && !text_equal(*part, "."))
			buffer_format(&path, "/%s", *part);
	}
	return buffer_take_text(&path);
}

static void make_parents(struct scratch *scratch, const char *folder, char *path)
{
	for (char *slash = path + strlen(folder); (slash = strchr(slash, '/')); slash++) {
		*slash = '\0';
		scratch->entries += mkdir(path, 0700) == 0;
		*slash = '/';
	}
}

static struct error *write_file(struct unpacker *unpacker, const char *path)
{
	struct scratch *scratch = unpacker->scratch;
	CLEANUP(closep)
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_from_errno(path);
	for (;;) {
		const void *bytes = unpacker->entry_bytes;
		la_ssize_t got =
			unpacker->archive
				? unpacker->library.read_data(unpacker->archive,
							      unpacker->entry_bytes, STEP_BYTES)
				: give_decompressed(NULL, unpacker, &bytes);

		if (got < 0)
			note_damage(unpacker, unpacker->library.error_string(unpacker->archive));
		if (got <= 0)
			return NULL;
		scratch->written_bytes += (size_t)got;
		TRY(check_progress(unpacker, scratch->written_bytes));
		TRY(scratch_write(scratch, fd, bytes, (size_t)got));
	}
}

static struct error *unpack_entry(struct unpacker *unpacker, const char *folder,
				  struct archive_entry *entry)
{
	const char *name = unpacker->library.entry_pathname(entry)
				   ?: unpacker->library.entry_pathname_utf8(entry);
	const char *twin_name = unpacker->library.entry_hardlink(entry);
	CLEANUP(freep) char *path = place_of(folder, name);
	CLEANUP(freep) char *twin = place_of(folder, twin_name);

	if (unpacker->library.entry_filetype(entry) == AE_IFDIR)
		return NULL;
	if (unpacker->library.entry_is_encrypted(entry))
		return error_new("it is encrypted; unpack it first");
	if (!path || (twin_name ? !twin : unpacker->library.entry_filetype(entry) != AE_IFREG)) {
		warn_about(unpacker->warnings, "skipped_entry", "%s: left out '%.200s', as %s",
			   unpacker->file->path, name ?: "",
			   path ? "it is not a regular file" : "its name is unsafe or too long");
		return NULL;
	}
	make_parents(unpacker->scratch, folder, path);
	if (!twin)
		return write_file(unpacker, path);
	if (link(twin, path) != 0 && errno != EEXIST)
		note_damage(unpacker, "a hard link leads nowhere");
	return NULL;
}

static struct error *unpack_entries(struct unpacker *unpacker, bool is_compressed,
				    const char *folder)
{
	struct archive *archive = unpacker->archive = unpacker->library.read_new();
	struct archive_entry *entry;

	if (!archive || mkdir(folder, 0700) != 0)
		return error_from_errno(unpacker->scratch->folder);
	unpacker->library.read_support_format_tar(archive);
	unpacker->library.read_support_format_zip(archive);

	int status = is_compressed ? unpacker->library.read_open(archive, unpacker, NULL,
								 give_decompressed, NULL)
				   : unpacker->library.read_open_fd(archive, unpacker->file->fd,
								    STEP_BYTES);
	/* A warning is about a name that the locale cannot spell, or the like. */
	while (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
		if (++unpacker->scratch->entries > MOST_ENTRIES)
			return error_new("it has more entries than the limit of %d", MOST_ENTRIES);
		status = unpacker->library.read_next_header(archive, &entry);
		if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
			TRY(unpack_entry(unpacker, folder, entry));
	}
	if (status != ARCHIVE_EOF)
		note_damage(unpacker, unpacker->library.error_string(archive));
	while (is_compressed && decompress_some(unpacker))
		continue;
	return NULL;
}

static struct error *unpack_to(struct unpacker *unpacker, enum packing packing, const char *path)
{
	TRY(load_libarchive(&unpacker->library));
	if (packing == PACKING_TAR || packing == PACKING_ZIP)
		return unpack_entries(unpacker, false, path);

	TRY(start_decompressing(unpacker, packing));
	unpacker->decompressed_bytes = decompress_some(unpacker);
	if (packing_of((const uint8_t *)unpacker->decompressed, unpacker->decompressed_bytes) ==
	    PACKING_TAR)
		TRY(unpack_entries(unpacker, true, path));
	else
		TRY(write_file(unpacker, path));
	return TAKE(unpacker->error);
}

struct error *unpack(struct scratch *scratch, const struct file *file, enum packing packing,
		     warning_list *warnings, const char **ret_path)
{
	CLEANUP(unpacker_deinit)
	struct unpacker unpacker = { scratch, file, warnings,
				     .decompressed = memory_new(1, STEP_BYTES),
				     .entry_bytes = memory_new(1, STEP_BYTES) };

	/* An archive inside another one shares its allowance. */
	if (!scratch->limit_bytes)
		scratch->limit_bytes =
			FREE_BYTES + MIN(file->size_bytes, UINT64_C(1) << 50) * MOST_EXPANSION;
	TRY(scratch_add(scratch, file->path, ret_path));

	/* libarchive gives no name at all to an entry that the locale cannot spell. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
	struct error *error = unpack_to(&unpacker, packing, *ret_path);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	return error_wrap(error, "%s", file->path);
}
