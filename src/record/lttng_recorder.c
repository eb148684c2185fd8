/* Records with an installed LTTng, into a CTF directory. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "read/info/notes.h"
#include "read/perf/counters.h"
#include "record/destination.h"
#include "record/janitor.h"
#include "record/lttng_client.h"
#include "record/observer.h"
#include "record/own_event.h"
#include "record/subject.h"
#include "record/system.h"
#include "record/this_machine.h"

#define CHANNEL "kblame"
#define SUB_BUFFERS 8
#define STRINGIFY(value) #value
#define TEXT_OF(value) STRINGIFY(value)

struct session {
	const struct record_request *request;
	struct record_result *result;
	struct subject subject;
	pid_t recorder_pid;
	char name[32];
	struct janitor janitor;
	struct destination destination;
	char *folder; /* the absolute path of the temporary one */
	unsigned snapshots;
};

/* LTTng's daemons write by path, so the folder keeps its temporary name until they are done. */
static struct error *complete(struct session *session)
{
	destination_hand_over(session->folder);
	return destination_publish(&session->destination);
}

/* In the janitor's process, what was recorded until then is worth having under its proper name. */
static void destroy(const void *context)
{
	struct session session = *(const struct session *)context;
	CLEANUP(freep) char *streams = memory_format("%s/kernel", session.folder);

	error_free(lttng_run(NULL, "destroy", session.name, NULL));
	if (getpid() == session.recorder_pid)
		return;
	if (path_is_directory(streams))
		error_free(complete(&session));
	destination_deinit(&session.destination);
}

static void session_deinit(struct session *session)
{
	janitor_finish(&session->janitor);
	destination_deinit(&session->destination);
	free(session->folder);
	subject_deinit(&session->subject);
}

static bool is_wanted(const struct record_request *request, const char *name)
{
	FOR_EACH_CLASS_RULE(rule)
		if (record_wants(request, rule) &&
		    class_names_match(rule->lttng ?: rule->names, name))
			return true;
	return false;
}

/* Versions name events differently, so the names come from what this one lists. */
struct error *lttng_choose_events(const struct record_request *request, struct buffer *into)
{
	CLEANUP(buffer_deinit) struct buffer listing = { 0 };
	struct error *error = lttng_run(&listing, "list", "--kernel", NULL);

	if (error)
		return error_wrap(error, geteuid() ? "LTTng needs sudo, or the group 'tracing'"
						   : "LTTng needs lttng-modules for this kernel");
	for (char *rest = listing.data; rest;) {
		char *line = strsep(&rest, "\n");

		line += strspn(line, " \t");
		line[strcspn(line, " ")] = '\0';
		if (*line && is_wanted(request, line))
			buffer_format(into, "%s%s", into->size ? "," : "", line);
	}
	return into->size ? NULL : error_new("LTTng lists none of the kernel events to record");
}

static struct error *add_context(const struct session *session, const char *type)
{
	return lttng_run(NULL, "add-context", "--kernel", "--session", session->name, "--channel",
			 CHANNEL, "--type", type, NULL);
}

static struct error *add_contexts(const struct session *session)
{
	const struct record_request *request = session->request;

	TRY(add_context(session, "pid"));
	TRY(add_context(session, "tid"));
	TRY(add_context(session, "procname"));
	if (request->stacks)
		TRY(error_wrap(add_context(session, "callstack-kernel"),
			       "--stacks needs LTTng 2.11"));
	VEC_FOR_EACH(name, &request->counters) {
		const struct perf_counter *counter = perf_counter_by_name(*name);
		CLEANUP(freep)
		char *type =
			memory_format("perf:cpu:%s",
				      perf_counter_by_config(counter->type, counter->config)->name);

		TRY(add_context(session, type));
	}
	return NULL;
}

static struct error *configure(struct session *session)
{
	const struct record_request *request = session->request;
	CLEANUP(buffer_deinit) struct buffer events = { 0 };
	uint64_t buffer_bytes = record_buffer_bytes(request, (size_t)sysconf(_SC_NPROCESSORS_ONLN));
	uint64_t part_bytes = MAX(buffer_bytes / SUB_BUFFERS, (uint64_t)sysconf(_SC_PAGESIZE));
	CLEANUP(freep) char *size = memory_format("%" PRIu64, part_bytes);

	session->result->buffer_bytes = part_bytes * SUB_BUFFERS;
	TRY(lttng_run(NULL, "create", session->name, "--output", session->folder,
		      request->snapshot_bytes ? "--snapshot" : NULL, NULL));
	TRY(lttng_choose_events(request, &events));
	TRY(lttng_run(NULL, "enable-channel", "--kernel", "--session", session->name,
		      "--subbuf-size", size, "--num-subbuf", TEXT_OF(SUB_BUFFERS), CHANNEL, NULL));
	TRY(lttng_run(NULL, "enable-event", "--kernel", "--session", session->name, "--channel",
		      CHANNEL, buffer_text(&events), NULL));
	if (request->kinds.has[EV_SYSCALL_ENTRY])
		TRY(lttng_run(NULL, "enable-event", "--kernel", "--session", session->name,
			      "--channel", CHANNEL, "--syscall", "--all", NULL));
	return add_contexts(session);
}

static struct error *write_file(const char *folder, const char *name, const struct buffer *content)
{
	CLEANUP(freep) char *path = memory_format("%s/%s", folder, name);
	FILE *file = fopen(path, "wxe");

	if (!file)
		return error_from_errno(path);

	bool is_whole = fwrite(content->data, content->size, 1, file) == 1;
	return fclose(file) == 0 && is_whole ? NULL : error_from_errno(path);
}

/* LTTng's own state dump has the tasks, descriptors and disks, but no working directories. */
static void note_processes(const struct session *session, const struct inventory *inventory,
			   struct buffer *notes)
{
	CLEANUP(buffer_deinit) struct buffer link = { 0 };

	VEC_FOR_EACH(task, &inventory->tasks) {
		pid_t pid = inventory_kernel_id(inventory, task->pid);

		if (task->tid != task->pid || !pid)
			continue;
		if (task->pid == getpid() || task->pid == session->janitor.pid ||
		    text_in_words(task->comm, "lttng-sessiond lttng-consumerd"))
			notes_add(notes, (struct note){ NOTE_RECORDER, pid });
		else if (!session->request->snapshot_bytes &&
			 system_read_link(&link, "/proc/%d/cwd", task->pid))
			notes_add(notes, (struct note){ NOTE_DIRECTORY, pid, .text = link.data });
	}
}

static void watch_nothing(void *context, int fd)
{
}

/* LTTng has no events of cgroups, and no room for later notes, so this is one moment's state. */
static void note_cgroups(const struct inventory *inventory, struct buffer *notes)
{
	const struct record_request request = { .kinds = KINDS(EV_KNOWN_CGROUP) };
	CLEANUP(observers_close) struct observers observers = { 0 };

	observers_open(&observers, &request, watch_nothing, NULL);
	observers_describe(&observers, ALL_OBSERVERS, inventory, notes);
}

static struct error *describe(const struct session *session, const char *folder)
{
	const struct record_request *request = session->request;
	CLEANUP(buffer_deinit) struct buffer notes = { 0 };
	CLEANUP(inventory_deinit) struct inventory inventory = { 0 };
	struct kernel_symbols symbols = { 0 };

	inventory_list_tasks(&inventory, NULL);
	inventory_list_namespaces(&inventory);
	this_machine_add_notes(&notes);
	subject_add_notes(&session->subject, &inventory, &notes);
	note_processes(session, &inventory, &notes);
	note_cgroups(&inventory, &notes);

	struct error *error = write_file(folder, NOTES_FILE_NAME, &notes);
	if (!error && record_needs_symbols(request) && this_machine_read_symbols(&symbols))
		error = write_file(folder, "kallsyms", &symbols.kallsyms);
	buffer_deinit(&symbols.kallsyms);
	return error;
}

static struct error *take_snapshot(const struct session *session, const char *folder)
{
	CLEANUP(freep) char *absolute = realpath(folder, NULL);

	if (!absolute)
		return error_from_errno(folder);

	CLEANUP(freep) char *url = memory_format("file://%s", absolute);
	return lttng_run(NULL, "snapshot", "record", "--session", session->name, url, NULL);
}

static struct error *write_snapshot(const struct session *session, const char *path)
{
	CLEANUP(destination_deinit) struct destination destination = { 0 };

	TRY(destination_create_directory(path, &destination));
	TRY(take_snapshot(session, destination.temporary));
	TRY(describe(session, destination.temporary));
	destination_hand_over(destination.temporary);
	return destination_publish(&destination);
}

static struct error *stop(struct session *session)
{
	CLEANUP(buffer_deinit) struct buffer listing = { 0 };

	TRY(lttng_run(NULL, "stop", session->name, NULL));
	if (session->request->snapshot_bytes)
		return take_snapshot(session, session->folder);
	TRY(lttng_run(&listing, "list", session->name, NULL));
	session->result->lost_events = number_after_label(listing.data, "iscarded events:", 10);
	return NULL;
}

static struct error *run(struct session *session)
{
	const struct record_request *request = session->request;

	TRY(subject_start(&session->subject));
	for (enum subject_news news;
	     (news = subject_wait(&session->subject, INT32_MAX)) != SUBJECT_IS_OVER;) {
		if (news != SUBJECT_WANTS_SNAPSHOT)
			continue;

		CLEANUP(freep)
		char *path = memory_format("%s.%u", request->path, ++session->snapshots);
		record_tell_snapshot(request, path, write_snapshot(session, path));
	}
	TRY(stop(session));
	janitor_finish(&session->janitor);
	TRY(complete(session));
	session->result->has_trace = true;
	return NULL;
}

struct error *record_with_lttng(const struct record_request *request, struct record_result *ret)
{
	CLEANUP(session_deinit) struct session session = { request, ret, .recorder_pid = getpid() };

	snprintf(session.name, sizeof(session.name), "kblame-%d", getpid());
	TRY(subject_prepare(&session.subject, request, own_kernel_tid));
	TRY(destination_create_directory(request->path, &session.destination));
	session.folder = realpath(session.destination.temporary, NULL);
	if (!session.folder)
		return error_from_errno(request->path);
	TRY(janitor_start(destroy, &session, &session.janitor));
	TRY(configure(&session));
	TRY(describe(&session, session.folder));
	TRY(lttng_run(NULL, "start", session.name, NULL));

	struct error *error = run(&session);
	janitor_finish(&session.janitor);
	subject_finish(&session.subject);
	ret->exit_status = session.subject.exit_status;
	return error;
}
