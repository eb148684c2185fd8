"""Cgroups in a staged Scenario, as `kblame record` would tell of them. Only perf.data has them.

    groups = Cgroups(s)
    web = groups.add("/web.service", members=[nginx], limits={"cpu.max": "20000 100000"})
    s.at(5000)
    groups.move(cat, web)
    groups.limit(web, "memory.high", "1048576")

`add` and `ns_pid` describe the start. All else happens at the scenario's present time and CPU.
"""

from dataclasses import dataclass

CGROUP, MEMBER, LIMIT, COUNT, CPU_HIERARCHY, NAMESPACE_PID, TASK = range(11, 18)
STEAL, SPEED, SETTING, MAPPING, REGISTERED_FILE = 20, 21, 25, 30, 31
STATE, OPEN_REQUEST, OPEN_CALL, BEGIN, END = 19, 22, 23, 50, 51
LIMITS = ["cpu.max", "io.max", "memory.high", "memory.max", "cgroup.freeze"]
CLONE_INTO_CGROUP = 1 << 33
CGROUP_LAYOUT = "int root; int level; u64 id; __data_loc char[] path"
QUOTA_LAYOUT = "u64 cgroup; int root; int on_cpu; u64 quota; u64 period; u64 throttled"
MOVE_LAYOUT = (
    "int dst_root; int dst_level; u64 dst_id; int pid; "
    "__data_loc char[] dst_path; __data_loc char[] comm"
)


@dataclass
class Cgroup:
    path: str
    id: int
    hierarchy: int

    @property
    def level(self):
        return self.path.rstrip("/").count("/")


class Cgroups:
    """With a `hierarchy` other than 0, that of version 1's CPU controller."""

    def __init__(self, scenario, hierarchy=0):
        self.scenario, self.hierarchy, self.last_id = scenario, hierarchy, 0
        if hierarchy:
            self._note(CPU_HIERARCHY, True)
        self.root = self.add("/")

    def _note(self, kind, at_start, **values):
        self.scenario.recorder_note(kind, at_start, flags=self.hierarchy, **values)

    def _new(self, path, id):
        self.last_id = max(self.last_id + 1, id or 0)
        return Cgroup(path, id or self.last_id, self.hierarchy)

    def _event(self, name, cgroup):
        values = {"root": self.hierarchy, "level": cgroup.level, "id": cgroup.id}
        self.scenario.event(f"cgroup:cgroup_{name}", perf=CGROUP_LAYOUT, path=cgroup.path, **values)

    def add(self, path, id=None, members=(), limits=None):
        """A cgroup that exists at the start. `id` is the kernel's."""
        cgroup = self._new(path, id)
        self._note(CGROUP, True, number=cgroup.id, text=path)
        self.hold(cgroup, *members)
        for name, value in (limits or {}).items():
            self.limit(cgroup, name, value, at_start=True)
        return cgroup

    def hold(self, cgroup, *members):
        """These threads are in it at the start."""
        for task in members:
            self._note(MEMBER, True, pid=task.tid, text=cgroup.path)

    def ns_pid(self, task, ns_pid):
        self.scenario.recorder_note(NAMESPACE_PID, True, pid=task.pid, number=ns_pid)

    def make(self, path, id=None):
        cgroup = self._new(path, id)
        self._event("mkdir", cgroup)
        return cgroup

    def rename(self, cgroup, path):
        cgroup.path = path
        self._event("rename", cgroup)

    def limit(self, cgroup, name, value, at_start=False):
        """A value of None lifts it."""
        self._note(LIMIT, at_start, pid=LIMITS.index(name), number=cgroup.id, text=value or "")

    def count(self, cgroup, since_ns, throttled_ns):
        """cpu.stat's throttled time has grown by that much."""
        self._note(COUNT, False, number=cgroup.id, text=f"{since_ns} {throttled_ns}")

    def freeze(self, cgroup):
        self._event("freeze", cgroup)

    def thaw(self, cgroup):
        self._event("unfreeze", cgroup)

    def move(self, task, cgroup, whole=None):
        """`whole` is what the probe says: all its threads, or one. None is without the probe."""
        if whole is not None:
            self.scenario.event("kblame_attach", perf="unsigned char whole", whole=int(whole))
        values = {"dst_root": self.hierarchy, "dst_level": cgroup.level, "dst_id": cgroup.id}
        values |= {"pid": task.tid, "dst_path": cgroup.path, "comm": task.comm}
        self.scenario.event("cgroup:cgroup_attach_task", perf=MOVE_LAYOUT, **values)

    def newborn(self, task, cgroup, ns_pids=()):
        """The probe that follows a fork. `ns_pids` are those below the initial namespace."""
        pids = dict(zip(("pid1", "pid2", "pid3"), (*ns_pids, 0, 0, 0), strict=False))
        layout = "int child; u64 cgroup; int level; int pid1; int pid2; int pid3"
        values = {"child": task.tid, "cgroup": cgroup.id, "level": len(ns_pids)}
        self.scenario.event("kblame_newborn", perf=layout, **values, **pids)


def every_event(s):
    """Adds each of the events and notes to a scenario, for the fuzzer to start from."""
    leader, thread = s.task(100, "leader"), s.task(101, "thread", pid=100)
    s.recorder_note(TASK, True, pid=102, number=100, text="listed")
    s.at(1000).switch(leader)
    for groups in Cgroups(s), Cgroups(s, hierarchy=2):
        old = groups.add("/a/b", members=[leader, thread], limits={"cpu.max": "1000 2000"})
        groups.ns_pid(leader, 1)
        new = groups.make("/a/c")
        s.after(10)
        groups.move(leader, new, whole=True)
        groups.newborn(s.fork(200 + groups.hierarchy), old, ns_pids=[2])
        groups.freeze(new)
        groups.limit(new, "memory.high", "4096")
        groups.count(old, 1000, 5)
        groups.thaw(new)
        groups.rename(new, "/a/d")
        groups.limit(new, "io.max", "254:0 rbps=max wbps=1048576")
        quota = {"cgroup": old.id, "root": groups.hierarchy, "on_cpu": 0, "quota": 10, "period": 20}
        s.event("kblame_throttle", perf=QUOTA_LAYOUT, throttled=0, **quota)
        s.after(10).event("kblame_unthrottle", perf=QUOTA_LAYOUT, throttled=10, **quota)
    s.recorder_note(STEAL, number=5, flags=1)
    for fact in range(8):
        s.recorder_note(SPEED, number=1000 * fact, flags=fact, text="powersave")
    s.recorder_note(SETTING, number=1, text="kernel.sched_rt_runtime_us=95 of 100")
    s.recorder_note(MAPPING, True, pid=100, number=0x1000, text="3000 0 800000 c /bin/leader")
    s.recorder_note(REGISTERED_FILE, True, pid=100, number=2, text="/table")
    for state in range(1, 7):
        known = {"flags": state, "number": 10, "text": "io_schedule"}
        s.recorder_note(STATE, True, pid=(100, 102, 0)[state % 3], **known)
    s.recorder_note(OPEN_REQUEST, True, pid=100, number=300, flags=8 << 20, text="40 8 0")
    s.recorder_note(OPEN_CALL, True, pid=102, number=200, text="3 ffffffff 0 0 0 0 read")
    s.recorder_note(BEGIN, True, number=500).recorder_note(END, True, number=9000)
    return s.after(10).switch(thread)
