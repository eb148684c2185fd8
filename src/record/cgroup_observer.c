/*
 * The cgroups: who is in them, their limits, and their counters. inotify tells of new cgroups and
 * of writes to their files, so only the counters are read again and again.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "record/cgroup_files.h"
#include "record/observer.h"
#include "record/sideband.h"
#include "record/system.h"

#define WATCHED_CHANGES (IN_MODIFY | IN_CREATE | IN_DELETE | IN_MOVED_TO | IN_ONLYDIR)
#define SHORTEST_PAUSE_NS (200 * NS_PER_MS)
/* However many cgroups there are, reading their counters takes about 1% of a CPU at most. */
#define PAUSE_PER_WORK 100

struct watched {
	enum cgroup_version version;
	uint64_t id;
	char *path; /* below the mount */
	int watch;  /* or -1 */
	uint32_t walk;
	char *limits[CGROUP_LIMIT_COUNT];
	uint64_t changed_ns[CGROUP_LIMIT_COUNT]; /* 0 if not since the start */
	uint64_t throttled_ns, counted_ns;	 /* the time is 0 while it is not counted */
};

struct cgroup_watch {
	const struct record_request *request;
	struct hierarchy hierarchies[CGROUP_VERSION_COUNT];
	VEC(struct watched) all;
	struct map by_id, by_watch;
	uint32_t walk;
	bool lacks_watches;

	int ready_fd, changes_fd;
	/* Polling one of these clears it, so the first wakes us and the second tells why. */
	int mounts_fds[2];

	struct observers *observers; /* from the first look on */
	struct buffer start;	     /* the notes of how things stood then */
	uint32_t start_hierarchy;
	uint64_t looked_ns, next_round_ns;
	size_t kept_bytes;
};

/* Before the first look there is nowhere to put it, and describe() tells all. */
static void tell(struct cgroup_watch *watch, struct note note, uint64_t time_ns)
{
	if (watch->observers)
		sideband_add_note(note, time_ns, &watch->observers->records);
}

static char *folder_of(const struct cgroup_watch *watch, const struct watched *cgroup)
{
	return memory_format("%s%s", watch->hierarchies[cgroup->version].folder, cgroup->path);
}

static struct note note_about(const struct cgroup_watch *watch, const struct watched *cgroup,
			      uint32_t kind, int32_t detail, const char *text)
{
	return (struct note){ kind, detail, cgroup->id, watch->hierarchies[cgroup->version].id,
			      text };
}

static char *path_of(const struct cgroup_watch *watch, const struct watched *cgroup)
{
	const char *above = watch->hierarchies[cgroup->version].folder_path;

	return memory_format("%s%s", above, *above || *cgroup->path ? cgroup->path : "/");
}

static void count(struct cgroup_watch *watch, struct watched *cgroup, bool even_if_none)
{
	CLEANUP(freep) char *folder = folder_of(watch, cgroup);
	uint64_t throttled_ns, now_ns = clock_now_ns(CLOCK_MONOTONIC);

	if (!watch->observers || !cgroup_read_throttled(cgroup->version, folder, &throttled_ns))
		return;

	/* The kernel reports changes only of the files that somebody has looked up. */
	if (!cgroup->counted_ns) {
		CLEANUP(freep) char *events = memory_format("%s/cgroup.events", folder);

		path_is_file(events);
	}

	/* The counter starts anew with its controller. */
	uint64_t more_ns = throttled_ns - MIN(throttled_ns, cgroup->throttled_ns);
	if (!cgroup->counted_ns || more_ns || even_if_none) {
		CLEANUP(freep)
		char *text = memory_format("%" PRIu64 " %" PRIu64, cgroup->counted_ns ?: now_ns,
					   cgroup->counted_ns ? more_ns : 0);

		tell(watch, note_about(watch, cgroup, NOTE_CGROUP_COUNT, 0, text), now_ns);
	}
	cgroup->throttled_ns = throttled_ns;
	cgroup->counted_ns = now_ns;
}

static void read_limit(struct cgroup_watch *watch, struct watched *cgroup, enum cgroup_limit limit)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	CLEANUP(freep) char *folder = folder_of(watch, cgroup);
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
	const char *value = cgroup_read_limit(cgroup->version, folder, limit, &storage);

	if (text_equal(value, cgroup->limits[limit] ?: ""))
		return;
	text_replace(&cgroup->limits[limit], value);
	cgroup->changed_ns[limit] = watch->observers ? now_ns : 0;
	/* What the old quota did is told while it still stands. */
	if (limit == LIMIT_CPU_MAX && cgroup->counted_ns) {
		count(watch, cgroup, false);
		now_ns = cgroup->counted_ns;
	}
	tell(watch, note_about(watch, cgroup, NOTE_CGROUP_LIMIT, limit, value), now_ns);
	if (limit == LIMIT_CPU_MAX && !*value)
		cgroup->counted_ns = 0;
	else if (limit == LIMIT_CPU_MAX && !cgroup->counted_ns)
		count(watch, cgroup, false);
}

static void index_cgroup(struct cgroup_watch *watch, const struct watched *cgroup)
{
	uint32_t index = (uint32_t)(cgroup - watch->all.items);

	map_set(&watch->by_id, cgroup->id, cgroup->version, index);
	if (cgroup->watch >= 0)
		map_set(&watch->by_watch, (uint64_t)cgroup->watch, 0, index);
}

static void free_texts(struct watched *cgroup)
{
	free(cgroup->path);
	for (int limit = 0; limit < CGROUP_LIMIT_COUNT; limit++)
		free(cgroup->limits[limit]);
}

/* The last one takes its place. */
static void forget(struct cgroup_watch *watch, struct watched *cgroup)
{
	map_remove(&watch->by_id, cgroup->id, cgroup->version);
	map_remove(&watch->by_watch, (uint64_t)cgroup->watch, 0);
	inotify_rm_watch(watch->changes_fd, cgroup->watch);
	free_texts(cgroup);
	*cgroup = watch->all.items[--watch->all.count];
	if (cgroup < watch->all.items + watch->all.count)
		index_cgroup(watch, cgroup);
}

/* Each is watched before it is read, so that no change falls in between. */
static void walk(struct cgroup_watch *watch, enum cgroup_version version, const char *path)
{
	CLEANUP(freep)
	char *folder = memory_format("%s%s", watch->hierarchies[version].folder, path);
	CLEANUP(text_list_deinit) text_list children = { 0 };
	struct stat status;

	if (stat(folder, &status) != 0)
		return;

	uint32_t found = map_get(&watch->by_id, status.st_ino, version);
	struct watched *cgroup =
		found == MAP_MISSING ? VEC_ADD(&watch->all) : &watch->all.items[found];
	if (found == MAP_MISSING)
		*cgroup = (struct watched){ version, status.st_ino, .watch = -1 };
	free(cgroup->path);
	cgroup->path = memory_copy_text(path);
	cgroup->walk = watch->walk;
	if (cgroup->watch < 0)
		cgroup->watch = inotify_add_watch(watch->changes_fd, folder, WATCHED_CHANGES);
	watch->lacks_watches |= cgroup->watch < 0;
	index_cgroup(watch, cgroup);
	if (found == MAP_MISSING) {
		CLEANUP(freep) char *whole = path_of(watch, cgroup);

		tell(watch, note_about(watch, cgroup, NOTE_CGROUP, 0, whole),
		     clock_now_ns(CLOCK_MONOTONIC));
	}
	for (int limit = 0; limit < CGROUP_LIMIT_COUNT; limit++)
		read_limit(watch, cgroup, limit);
	cgroup_list_children(folder, &children);
	VEC_FOR_EACH(name, &children) {
		CLEANUP(freep) char *child = memory_format("%s/%s", path, *name);

		walk(watch, version, child);
	}
}

static void walk_all(struct cgroup_watch *watch)
{
	watch->walk++;
	watch->lacks_watches = false;
	for (int version = 0; version < CGROUP_VERSION_COUNT; version++)
		if (watch->hierarchies[version].folder_path)
			walk(watch, version, "");
	for (size_t i = watch->all.count; i--;)
		if (watch->all.items[i].walk != watch->walk)
			forget(watch, &watch->all.items[i]);
}

/* `has_mounted` if the mounts have changed since the last look. */
static void follow_hierarchies(struct cgroup_watch *watch, bool has_mounted)
{
	uint32_t old_id = watch->hierarchies[CGROUP_V1].id;
	bool has_changed = false;

	for (int version = has_mounted ? 0 : CGROUP_V1; version < CGROUP_VERSION_COUNT; version++) {
		if (!hierarchy_find(&watch->hierarchies[version], version, watch->request))
			continue;
		has_changed = true;
		for (size_t i = watch->all.count; i--;)
			if (watch->all.items[i].version == (enum cgroup_version)version)
				forget(watch, &watch->all.items[i]);
	}
	/* Its first events may have come by now, and readers must know it before those. */
	if (watch->hierarchies[CGROUP_V1].id != old_id)
		tell(watch,
		     (struct note){ NOTE_CPU_HIERARCHY, .flags = watch->hierarchies[CGROUP_V1].id,
				    .number = has_mounted && !watch->request->snapshot_bytes },
		     watch->looked_ns);
	if (has_changed)
		walk_all(watch);
}

static void take_change_of_child(struct cgroup_watch *watch, const struct watched *parent,
				 const struct inotify_event *change)
{
	CLEANUP(freep) char *path = memory_format("%s/%s", parent->path, change->name);

	if (change->mask & IN_CREATE) {
		walk(watch, parent->version, path);
	} else if (change->mask & IN_MOVED_TO) {
		walk_all(watch);
	} else if (change->mask & IN_DELETE) {
		for (size_t i = watch->all.count; i--;)
			if (watch->all.items[i].version == parent->version &&
			    text_equal(watch->all.items[i].path, path))
				return forget(watch, &watch->all.items[i]);
	}
}

/* A controller that is taken away takes its limits along. Only those that are set are read. */
static void check_children(struct cgroup_watch *watch, const struct watched *parent)
{
	VEC_FOR_EACH(cgroup, &watch->all) {
		const char *name = text_after(cgroup->path, parent->path);
		bool is_child = name && *name == '/' && !strchr(name + 1, '/');

		for (int limit = 0; is_child && limit < CGROUP_LIMIT_COUNT; limit++)
			if (cgroup->limits[limit])
				read_limit(watch, cgroup, limit);
	}
}

static void take_change(struct cgroup_watch *watch, const struct inotify_event *change)
{
	uint32_t found = map_get(&watch->by_watch, (uint64_t)change->wd, 0);

	if (change->mask & IN_Q_OVERFLOW)
		walk_all(watch);
	if (found == MAP_MISSING || !change->len)
		return;

	struct watched *cgroup = &watch->all.items[found];
	enum cgroup_limit limit = cgroup_limit_of_file(cgroup->version, change->name);
	if (change->mask & IN_ISDIR)
		take_change_of_child(watch, cgroup, change);
	else if (limit < CGROUP_LIMIT_COUNT)
		read_limit(watch, cgroup, limit);
	/* Its last task may have left, and it may be gone at the next round. */
	else if (cgroup->counted_ns && text_equal(change->name, "cgroup.events"))
		count(watch, cgroup, false);
	else if (text_equal(change->name, "cgroup.subtree_control"))
		check_children(watch, cgroup);
}

/* It reads once, so that a flood of changes cannot keep the recorder from its buffers. */
static void catch_up(struct cgroup_watch *watch)
{
	_Alignas(struct inotify_event) char changes[16 * KIB];

	if (poll(&(struct pollfd){ watch->mounts_fds[1], POLLPRI }, 1, 0) > 0)
		follow_hierarchies(watch, true);

	ssize_t size_bytes = read(watch->changes_fd, changes, sizeof(changes));
	for (const char *at = changes; at < changes + MAX(size_bytes, 0);) {
		const struct inotify_event *change = (const void *)at;

		take_change(watch, change);
		at += sizeof(*change) + change->len;
	}
}

static void describe_tree(const struct cgroup_watch *watch, bool with_limits, struct buffer *notes)
{
	VEC_FOR_EACH(cgroup, &watch->all) {
		CLEANUP(freep) char *path = path_of(watch, cgroup);

		note_encode(notes, note_about(watch, cgroup, NOTE_CGROUP, 0, path));
		for (int limit = 0; with_limits && limit < CGROUP_LIMIT_COUNT; limit++)
			if (cgroup->limits[limit])
				note_encode(notes, note_about(watch, cgroup, NOTE_CGROUP_LIMIT,
							      limit, cgroup->limits[limit]));
	}
}

/* A flight starts anew at each checkpoint. */
static void describe_start(struct cgroup_watch *watch)
{
	watch->start.size = 0;
	watch->start_hierarchy = watch->hierarchies[CGROUP_V1].id;
	note_encode(&watch->start,
		    (struct note){ NOTE_CPU_HIERARCHY, .flags = watch->start_hierarchy });
	describe_tree(watch, true, &watch->start);
}

static void fix_start(struct cgroup_watch *watch)
{
	catch_up(watch);
	watch->looked_ns = clock_now_ns(CLOCK_MONOTONIC);
	describe_start(watch);
}

static void describe_members(const struct hierarchy *hierarchy, const struct inventory *inventory,
			     struct buffer *notes)
{
	VEC_FOR_EACH(task, &inventory->tasks) {
		CLEANUP(freep) char *path = hierarchy_path_of_task(hierarchy, task->cgroups);
		pid_t tid = inventory_kernel_id(inventory, task->tid);

		if (path && tid)
			notes_add(notes,
				  (struct note){ NOTE_CGROUP_MEMBER, tid, .flags = hierarchy->id,
						 .text = *path ? path : "/" });
	}
}

/* A snapshot gets the limits of the start too, as it has the notes of their changes. */
static void describe(void *state, const struct inventory *inventory, struct buffer *notes)
{
	struct cgroup_watch *watch = state;

	if (!path_is_file("/proc/self/cgroup"))
		return;
	notes_add(notes, (struct note){ NOTE_CGROUP, .number = ROOT_CGROUP_ID, .text = "/" });
	if (!watch->start.size)
		fix_start(watch);
	else if (watch->request->past_bytes)
		describe_start(watch);
	buffer_add(notes, watch->start.data, watch->start.size);
	if (watch->observers && !watch->request->past_bytes)
		describe_tree(watch, false, notes);
	describe_members(&watch->hierarchies[CGROUP_V2], inventory, notes);
	if (watch->start_hierarchy)
		describe_members(&watch->hierarchies[CGROUP_V1], inventory, notes);
}

/* A recording of snapshots drops its older notes, and these still hold. */
static void repeat_changes(struct cgroup_watch *watch)
{
	VEC_FOR_EACH(cgroup, &watch->all)
		for (int limit = 0; limit < CGROUP_LIMIT_COUNT; limit++)
			if (cgroup->changed_ns[limit])
				tell(watch,
				     note_about(watch, cgroup, NOTE_CGROUP_LIMIT, limit,
						cgroup->limits[limit]),
				     cgroup->changed_ns[limit]);
}

static void do_round(struct cgroup_watch *watch, bool is_last)
{
	follow_hierarchies(watch, false);

	uint64_t worked_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
	if (watch->lacks_watches)
		walk_all(watch);
	VEC_FOR_EACH(cgroup, &watch->all)
		if (cgroup->limits[LIMIT_CPU_MAX])
			count(watch, cgroup, is_last);
	worked_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID) - worked_ns;
	watch->next_round_ns =
		clock_now_ns(CLOCK_MONOTONIC) + MAX(SHORTEST_PAUSE_NS, worked_ns * PAUSE_PER_WORK);
}

static void look(void *state, bool is_last, struct observers *observers)
{
	struct cgroup_watch *watch = state;
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

	if (!watch->start.size)
		fix_start(watch);
	watch->observers = observers;
	if (watch->request->snapshot_bytes && observers->records.size < watch->kept_bytes)
		repeat_changes(watch);
	catch_up(watch);
	if (is_last || now_ns >= watch->next_round_ns)
		do_round(watch, is_last);
	watch->looked_ns = now_ns;
	watch->kept_bytes = observers->records.size;
}

static int open_watch(void *state)
{
	struct cgroup_watch *watch = state;

	watch->ready_fd = epoll_create1(EPOLL_CLOEXEC);
	watch->changes_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	for (int i = 0; i < 2; i++)
		watch->mounts_fds[i] = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
	epoll_ctl(watch->ready_fd, EPOLL_CTL_ADD, watch->changes_fd,
		  &(struct epoll_event){ EPOLLIN });
	epoll_ctl(watch->ready_fd, EPOLL_CTL_ADD, watch->mounts_fds[0],
		  &(struct epoll_event){ EPOLLPRI });
	follow_hierarchies(watch, true);
	return watch->ready_fd;
}

static void close_watch(void *state)
{
	struct cgroup_watch *watch = state;

	closep(&watch->ready_fd);
	closep(&watch->changes_fd);
	for (int i = 0; i < 2; i++)
		closep(&watch->mounts_fds[i]);
	for (int version = 0; version < CGROUP_VERSION_COUNT; version++)
		hierarchy_deinit(&watch->hierarchies[version]);
	VEC_FOR_EACH(cgroup, &watch->all)
		free_texts(cgroup);
	VEC_FREE(&watch->all);
	map_deinit(&watch->by_id);
	map_deinit(&watch->by_watch);
	buffer_deinit(&watch->start);
}

const struct observer cgroup_observer = {
	EV_KNOWN_CGROUP, sizeof(struct cgroup_watch), open_watch, describe, look,
	close_watch,	 .is_of_machine = true
};
