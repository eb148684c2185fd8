"""Limits and the places of sleeps, on staged traces whose times are known."""

import pytest

from support.cgroups import QUOTA_LAYOUT, SETTING, Cgroups
from support.run import FIXTURES, report, rows, rows_by, run
from support.scenario import IDLE, Scenario

MS = 1_000_000
TEXT = 0xFFFFFFFF81000000
NAMES = """__schedule schedule schedule_timeout io_schedule msleep wait_woken do_nanosleep
    __wait_for_common mutex_lock balance_dirty_pages mem_cgroup_handle_over_high get_signal
    odd_driver_reset.isra.0 odd_ioctl wb_workfn folio_wait_bit_common do_wait_intr_irq
    timerfd_read_iter pipe_read do_wait ioc_rqos_throttle end"""
ADDRESS = {name: TEXT + 0x100 * number for number, name in enumerate(NAMES.split())}
QUOTA_TEXT = "cpu.max 20000 100000 (0.2 CPUs) of /pod"


class Stage(Scenario):
    """`app` runs on CPU 0 from 1 ms, in /pod/app. The trace begins then."""

    def __init__(self, limits=None, is_ours=True, prio=120, release=None):
        super().__init__(cpus=2, release=release)
        self.app, self.hog = self.task(100, "app", prio=prio), self.task(200, "hog")
        if is_ours:
            self.recorder_note(SETTING, True, number=0, text="vm.dirty_ratio=20")
            self.recorder_note(SETTING, True, number=1, text="kernel.sched_rt_runtime_us=95 of 100")
            self.groups = Cgroups(self)
            self.pod = self.groups.add("/pod", limits=limits)
            self.own = self.groups.add("/pod/app", members=[self.app])
            self.groups.add("/other", members=[self.hog])
        self.ms(1, cpu=1).switch(IDLE).ms(1, cpu=0).switch(self.app)

    def ms(self, time_ms, cpu=None):
        return self.at(int(time_ms * MS), cpu)

    def quota(self, name, cgroup, counted_ms, cpu=0, quota_ms=20):
        values = {"cgroup": cgroup.id, "root": 0, "on_cpu": cpu, "throttled": counted_ms * MS}
        return self.event(
            f"kblame_{name}", perf=QUOTA_LAYOUT, quota=quota_ms * MS, period=100 * MS, **values
        )

    def sleep_in(self, *functions, state="D"):
        frames = ("__schedule", "schedule", *functions)
        return self.stack(*(ADDRESS[name] + 8 for name in frames)).switch(IDLE, state)

    def wake_by(self, softirq):
        self.softirq_entry(softirq).waking(self.app).softirq_exit(softirq)
        return self.switch(self.app)

    def saved(self, folder, end_ms):
        self.ms(end_ms, cpu=0).switch(IDLE, "X")
        listing = "".join(f"{address:x} t {name}\n" for name, address in ADDRESS.items())
        (folder / "kallsyms").write_text(listing)
        return self.save("perf", folder)


def causes(trace, tid=100):
    found = {}
    for row in rows("why_causes", "why", "--tid", tid, trace):
        key = row["cause"], row["comm"] if row["cause"] == "cpu_wait" else row["detail"]
        found[key] = found.get(key, 0) + row["ns"] / MS
    return {key: ms for key, ms in found.items() if key[0] != "running"}


def findings(trace):
    return {row["code"]: row["message"] for row in rows("findings", "summary", trace)}


def quota_beside_a_hog(is_probed=True, **options):
    """Held from 21 to 101 ms, the hog running for the first 30; then behind it for 5 more."""
    stage = Stage({"cpu.max": "20000 100000"}, **options)
    stage.ms(21)
    if is_probed:
        stage.quota("throttle", stage.pod, 0)
    stage.switch(stage.hog).ms(51).switch(IDLE, "S").ms(101).switch(stage.hog)
    if is_probed:
        stage.quota("unthrottle", stage.pod, 80)
    return stage.ms(106).switch(stage.app, "S")


def test_a_quota_is_told_from_a_neighbour(tmp_path):
    trace = quota_beside_a_hog().saved(tmp_path, 110)
    assert causes(trace) == {("throttled", QUOTA_TEXT): 80, ("cpu_wait", "hog"): 5}
    blame = rows("sched_blame", "sched", "--blame", "--tid", "100", trace)
    assert {row["holder_comm"]: row["ns"] / MS for row in blame} == {"[throttled]": 80, "hog": 5}


def test_cgroups_count_throttling_where_the_kernel_does(tmp_path):
    groups = rows_by("cgroup", "cgroups", "cgroups", quota_beside_a_hog().saved(tmp_path, 110))
    columns = "cpu_ns", "subtree_cpu_ns", "throttled_ns", "quota_wait_ns", "cpu_wait_ns"
    assert {path: [row[name] / MS for name in columns] for path, row in groups.items()} == {
        "/pod": [0, 24, 80, 0, 0],
        "/pod/app": [24, 24, 0, 80, 5],
        "/other": [35, 35, 0, 0, 0],
    }
    assert groups["/pod"]["cpu_max"] == "20000 100000"


def test_intervals_share_a_spell(tmp_path):
    trace = quota_beside_a_hog().saved(tmp_path, 110)
    windows = report("cgroups", "--interval", "40ms", trace)["windows"]
    tables = [window["tables"] for window in windows]
    held = [sum(row["held_ns"] for row in table["throttles"]["rows"]) for table in tables]
    counted = [sum(row["throttled_ns"] for row in table["cgroups"]["rows"]) for table in tables]
    assert held == counted == [20 * MS, 40 * MS, 20 * MS]


@pytest.mark.parametrize("exits", [False, True])
def test_intervals_of_a_spell_before_many_tasks_are_born(tmp_path, exits):
    stage = Stage().ms(2990, cpu=1).switch(IDLE).ms(3001, cpu=0)
    if exits:
        stage.exit()
    stage.quota("throttle", stage.pod, 0).switch(stage.hog, "X" if exits else "R")
    stage.ms(3081).quota("unthrottle", stage.pod, 0 if exits else 80).ms(3090)
    for tid in range(1000, 9000):
        stage.waking(stage.fork(tid))
    windows = report("cgroups", "--interval", "1020ms", stage.saved(tmp_path, 3100))["windows"]
    counted = [sum(row["throttled_ns"] for row in w["tables"]["cgroups"]["rows"]) for w in windows]
    assert counted == [0, 0, *([0, 0] if exits else [60 * MS, 20 * MS])]


def test_the_first_screen_names_the_quota_and_not_the_cpus(tmp_path):
    stage = Stage({"cpu.max": "20000 100000"})
    for period in range(3):
        stage.ms(21 + 100 * period).quota("throttle", stage.pod, 80 * period).switch(IDLE)
        stage.ms(101 + 100 * period).quota("unthrottle", stage.pod, 80 * period + 80)
        stage.switch(stage.app)
    trace = stage.saved(tmp_path, 302)
    assert findings(trace) == {
        "cpu_quota": f"app 100 was held back 240 ms by {QUOTA_TEXT}; raise the quota"
    }
    assert "raise the quota" in run(trace).stdout


def test_of_two_quotas_the_spent_one_is_named(tmp_path):
    stage = Stage()
    stage.ms(21).quota("throttle", stage.pod, 0).quota("throttle", stage.own, 0, quota_ms=90)
    stage.switch(IDLE).ms(101).quota("unthrottle", stage.own, 0, quota_ms=90)
    trace = stage.quota("unthrottle", stage.pod, 80).switch(stage.app).saved(tmp_path, 110)
    assert causes(trace) == {("throttled", QUOTA_TEXT): 80}


def test_a_wait_of_many_periods_is_explained_to_its_start(tmp_path):
    stage = Stage()
    stage.groups.hold(stage.own, crowd := stage.task(101, "crowd"))
    for period in range(300):
        stage.ms(1 + 100 * period).switch(crowd)
        stage.ms(21 + 100 * period).quota("throttle", stage.pod, 80 * period).switch(IDLE)
        stage.ms(101 + 100 * period).quota("unthrottle", stage.pod, 80 * period + 80)
    trace = stage.switch(stage.app).saved(tmp_path, 30_010)
    assert causes(trace) == {("throttled", QUOTA_TEXT): 300 * 80, ("cpu_wait", "crowd"): 300 * 20}


def throttled_ms(trace):
    return rows_by("cgroup", "cgroups", "cgroups", trace)["/pod"]["throttled_ns"] / MS


def test_refills_that_overtake_each_other_count_once(tmp_path):
    stage = Stage()
    for period, counts in enumerate([(160, 80), (240, 320)]):
        stage.ms(21 + 100 * period, cpu=0)
        for cpu in 0, 1:
            stage.quota("throttle", stage.pod, 160 * period, cpu)
        for cpu, count in enumerate(counts):
            stage.ms(101 + 100 * period + cpu / 1000, cpu).quota(
                "unthrottle", stage.pod, count, cpu
            )
    assert throttled_ms(stage.saved(tmp_path, 210)) == 320


def test_a_cgroup_that_is_made_again_counts_anew(tmp_path):
    stage = Stage()
    for life in range(3):
        stage.ms(10 + 100 * life)
        pod = stage.groups.make("/pod")
        stage.ms(21 + 100 * life).quota("throttle", pod, 0)
        stage.ms(101 + 100 * life).quota("unthrottle", pod, 80)
    assert throttled_ms(stage.saved(tmp_path, 310)) == 240


def test_a_quota_on_another_cpu_holds_nobody_here(tmp_path):
    stage = Stage()
    stage.ms(20).quota("throttle", stage.pod, 0, cpu=1).ms(21).switch(stage.hog)
    stage.ms(51).switch(stage.app, "S").ms(101).quota("unthrottle", stage.pod, 81, cpu=1)
    assert causes(stage.saved(tmp_path, 110)) == {("cpu_wait", "hog"): 30}


def test_a_spell_whose_end_was_lost_holds_nobody_later(tmp_path):
    stage = Stage()
    stage.ms(21).quota("throttle", stage.pod, 0).switch(IDLE).ms(150).lost(5).switch(stage.app)
    stage.ms(160).switch(stage.hog).ms(190).switch(stage.app, "S")
    stage.ms(195).quota("unthrottle", stage.own, 0, cpu=1)
    found = causes(stage.saved(tmp_path, 200))
    assert found[("cpu_wait", "hog")] == 30
    assert "throttled" not in {cause for cause, _ in found}


def test_a_quota_that_an_exit_spends_throttles_nobody():
    """The guest's cpu.stat had throttled_usec 478145."""
    found = rows("cgroups", "cgroups", "--cgroup", "docker:*", FIXTURES / "perf-containers.data")
    assert [row["throttled_ns"] // 1000 for row in found] == [478145]


def test_without_probes_an_idle_cpu_and_the_counter_show_a_quota(tmp_path):
    stage = quota_beside_a_hog(is_probed=False)
    stage.ms(108).groups.count(stage.pod, MS, 80 * MS)
    trace = stage.saved(tmp_path, 110)
    assert causes(trace) == {("throttled", QUOTA_TEXT): 80, ("cpu_wait", "hog"): 5}
    assert rows_by("cgroup", "cgroups", "cgroups", trace)["/pod"]["throttled_ns"] == 80 * MS


@pytest.mark.parametrize("counted_ms", [0, 30])
def test_without_probes_a_long_wait_under_a_spent_quota_blames_nobody(counted_ms, tmp_path):
    stage = Stage({"cpu.max": "20000 100000"})
    stage.ms(20).groups.count(stage.pod, MS, counted_ms * MS)
    trace = stage.ms(21).switch(stage.hog).ms(101).switch(stage.app).saved(tmp_path, 110)
    assert [cause for cause, _ in causes(trace)] == ["unknown" if counted_ms else "cpu_wait"]


def test_in_others_traces_an_idle_cpu_is_not_blamed(tmp_path):
    found = causes(quota_beside_a_hog(is_probed=False, is_ours=False).saved(tmp_path, 110))
    assert {cause: ms for (cause, _), ms in found.items()} == {"unknown": 80, "cpu_wait": 5}


@pytest.mark.parametrize(("waking_ms", "cause"), [(0.2, "cpu_wait"), (60, "unknown")])
def test_an_idle_cpu_takes_only_so_long_to_wake(waking_ms, cause, tmp_path):
    stage = Stage(is_ours=False)
    stage.ms(2).switch(IDLE, "S").ms(2, cpu=1).switch(stage.hog).ms(10).waking(stage.app, 0)
    trace = stage.ms(10 + waking_ms, cpu=0).switch(stage.app).saved(tmp_path, 110)
    assert {cause: ms for (cause, _), ms in causes(trace).items()} == {cause: waking_ms}


@pytest.mark.parametrize(
    ("release", "value"), [("6.1.0", "kernel.sched_rt_runtime_us=95 of 100"), ("6.12.3", "fair")]
)
def test_a_real_time_task_that_gives_way_to_an_ordinary_one(release, value, tmp_path):
    stage = Stage(prio=89, release=release)
    trace = stage.ms(96).switch(stage.hog).ms(101).switch(stage.app).saved(tmp_path, 110)
    [((cause, detail), ms)] = causes(trace).items()
    assert (cause, ms) == ("throttled", 5)
    assert detail.startswith("real-time throttling") and value in detail


def test_a_higher_real_time_task_is_no_limit(tmp_path):
    stage = Stage(prio=89)
    stage.hog.prio = 50
    trace = stage.ms(96).switch(stage.hog).ms(101).switch(stage.app, "S").saved(tmp_path, 110)
    assert causes(trace) == {("cpu_wait", "hog"): 5}


HIGH = "memory.high 8388608 (8.00 MiB) of /pod"
COST = "io.cost (its cgroup's share of the disk)"
SLEEPS = [
    (["io_schedule", "ioc_rqos_throttle"], "D", "HRTIMER", "throttled", COST),
    (["do_nanosleep"], "S", "TIMER", "timer", None),
    (["do_wait_intr_irq", "timerfd_read_iter"], "S", "HRTIMER", "timer", None),
    (["pipe_read"], "S", "HRTIMER", "timer", None),
    (["do_wait"], "S", "HRTIMER", "timer", None),
    (
        ["schedule_timeout", "msleep", "odd_driver_reset.isra.0"],
        "D",
        "TIMER",
        "kernel",
        "odd_driver_reset",
    ),
    (["schedule_timeout", "__wait_for_common", "odd_ioctl"], "D", "RCU", "kernel", "odd_ioctl"),
    (["mutex_lock", "odd_ioctl"], "D", "RCU", "lock", "odd_ioctl"),
    (["schedule_timeout", "mem_cgroup_handle_over_high"], "D", "TIMER", "throttled", HIGH),
    (
        ["schedule_timeout", "balance_dirty_pages"],
        "D",
        "TIMER",
        "throttled",
        "dirty pages (vm.dirty_ratio=20)",
    ),
]


@pytest.mark.parametrize(("functions", "state", "softirq", "cause", "detail"), SLEEPS)
def test_a_sleep_is_named_by_its_place(functions, state, softirq, cause, detail, tmp_path):
    stage = Stage({"memory.high": "8388608"})
    trace = (
        stage.ms(10).sleep_in(*functions, state=state).ms(70).wake_by(softirq).saved(tmp_path, 80)
    )
    assert causes(trace) == {(cause, detail): 60}


@pytest.mark.parametrize(
    ("state", "call", "cause"),
    [("D", "write", "kernel"), ("S", "ioctl", "kernel"), ("S", "recvfrom", "timer")],
)
@pytest.mark.parametrize("softirq", ["TIMER", "HRTIMER"])
def test_without_a_stack_only_a_call_that_can_ask_has_a_timer(
    state, call, cause, softirq, tmp_path
):
    stage = Stage(is_ours=False)
    stage.ms(9).syscall_entry(call).ms(10).switch(IDLE, state).ms(70).wake_by(softirq)
    assert [name for name, _ in causes(stage.saved(tmp_path, 80))] == [cause]


@pytest.mark.parametrize(
    ("caller", "cause"), [("odd_ioctl", ("kernel", "odd_ioctl")), ("wait_woken", ("timer", None))]
)
def test_an_interruptible_sleep_is_named_by_the_caller_of_its_time_out(caller, cause, tmp_path):
    stage = Stage()
    stage.ms(10).event("kblame_timed_sleep", perf="u64 caller", caller=ADDRESS[caller] + 8)
    trace = stage.switch(IDLE, "S").ms(70).wake_by("TIMER").saved(tmp_path, 80)
    assert causes(trace) == {cause: 60}


@pytest.mark.parametrize(
    ("dirty", "limit"), [(900, "(vm.dirty_ratio=20)"), (50, "under memory.max")]
)
def test_dirty_pages_are_limited_by_the_machine_or_the_cgroup(dirty, limit, tmp_path):
    stage = Stage({"memory.max": "8388608"})
    stage.ms(10).event("writeback:balance_dirty_pages", limit=1000, dirty=dirty)
    stage.sleep_in("schedule_timeout", "balance_dirty_pages").ms(70).wake_by("TIMER")
    [(_, detail)] = causes(stage.saved(tmp_path, 80))
    assert detail.startswith(f"dirty pages {limit}")


@pytest.mark.parametrize(
    ("operation", "limit"),
    [(1, "io.max 8:0 wbps=9 of /pod"), (0, "dirty pages (vm.dirty_ratio=20)")],
)
def test_a_writer_is_slowed_by_the_limit_that_still_holds_its_writes(operation, limit, tmp_path):
    stage = Stage({"io.max": "8:0 rbps=max wbps=9"})
    bio = {"bio": 1, "dev": 8 << 20, "sector": 0, "bytes": 4096, "op": operation}
    stage.ms(5).event("kblame_bio_held", **bio, cgroup=stage.pod.id, root=0)
    stage.ms(10).sleep_in("schedule_timeout", "balance_dirty_pages").ms(70).wake_by("TIMER")
    assert causes(stage.saved(tmp_path, 80)) == {("throttled", limit): 60}


@pytest.mark.parametrize("is_thawed", [True, False])
def test_the_freezer_is_not_the_doing_of_whoever_thaws(is_thawed, tmp_path):
    stage = Stage()
    stage.ms(9, cpu=1).switch(stage.hog).groups.freeze(stage.pod)
    stage.ms(10, cpu=0).switch(IDLE, "S")
    if is_thawed:
        stage.ms(70, cpu=1).groups.thaw(stage.pod)
        stage.waking(stage.app, 0).ms(70, cpu=0).switch(stage.app)
    trace = stage.saved(tmp_path, 70)
    assert causes(trace) == {("throttled", "freezer (cgroup.freeze=1) of /pod"): 60}
    assert "frozen" in findings(trace)


def test_a_worker_is_named_by_its_work_item(tmp_path):
    stage = Stage()
    worker = stage.task(20, "kworker/0:1")
    stage.ms(10).switch(worker, "D")
    stage.ms(11).event("workqueue:workqueue_execute_start", work=8, function=ADDRESS["wb_workfn"])
    trace = stage.ms(40).waking(stage.app).switch(stage.app, "I").saved(tmp_path, 50)
    longest = rows("why_causes", "why", "--tid", "100", trace)[0]
    assert longest["explanation"] == "kworker/0:1 20 ran in the work item wb_workfn"
    assert longest["ns"] == 29 * MS


def test_stolen_time_is_taken_out_of_running(tmp_path):
    stage = Stage()
    stage.recorder_note(20, True, pid=0)
    stage.ms(101).recorder_note(20, pid=0, number=25 * MS, flags=100_000)
    trace = stage.saved(tmp_path, 101)
    assert causes(trace) == {("steal", None): 25}
    assert rows_by("cgroup", "cgroups", "cgroups", trace)["/pod/app"]["steal_ns"] == 25 * MS


def test_io_cost_is_a_finding(tmp_path):
    stage = Stage()
    stage.ms(10).sleep_in("io_schedule", "ioc_rqos_throttle").ms(70).wake_by("HRTIMER")
    assert "raise its io.weight" in findings(stage.saved(tmp_path, 80))["io_cost"]


def test_a_finding_calls_a_container_by_its_name(tmp_path):
    stage = Stage()
    box = stage.groups.add(f"/system.slice/docker-{'ab12' * 16}.scope", members=[stage.hog])
    stage.ms(2).switch(stage.hog, "S").ms(21).quota("throttle", box, 0).switch(IDLE)
    stage.ms(101).quota("unthrottle", box, 80).switch(stage.hog)
    assert " of docker:ab12ab12ab12;" in findings(stage.saved(tmp_path, 110))["cpu_quota"]


def test_a_rule_can_be_about_the_time_held_back(tmp_path):
    stage = Stage()
    stage.ms(10).sleep_in("schedule_timeout", "balance_dirty_pages").ms(70).wake_by("TIMER")
    trace = stage.saved(tmp_path, 80)
    run("check", "--rule", "throttles.held_ns == 60ms", trace)
    run("check", "--rule", "throttles.held_ns < 60ms", trace, status=3)
