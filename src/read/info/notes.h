/*
 * What `kblame record` knows beyond the events: what the recording is about, what existed when it
 * began, and what it read from /proc and /sys meanwhile. The notes lie where other tools do not
 * look; docs/recording.md has the layout.
 */
#pragma once

#include "base/cursor.h"
#include "read/reader.h"

/* Beside the "kernel" folder of an LTTng trace. */
#define NOTES_FILE_NAME "kblame-notes"
/* Reads backwards on a machine of the other byte order. */
#define NOTES_MAGIC UINT64_C(0x31454d414c424b00)

/* Later kinds are defined with their events: see read/events/note.h. */
enum note_kind {
	NOTE_VERSION = 1, /* text */
	NOTE_BOOT_ID,	  /* text */
	NOTE_RECORDER,	  /* pid */
	NOTE_SUBJECT,	  /* pid */
	NOTE_TASKS_ONLY,
	NOTE_PID_NAMESPACE,
	NOTE_OVERWRITTEN, /* number: the time from which every CPU has its events */
	NOTE_DIRECTORY,	  /* pid, text */
	NOTE_DESCRIPTOR,  /* pid, number, flags, text */
	NOTE_DISK,	  /* number, text */
	NOTE_BEGIN = 50,  /* number: the time from which it has all events, though none lie there */
	NOTE_END,	  /* number: likewise */
	NOTE_SAVED_AS,	  /* text: the name that `kblame watch` gave the file */
};

/* Stored as two u32, a u64, a u32, and the text with its NUL. Unknown kinds are skipped. */
struct note {
	uint32_t kind;
	int32_t pid;
	uint64_t number;
	uint32_t flags;
	const char *text;
};

/* Starts with the magic number if `notes` is empty. */
void notes_add(struct buffer *notes, struct note note);

/* For a note from while the recording ran: the body of a record, as in read/perf/cpu_changes.h. */
void note_encode(struct buffer *into, struct note note);
/* Takes one that note_encode() wrote. Its text is borrowed. */
bool note_next(struct cursor *in, struct note *ret);
void note_decode(struct cursor in, uint64_t time_ns, struct kind_set wanted, struct chunk *chunk);

/* Takes in what info->recording.notes says, and makes the reader tell what existed at the start. */
void notes_apply(struct trace_info *info, struct reader **reader);
/* Fills info->recording.notes if they lie beside this directory of CTF streams. */
struct error *notes_load_beside(const char *streams, struct trace_info *info);
