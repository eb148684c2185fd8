"""`kblame io`: which file each call was on, and its bytes."""

import pytest

from support.run import report, rows, rows_by, run, warning_codes
from support.scenario import Scenario

AT_FDCWD = -100
O_CLOEXEC, O_TMPFILE = 0o2000000, 0o20200000
F_DUPFD, F_SETFD, F_DUPFD_CLOEXEC = 0, 2, 1030
FIOCLEX = 0x5451
CLONE_FS, CLONE_FILES, SIGCHLD = 0x200, 0x400, 17
AF_UNIX, AF_INET, AF_INET6 = 1, 2, 10
STREAM, DATAGRAM = 1, 2
ENOENT, EINTR, EBADF, ECONNREFUSED, EINPROGRESS = 2, 4, 9, 111, 115
MAP_SHARED, MAP_PRIVATE, MAP_ANONYMOUS, MAP_DENYWRITE = 1, 2, 0x20, 0x800


class Files(Scenario):
    """Task 100 runs from the start. Sizes are powers of two, so a sum shows which calls it has."""

    def __init__(self, cpus=1):
        super().__init__(cpus, release="6.1.0-50-amd64")
        self.app = self.task(100, "app")
        self.at(1000, cpu=0).switch(self.app)

    def open(self, path, fd, flags=0, at=AT_FDCWD):
        return self.syscall("openat", fd, dfd=at, filename=path, flags=flags)

    def write(self, fd, size):
        return self.syscall("write", size, fd=fd)

    def socket(self, fd, family=AF_INET, kind=STREAM):
        return self.syscall("socket", fd, family=family, type=kind)

    def connect(self, fd, port, ret=0):
        return self.syscall("connect", ret, fd=fd, family=AF_INET, dport=port, v4addr=[10, 0, 0, 7])

    def run_exec(self):
        return self.syscall_entry("execve", filename="/bin/next").exec("/bin/next").syscall_exit()

    def clone(self, tid, flags, thread=False):
        self.syscall_entry("clone", flags=flags)
        child = self.fork(tid, thread)
        self.after(10).syscall_exit(tid)
        return child


@pytest.fixture
def s():
    return Files()


def written(trace, *options, tid=None):
    found = {}
    for row in rows("io_files", "io", *options, trace):
        if row["written_bytes"] and tid in (None, row["tid"]):
            found[row["path"]] = found.get(row["path"], 0) + row["written_bytes"]
    return found


@pytest.mark.parametrize("contexts", [(), ("pid", "tid", "procname")])
def test_dumped_descriptors_join_by_table_address(s, tmp_path, contexts):
    one, other = s.task(200, "one"), s.task(300, "other")
    thread = s.task(201, "thread", pid=200)
    s.dump(one).dump_fd(one, 3, "/one").dump(thread, other).dump_fd(other, 3, "/other")
    s.write(3, 1).switch(thread).write(3, 2).switch(other).write(3, 4)
    trace = s.save_lttng(tmp_path / "t", contexts=contexts)
    assert written(trace) == {"[fd 3]": 1, "/one": 2, "/other": 4}


def test_two_processes_can_share_a_dumped_table(s, tmp_path):
    other = s.task(200, "other")
    for tid in 100, 200:
        s.event("lttng_statedump_process_state", tid=tid, pid=tid, file_table_address=0x1000)
    s.event("lttng_statedump_file_descriptor", file_table_address=0x1000, fd=3, filename="/old")
    s.open("/new", 4).switch(other).write(3, 1).write(4, 2)
    assert written(s.save("lttng", tmp_path)) == {"/old": 1, "/new": 2}


@pytest.mark.parametrize("process_first", [True, False])
def test_dumped_descriptors_join_by_pid(s, tmp_path, process_first):
    thread = s.task(201, "thread", pid=200)
    if process_first:
        s.event("lttng_statedump_process_state", tid=201, pid=200)
    s.event("lttng_statedump_file_descriptor", pid=200, fd=3, filename="/log (deleted)")
    s.event("lttng_statedump_process_state", tid=201, pid=200)
    s.switch(thread).write(3, 1)
    assert written(s.save("lttng", tmp_path)) == {"/log": 1}


def test_enumerations_are_read_as_their_numbers(s, tmp_path):
    s.open("/a", 3, O_CLOEXEC).syscall("fcntl", 4, fd=3, cmd=F_DUPFD)
    s.run_exec().write(3, 1).write(4, 2)
    s.block("rq_issue", 1, 8, 8, "W").after(10).block("rq_complete", 1, 8, 8, "W")
    trace = s.save_lttng(tmp_path / "t", enumerations=("flags", "cmd", "rwbs"))
    assert "enum" in (trace / "metadata").read_text(errors="replace").partition("fcntl")[2]
    assert written(trace) == {"[fd 3]": 1, "/a": 2}
    assert rows("disks", "io", trace)[0]["written_bytes"] == 4096


@pytest.mark.parametrize("call", ["sendfile", "splice", "copy_file_range", "tee"])
def test_a_copy_counts_on_both_files_and_once_for_the_task(s, tmp_path, tracer, call):
    arguments = {
        "sendfile": {"in_fd": 3, "out_fd": 4},
        "tee": {"fdin": 3, "fdout": 4},
    }.get(call, {"fd_in": 3, "fd_out": 4})
    s.syscall(call, 500, duration_ns=70, **arguments)
    tables = report("io", s.save(tracer, tmp_path))["tables"]
    found = {
        row["path"]: (row["read_bytes"], row["written_bytes"], row["calls"], row["total_ns"])
        for row in tables["io_files"]["rows"]
    }
    assert found == {"[fd 3]": (500, 0, 1, 70), "[fd 4]": (0, 500, 1, 70)}
    [task] = tables["io_threads"]["rows"]
    assert (task["bytes"], task["calls"], task["total_ns"]) == (1000, 1, 70)


def test_every_class_of_call_is_timed(s, tmp_path, tracer):
    calls = {
        "open": ["creat", "openat2", "accept", "accept4", "pipe", "socketpair", "eventfd2", "dup"],
        "read": ["read", "readv", "pread64", "preadv", "preadv2", "recvfrom", "recvmsg"],
        "write": ["write", "writev", "pwrite64", "pwritev", "pwritev2", "sendto", "sendmsg"],
        "sync": ["sync", "syncfs", "fsync", "fdatasync", "sync_file_range"],
        "metadata": ["statx", "fstat", "unlinkat", "rename", "getdents64", "ftruncate"],
        "close": ["close", "close_range"],
        "copy": [],
    }
    for call in [*sum(calls.values(), []), "getpid", "futex"]:
        s.syscall(call, 5, duration_ns=100)
    trace = s.save(tracer, tmp_path)
    found = rows_by("kind", "io_latency", "io", trace)
    assert {kind: row["total_ns"] for kind, row in found.items()} == {
        kind: 100 * len(names) for kind, names in calls.items()
    }
    assert found["copy"]["mean_ns"] is None
    [totals] = rows("io_totals", "io", trace)
    assert (totals["read_bytes"], totals["written_bytes"]) == (35, 35)


def test_a_count_of_messages_is_not_bytes(s, tmp_path, tracer):
    s.syscall("sendmmsg", 2, fd=3).syscall("recvmmsg", 3, fd=3)
    trace = s.save(tracer, tmp_path)
    [row] = rows("io_files", "io", trace)
    assert (row["read_bytes"], row["written_bytes"], row["unsized_calls"]) == (None, None, 2)
    assert "unsized_calls" in warning_codes("io", trace)


def test_peeked_bytes_count_when_they_are_read(s, tmp_path, tracer):
    s.syscall("recvfrom", 40, fd=3, flags=2).syscall("recvfrom", 40, fd=3)
    assert rows("io_files", "io", s.save(tracer, tmp_path))[0]["read_bytes"] == 40


def test_descriptors_without_paths_are_named_by_their_kind(s, tmp_path):
    s.syscall("pipe2", outputs={"fildes": [3, 4]}).write(4, 1)
    s.syscall("socketpair", family=AF_UNIX, type=STREAM, outputs={"socket": [5, 6]}).write(6, 2)
    s.syscall("eventfd2", 7).write(7, 4).syscall("memfd_create", 8, uname="x").write(8, 8)
    s.syscall("vmsplice", 16, fd=4).syscall("vmsplice", 32, fd=3)
    trace = s.save("lttng", tmp_path)
    assert written(trace) == {"pipe": 17, "unix:[fd 6]": 2, "eventfd": 4, "memfd": 8}
    assert rows_by("path", "io_files", "io", trace)["pipe"]["read_bytes"] == 32


def test_names_outlive_windows_and_intervals(s, tmp_path):
    s.open("/a", 3).socket(4).write(3, 1)
    s.at(5000).connect(4, 80).write(3, 2).at(9000).write(4, 4)
    trace = s.save("lttng", tmp_path)
    assert written(trace, "--begin", 4000) == {"/a": 2, "tcp:10.0.0.7:80": 4}
    last = report("io", "--interval", "3us", trace)["windows"][-1]["tables"]["io_files"]["rows"]
    assert [row["path"] for row in last] == ["tcp:10.0.0.7:80"]


def test_state_comes_from_before_the_last_stream_starts(tmp_path):
    s = Files(cpus=2)
    s.dump(s.app).dump_fd(s.app, 3, "/dumped").open("/opened", 4).switch(None)
    s.at(9000, cpu=1).switch(s.app).write(3, 1).write(4, 2)
    assert written(s.save("lttng", tmp_path)) == {"/dumped": 1, "/opened": 2}


@pytest.mark.parametrize(
    ("ret", "name"),
    [(0, "tcp:10.0.0.7:80"), (-EINPROGRESS, "tcp:10.0.0.7:80"), (-ECONNREFUSED, "tcp:[fd 3]")],
)
def test_connect_names_every_copy_unless_it_fails(s, tmp_path, ret, name):
    s.socket(3).syscall("dup", 4, fildes=3)
    thread = s.fork(101, thread=True)
    s.switch(thread).connect(3, 80, ret).switch(s.app).write(3, 1).write(4, 2)
    assert written(s.save("lttng", tmp_path)) == {name: 3}


def test_peers_of_each_family(s, tmp_path):
    v6 = [0x2001, 0xDB8, 0, 0, 0, 0, 0, 1]
    s.socket(3, AF_INET6).syscall("connect", fd=3, family=AF_INET6, dport=443, v6addr=v6)
    s.socket(4, kind=DATAGRAM).connect(4, 53).socket(5, AF_UNIX).syscall_entry("connect", fd=5)
    address = {"family": AF_UNIX, "length": 110, "start": [ord("/")], "rest": "run/db"}
    s.event("kblame_connect_address", **address).syscall_exit().socket(6)
    for fd, port in (7, 40001), (8, 40002):
        peer = {"family": AF_INET, "sport": port, "v4addr": [10, 0, 0, 9]}
        s.syscall("accept4", fd, fd=6, outputs=peer)
    s.write(3, 1).write(4, 2).write(5, 4).write(7, 8).write(8, 16)
    trace = s.save("lttng", tmp_path)
    servers = {"tcp:[2001:db8::1]:443": 1, "udp:10.0.0.7:53": 2, "unix:/run/db": 4}
    assert written(trace) == servers | {"tcp:10.0.0.9:40001": 8, "tcp:10.0.0.9:40002": 16}
    peers = {row["peer"]: row["sent_bytes"] for row in rows("io_peers", "io", trace)}
    assert peers == servers | {"tcp:10.0.0.9": 24}


def test_probes_give_perf_its_names(s, tmp_path):
    s.syscall_entry("openat", dfd=AT_FDCWD).event("kblame_open_path", path="/a").syscall_exit(3)
    s.syscall_entry("pipe2").event("kblame_new_fd", fd=4).event("kblame_new_fd", fd=5)
    s.syscall_exit().write(3, 1).write(5, 2).socket(6, kind=DATAGRAM)
    s.syscall_entry("recvfrom", fd=6)
    s.event("kblame_peer_address", family=AF_INET, length=16, start=[0, 53, 10, 0, 0, 7])
    s.syscall_exit(4)
    found = {row["path"]: row["bytes"] for row in rows("io_files", "io", s.save("perf", tmp_path))}
    assert found == {"/a": 1, "pipe": 2, "udp:[fd 6]": 0, "udp:10.0.0.7:53": 4}


def test_exec_closes_what_is_marked_in_any_way(s, tmp_path):
    s.dump(s.app).dump_fd(s.app, 3, "/closed", O_CLOEXEC).dump_fd(s.app, 4, "/kept")
    s.open("/closed", 5, O_CLOEXEC).socket(6, kind=STREAM | O_CLOEXEC)
    s.open("/closed", 7).syscall("fcntl", fd=7, cmd=F_SETFD, arg=1)
    s.open("/closed", 8).syscall("ioctl", fd=8, cmd=FIOCLEX)
    s.syscall("dup3", 9, oldfd=4, newfd=9, flags=O_CLOEXEC)
    s.syscall("fcntl", 10, fd=4, cmd=F_DUPFD_CLOEXEC)
    s.open("/closed", 11).syscall("close_range", fd=11, max_fd=11, flags=4)
    s.open("/kept", 12, O_CLOEXEC).syscall("fcntl", fd=12, cmd=F_SETFD, arg=0)
    s.open("/kept", 14, O_CLOEXEC).syscall("dup", 13, fildes=14)
    s.syscall("execve", -ENOENT, filename="/none").write(5, 2).run_exec()
    for fd in range(3, 15):
        s.write(fd, 1)
    closed = {f"[fd {fd}]": 1 for fd in (3, 5, 6, 7, 8, 9, 10, 11, 14)}
    assert written(s.save("lttng", tmp_path)) == closed | {"/kept": 3, "/closed": 2}


def test_a_returned_descriptor_replaces_the_old_one(s, tmp_path):
    s.open("/a", 3).open("/b", 3).write(3, 1)
    s.syscall("close", -EINTR, fd=3).write(3, 2)
    assert written(s.save("lttng", tmp_path)) == {"/b": 1, "[fd 3]": 2}


def test_threads_race_for_a_number(tmp_path):
    s = Files(cpus=2)
    thread = s.open("/old", 3).fork(101, thread=True)
    s.at(2000, cpu=0).syscall_entry("close", fd=3)
    s.at(2100, cpu=1).switch(thread).open("/new", 3)
    s.at(2200, cpu=0).syscall_exit().syscall_entry("write", fd=3)
    s.at(2300, cpu=1).syscall("close", fd=3).open("/newer", 3)
    s.at(2400, cpu=0).syscall_exit(1).write(3, 2)
    assert written(s.save("lttng", tmp_path)) == {"/new": 1, "/newer": 2}


def test_dup_acts_on_success_only(s, tmp_path):
    s.open("/a", 3).open("/b", 4)
    s.syscall("dup2", 3, oldfd=3, newfd=3).write(3, 1)
    s.syscall("dup2", -EBADF, oldfd=9, newfd=4).write(4, 2)
    s.syscall("fcntl", 20, fd=3, cmd=F_DUPFD_CLOEXEC).write(20, 4)
    s.syscall("dup2", 4, oldfd=3, newfd=4).write(4, 8)
    assert written(s.save("lttng", tmp_path)) == {"/a": 13, "/b": 2}


def test_close_range(s, tmp_path):
    for fd in 3, 4, 2**31 - 1:
        s.open("/a", fd)
    s.syscall("close_range", fd=4, max_fd=2**32 - 1).write(3, 1).write(4, 2).write(2**31 - 1, 4)
    assert written(s.save("lttng", tmp_path)) == {"/a": 1, "[fd 4]": 2, "[fd 2147483647]": 4}


@pytest.mark.parametrize(
    ("flags", "thread", "expected"),
    [
        (SIGCHLD, False, {"/before": 1, "/one/x": 2}),
        (None, False, {"/before": 1, "/one/x": 2}),
        (None, True, {"/after": 1, "/two/x": 2}),
        (CLONE_FILES, False, {"/after": 1, "/one/x": 2}),
        (CLONE_FS, True, {"/before": 1, "/two/x": 2}),
    ],
)
def test_a_child_shares_or_copies(s, tmp_path, flags, thread, expected):
    s.syscall("chdir", filename="/one").open("/before", 3)
    child = s.clone(101, flags, thread) if flags else s.fork(101, thread)
    s.syscall("chdir", filename="/two").open("/after", 3)
    s.switch(child).write(3, 1).open("x", 4).write(4, 2)
    assert written(s.save("lttng", tmp_path)) == expected


def test_perf_threads_share_and_processes_copy(s, tmp_path):
    s.syscall("eventfd2", 3)
    thread, process = s.fork(101, thread=True), s.fork(102)
    s.after(10).socket(3).switch(thread).write(3, 1).switch(process).write(3, 2)
    assert written(s.save("perf", tmp_path)) == {"tcp:[fd 3]": 1, "eventfd": 2}


def test_unshare_and_exec_leave_the_other_users_table_alone(s, tmp_path):
    s.open("/a", 3, O_CLOEXEC)
    first, second = s.clone(101, CLONE_FILES), s.clone(102, CLONE_FILES)
    s.switch(first).run_exec().switch(second).syscall("unshare", unshare_flags=CLONE_FILES)
    s.syscall("close", fd=3).switch(s.app).write(3, 1)
    assert written(s.save("lttng", tmp_path)) == {"/a": 1}


def test_a_reused_tid_starts_from_its_own_parent(s, tmp_path):
    first = s.fork(101)
    s.switch(first).open("/dead", 3).exit().switch(s.app, state="X").after(10)
    s.switch(s.fork(101)).write(3, 1)
    assert written(s.save("lttng", tmp_path)) == {"[fd 3]": 1}


def test_learning_a_threads_process_merges_their_tables(s, tmp_path):
    thread = s.task(101, "thread", pid=100)
    s.open("/leader", 3).switch(thread).open("/thread", 4)
    s.event("lttng_statedump_process_state", tid=101, pid=100)
    s.write(3, 1).switch(s.app).write(3, 2).write(4, 4)
    assert written(s.save("lttng", tmp_path)) == {"/leader": 3, "/thread": 4}


@pytest.mark.parametrize("contexts", [("pid", "tid"), ("pid",)])
def test_a_pid_context_keeps_the_leaders_names(s, tmp_path, contexts):
    s.open("/a", 3).switch(s.task(101, "thread", pid=100)).write(3, 1)
    assert written(s.save_lttng(tmp_path / "t", contexts=contexts)) == {"/a": 1}


def test_paths_are_resolved(s, tmp_path):
    s.open("../x", 3).write(3, 1).open("y", 3, at=9).write(3, 2)
    s.syscall("chdir", filename="/a//b/").open("./x", 3).write(3, 4)
    s.syscall("chdir", -ENOENT, filename="none").open("../../../x", 3).write(3, 8)
    s.open("c", 4).open("x", 3, at=4).write(3, 16)
    s.syscall("fchdir", fd=4).syscall("chdir", filename="d").open("x", 3).write(3, 32)
    s.open("/tmp", 5, O_TMPFILE).write(5, 64).open("/dev/fd/3", 6).write(6, 128)
    s.syscall("symlinkat", oldname="/target", newdfd=4, newname="link")
    s.syscall("newfstatat", dfd=5, filename="")
    trace = s.save("lttng", tmp_path)
    assert written(trace) == {
        "[cwd]/../x": 1,
        "[fd 9]/y": 2,
        "/a/b/x": 4,
        "/x": 8,
        "/a/b/c/x": 16,
        "/a/b/c/d/x": 160,
        "/tmp/[temporary]": 64,
    }
    paths = {row["syscall"]: row["path"] for row in rows("io_log", "io", "--log", trace)}
    assert (paths["symlinkat"], paths["newfstatat"]) == ("/a/b/c/link", "/tmp/[temporary]")


def test_types_go_by_name_and_family(s, tmp_path):
    dumped = ["/etc/motd", "pipe:[77]", "socket:[78]", "anon_inode:[eventpoll]"]
    s.dump(s.app)
    for fd, name in enumerate(dumped):
        s.dump_fd(s.app, fd, name)
    s.open("/proc/stat", 4).open("/dev/null", 5).open("/dev/shm/x", 6).open("/devel", 7)
    s.socket(8, AF_UNIX)
    for fd in range(10):
        s.write(fd, 2**fd)
    trace = s.save("lttng", tmp_path)
    assert {row["path"]: row["type"] for row in rows("io_files", "io", trace)} == {
        "/etc/motd": "file",
        "pipe": "pipe",
        "socket:[78]": "socket",
        "epoll": "other",
        "/proc/stat": "kernel",
        "/dev/null": "device",
        "/dev/shm/x": "file",
        "/devel": "file",
        "unix:[fd 8]": "socket",
        "[fd 9]": None,
    }
    [task] = rows("io_threads", "io", trace)
    split = [task[f"{kind}_bytes"] for kind in ("file", "pipe", "socket", "other", "unknown")]
    assert split == [1 + 64 + 128, 2, 4 + 256, 8 + 16 + 32, 512]


def test_only_real_paths_merge_across_processes(s, tmp_path):
    s.open("/a", 3).write(3, 1).write(4, 2).switch(s.fork(101)).write(3, 4).write(4, 8)
    found = rows("io_paths", "io", s.save("lttng", tmp_path))
    assert {(row["path"], row["owner_pid"]): row["written_bytes"] for row in found} == {
        ("/a", None): 5,
        ("[fd 4]", 100): 2,
        ("[fd 4]", 101): 8,
    }


def test_processes_are_true_sums(s, tmp_path, tracer):
    thread = s.fork(101, thread=True)
    s.write(3, 1).switch(thread).write(3, 2)
    trace = s.save(tracer, tmp_path)
    threads = {(row["tid"], row["pid"]): row["bytes"] for row in rows("io_threads", "io", trace)}
    assert threads == {(100, 100): 1, (101, 100): 2}
    for table in "io_threads", "io_files":
        [row] = rows(table, "io", "--by", "process", trace)
        assert (row["tid"], row["pid"], row["written_bytes"]) == (None, 100, 3)


def test_failures_show_and_filters_apply_to_every_table(s, tmp_path):
    other = s.fork(200)
    s.open("/none", -ENOENT).open("/a", 3).syscall("write", 1, duration_ns=500, fd=3)
    s.syscall("write", -EINTR, fd=3).switch(other).syscall("write", 2, duration_ns=500, fd=1)
    trace = s.save("lttng", tmp_path)
    log = rows("io_log", "io", "--log", "--pid", 100, trace)
    assert [(row["path"], row["bytes"], row["errno"]) for row in log] == [
        ("/none", None, "ENOENT"),
        ("/a", None, None),
        ("/a", 1, None),
        ("/a", None, "EINTR"),
    ]
    tables = report("io", "--top", "--pid", 100, "--min", "100ns", trace)["tables"]
    for name in "io_files", "io_threads", "io_paths", "io_totals", "io_top":
        assert [row["bytes"] for row in tables[name]["rows"]] == [1]


def test_rows_are_per_descriptor_without_names_and_it_says_why(s, tmp_path):
    s.open("/a", 3).write(3, 1)
    trace = s.save("perf", tmp_path)
    assert written(trace) == {"[fd 3]": 1}
    assert "no names of opened files" in run("io", trace).stderr


def test_lost_events_make_names_unsure_and_break_calls(s, tmp_path):
    s.open("/old", 3).write(3, 1).syscall_entry("write", fd=3)
    s.at(3000).lost(5).at(4000).syscall_exit(2)
    s.at(5000).switch(None).at(6000).switch(s.app).write(3, 4).open("/new", 4).write(4, 8)
    trace = s.save_lttng(tmp_path / "t", contexts=("tid",))
    found = {
        row["path"]: (row["written_bytes"], row["unsure_calls"], row["total_ns"])
        for row in rows("io_files", "io", trace)
    }
    assert found == {"/old": (5, 1, 30), None: (2, 0, 0), "/new": (8, 0, 20)}
    assert "unsure_file_names" in warning_codes("io", trace)


def test_io_without_calls_is_pointed_out(s, tmp_path):
    s.open("/usr/lib/libc.so", 3).syscall("mmap", flags=MAP_PRIVATE | MAP_DENYWRITE, fd=3)
    s.syscall("mmap", flags=MAP_PRIVATE | MAP_ANONYMOUS, fd=-1)
    s.open("/usr/lib/locale/C", 4).syscall("mmap", flags=MAP_PRIVATE, fd=4)
    assert "mapped_files" not in warning_codes("io", s.save_lttng(tmp_path / "quiet"))
    s.open("/data", 5).syscall("mmap", flags=MAP_SHARED, fd=5).syscall("io_uring_enter", fd=6)
    trace = s.save("lttng", tmp_path)
    assert {"mapped_files", "asynchronous_io"} <= set(warning_codes("io", trace))
    assert {row["means"]: row["path"] for row in rows("io_unseen", "io", trace)} == {
        "private_mapping": "/usr/lib/locale/C",
        "shared_mapping": "/data",
        "io_uring": None,
    }


MEMORY = ["allocated_pages", "freed_pages", "written_back_pages", "kswapd_wakeups"]


def test_slow_calls_show_what_happened_to_memory(tmp_path, tracer):
    s = Files(cpus=2)
    s.page_alloc(1).kswapd_request().event("writeback_pages_written", pages=1000)
    s.at(2000).syscall_entry("fsync", fd=3).page_alloc(8, order=3).page_free(1).kswapd_request()
    s.softirq_entry("NET_RX").page_alloc(2).kswapd_request().softirq_exit("NET_RX")
    s.at(3000, cpu=1).switch(s.task(9, "flusher")).page_alloc(3).kswapd_request()
    s.event("writeback_pages_written", pages=40)
    s.at(4000, cpu=0).syscall_exit().write(3, 1)
    slow, quick = rows("io_top", "io", "--top", "--begin", 3500, s.save(tracer, tmp_path))
    assert [slow[column] for column in MEMORY] == [8, 1, 40, 1]
    assert [quick[column] for column in MEMORY] == [0, 0, 0, 0]


def test_memory_that_was_not_recorded_is_unknown(s, tmp_path, tracer):
    [row] = rows("io_top", "io", "--top", s.write(3, 1).save(tracer, tmp_path))
    assert [row[column] for column in MEMORY] == [None] * 4


def test_calls_that_have_only_numbers_are_pointed_out(tmp_path):
    s = Scenario(release="6.1.0")
    s.at(1000).switch(s.task(100, "app")).syscall("copy_file_range", 5, fd_in=3, fd_out=4)
    assert "unknown_architecture" in warning_codes("io", s.save("lttng", tmp_path))
