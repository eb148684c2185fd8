/* Every way in which a descriptor gets, keeps and loses its file. */
#include "workload.h"

static int create(const char *file, int flags)
{
	return OK(open(file, O_RDWR | O_CREAT | O_TRUNC | flags, 0644));
}

/* Writes with three calls and reads half as many blocks back with three more. */
static void files_rw(long unused)
{
	char *f = path("rw.bin");
	int fd = create(f, 0);
	long n = P.io_calls, s = P.io_size;
	struct iovec iov[3] = { { buf, s }, { buf, s }, { buf, s } };

	for (long i = 0; i < n; i++)
		put(fd, f, s);
	for (long i = 0; i < n; i++)
		count(f, "writev", 'w', writev(fd, iov, 3));
	for (long i = 0; i < n; i++)
		count(f, "pwrite64", 'w', pwrite(fd, buf, 2 * s, (4 * n + 2 * i) * s));
	OK(lseek(fd, 0, SEEK_SET));
	for (long i = 0; i < n / 2; i++) {
		get(fd, f, s);
		count(f, "readv", 'r', readv(fd, iov, 3));
		count(f, "pread64", 'r', pread(fd, buf, 2 * s, i * s));
	}
	OK(fsync(fd));
	note(self, "fsync_calls", 1);
	close(fd);
}

/* Reads the same file to its end after dropping it from the page cache. */
static void files_cold(long unused)
{
	char *f = path("rw.bin");
	int fd = OK(open(f, O_RDONLY));

	MUST(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
	while (get(fd, f, 16384))
		;
	close(fd);
}

/* Calls that move data between two descriptors; both sides are counted. */
static void files_copy(long unused)
{
	char *src = path("rw.bin"), *a = path("sendfile.bin");
	char *b = path("splice.bin"), *c = path("copyrange.bin");
	int in = OK(open(src, O_RDONLY)), p[2];
	int fa = create(a, 0), fb = create(b, 0), fc = create(c, 0);
	long s = P.io_size, n;

	OK(pipe(p));
	for (long i = 0; i < P.io_calls / 2; i++) {
		n = count(a, "sendfile", 'w', sendfile(fa, in, NULL, s));
		count(src, "sendfile", 'r', n);
		n = count("pipe", "splice", 'w', splice(in, NULL, p[1], NULL, 2 * s, 0));
		count(src, "splice", 'r', n);
		n = count(b, "splice", 'w', splice(p[0], NULL, fb, NULL, n, 0));
		count("pipe", "splice", 'r', n);
		n = count(c, "copy_file_range", 'w', copy_file_range(in, NULL, fc, NULL, 3 * s, 0));
		count(src, "copy_file_range", 'r', n);
	}
}

/* Each duplicate writes a different power of two, so a miss can be named. */
static void files_dup(long unused)
{
	char *f = path("dup.bin"), *g = path("dup-replaced.bin");
	int fd = create(f, 0), other = create(g, 0), copies[6];

	put(other, g, 7);
	copies[0] = OK(dup(fd));
	copies[1] = OK(dup2(fd, 40));
	copies[2] = OK(dup3(fd, 41, O_CLOEXEC));
	copies[3] = OK(fcntl(fd, F_DUPFD, 50));
	copies[4] = OK(fcntl(fd, F_DUPFD_CLOEXEC, 60));
	copies[5] = OK(dup2(fd, other)); /* silently closes the other file */
	close(fd);
	for (size_t i = 0; i < LEN(copies); i++) {
		put(copies[i], f, P.io_size << i);
		close(copies[i]);
	}
}

/* Checks that FD is closed, then reuses its number for an eventfd. */
static void reuse_closed(int fd)
{
	uint64_t one = 1;

	MUST(write(fd, buf, 1) == -1 && errno == EBADF);
	MUST(eventfd(0, 0) == fd);
	MUST(write(fd, &one, sizeof(one)) == sizeof(one));
}

/* One descriptor survives exec and one does not; see after_exec(). */
static void files_exec(long unused)
{
	char *keep = path("exec-kept.bin"), *drop = path("exec-cloexec.bin");
	int kept = create(keep, 0), dropped = create(drop, O_CLOEXEC), pid = self->pid;

	put(kept, keep, P.io_size);
	put(dropped, drop, 2 * P.io_size);
	/* Noted in advance; the exit status confirms that it happened. */
	self = new_task("wl-exec-after", ANY_CPU);
	self->pid = self->tid = pid;
	count(keep, "write", 'w', 4 * P.io_size);
	count("eventfd", "write", 'w', 8);
	note(self, "ebadf_writes", 1);
	OK(execl("./wl-exec-after", "wl-exec-after", fmt("%d", kept), fmt("%d", dropped),
		 fmt("%ld", 4 * P.io_size), (char *)NULL));
}

int after_exec(char **argv)
{
	MUST(write(atoi(argv[1]), buf, atol(argv[3])) == atol(argv[3]));
	reuse_closed(atoi(argv[2]));
	return 0;
}

/* The child's close and reopen must not change the parent's descriptor. */
static void files_fork_child(long fd)
{
	char *own = path("fork-child.bin");

	put(fd, path("fork.bin"), 2 * P.io_size);
	close(fd);
	MUST(create(own, 0) == fd);
	put(fd, own, 8 * P.io_size);
}

static void files_fork(long unused)
{
	char *f = path("fork.bin");
	int fd = create(f, 0), status;

	put(fd, f, P.io_size);
	OK(waitpid(start("wl-fork-child", ANY_CPU, files_fork_child, fd)->pid, &status, 0));
	MUST(status == 0);
	put(fd, f, 4 * P.io_size);
}

/* Thread 0 opens the file after all threads exist; all of them write to it. */
static pthread_barrier_t barrier;
static int thread_fd;

static void files_thread(long index)
{
	char *f = fmt("%s/%s-threads.bin", cwd, prefix);

	pthread_barrier_wait(&barrier);
	if (index == 0)
		thread_fd = create(f, O_APPEND);
	pthread_barrier_wait(&barrier);
	for (long i = 0; i < P.io_calls; i++)
		put(thread_fd, f, (index + 1) * P.io_size);
}

static void files_threads(long unused)
{
	struct thread th[3];

	pthread_barrier_init(&barrier, NULL, LEN(th));
	for (size_t i = 0; i < LEN(th); i++)
		start_thread(&th[i], fmt("wl-thread-%zu", i), ANY_CPU, files_thread, i);
	for (size_t i = 0; i < LEN(th); i++)
		pthread_join(th[i].id, NULL);
	close(thread_fd);
}

/* The relative name "same.bin" means three different files. */
static void files_relative(long unused)
{
	char *top = path("dir");
	int flags = O_WRONLY | O_CREAT | O_TRUNC, dir;

	mkdir(top, 0755);
	OK(chdir(top));
	mkdir("a", 0755);
	mkdir("b", 0755);
	put(create("same.bin", 0), fmt("%s/same.bin", top), P.io_size);
	dir = OK(open("b", O_RDONLY | O_DIRECTORY));
	OK(chdir("a"));
	put(create("same.bin", 0), fmt("%s/a/same.bin", top), 2 * P.io_size);
	put(OK(openat(dir, "same.bin", flags, 0644)), fmt("%s/b/same.bin", top), 4 * P.io_size);
	OK(fchdir(dir));
	put(create("../up.bin", 0), fmt("%s/up.bin", top), 8 * P.io_size);
}

static void files_close_range(long unused)
{
	int first = -1, fd = -1;

	close(PREOPENED_FD); /* keeps the range contiguous */
	for (long i = 0; i < P.range_files; i++) {
		char *f = path(fmt("range-%ld.bin", i));

		put(fd = create(f, 0), f, P.io_size + i);
		if (i == 0)
			first = fd;
	}
	OK(close_range(first, fd, 0));
	reuse_closed(first);
	count("eventfd", "write", 'w', 8);
	note(self, "closed_by_close_range", P.range_files);
	note(self, "ebadf_writes", 1);
}

static void files_fsync(long unused)
{
	char *f = path("journal.bin");
	int fd = create(f, 0);

	for (long i = 0; i < P.fsyncs; i++) {
		put(fd, f, PAGE);
		OK(fsync(fd));
		put(fd, f, PAGE);
		OK(fdatasync(fd));
	}
	note(self, "fsync_calls", P.fsyncs);
	note(self, "fdatasync_calls", P.fsyncs);
}

/* O_DIRECT: every byte counted here also crosses the block layer. */
static void files_direct(long on_dm)
{
	char *f = strdup(fmt("%s/%s-direct.bin", on_dm ? dm_dir : cwd, prefix));
	int fd = create(f, O_DIRECT);

	for (long i = 0; i < P.direct_calls; i++)
		put(fd, f, P.direct_size);
	OK(lseek(fd, 0, SEEK_SET));
	for (long i = 0; i < P.direct_calls / 2; i++)
		get(fd, f, P.direct_size);
}

static void files_enoent(long unused)
{
	for (long i = 0; i < P.enoents; i++)
		MUST(open(path(fmt("missing-%ld", i % 5)), O_RDONLY) == -1 && errno == ENOENT);
	note(self, "enoent_opens", P.enoents);
}

/* Only a state dump can tell an analyzer this file's name. */
static void files_preopened(long unused)
{
	char f[96] = "";

	OK(readlink(fmt("/proc/self/fd/%d", PREOPENED_FD), f, sizeof(f) - 1));
	for (long i = 0; i < P.io_calls; i++)
		put(PREOPENED_FD, f, P.io_size / 10);
}

void scenario_files(void)
{
	char exe[128] = "";

	OK(readlink("/proc/self/exe", exe, sizeof(exe) - 1));
	MUST(symlink(exe, "wl-exec-after") == 0 || errno == EEXIST);
	run("wl-rw", ANY_CPU, files_rw, 0);
	run("wl-coldread", ANY_CPU, files_cold, 0);
	run("wl-copy", ANY_CPU, files_copy, 0);
	run("wl-dup", ANY_CPU, files_dup, 0);
	run("wl-exec", ANY_CPU, files_exec, 0);
	run("wl-fork", ANY_CPU, files_fork, 0);
	run("wl-threads", ANY_CPU, files_threads, 0);
	run("wl-relpath", ANY_CPU, files_relative, 0);
	run("wl-closerange", ANY_CPU, files_close_range, 0);
	run("wl-fsync", ANY_CPU, files_fsync, 0);
	run("wl-direct", ANY_CPU, files_direct, 0);
	if (dm_dir)
		run("wl-direct-dm", ANY_CPU, files_direct, 1);
	run("wl-enoent", ANY_CPU, files_enoent, 0);
	if (fcntl(PREOPENED_FD, F_GETFD) >= 0)
		run("wl-preopened", ANY_CPU, files_preopened, 0);
}
