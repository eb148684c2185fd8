"""Random schedules, with the true time of each task in each state."""

import random
from collections import Counter

from support.scenario import IDLE, Scenario

CPUS = 3
BEGIN_NS = 1000
LEFT_AS = {"R": "runnable", "R+": "runnable", "S": "sleeping", "D": "uninterruptible"}


class Schedule:
    """`truth` counts nanoseconds by (tid, state) for the tasks that are born in the trace."""

    def __init__(self, seed, steps=400, lossy=False):
        self.random = random.Random(seed)
        self.s = Scenario(cpus=CPUS)
        self.truth, self.states = Counter(), {}
        self.root = self.s.task(10, "root")
        for cpu in range(CPUS):
            self.s.at(BEGIN_NS, cpu).switch(self.root if cpu == 0 else self.s.task(20 + cpu, "old"))
        self.states[self.root] = "running", BEGIN_NS
        self.next_tid = 100
        actions = [self.switch] * 4 + [self.wake] * 3 + [self.fork, self.call, self.interrupt]
        for _ in range(steps):
            self.s.after(self.random.randrange(1, 500), self.random.randrange(CPUS))
            self.random.choice(actions)()
            if lossy and self.random.random() < 0.01:
                self.s.after(50).lost(3).after(1).irq_entry(1).irq_exit(1)
        self.end_ns = self.s.after(10).irq_entry(1).irq_exit(1).time_ns
        for task in list(self.states):
            self.enter(task, None)

    def enter(self, task, state):
        if task in self.states:
            before, since_ns = self.states.pop(task)
            self.truth[task.tid, before] += self.s.time_ns - since_ns
        if state:
            self.states[task] = state, self.s.time_ns

    def pick(self, *states):
        found = [task for task, (state, _) in self.states.items() if state in states]
        return self.random.choice(found) if found else None

    def switch(self):
        prev, task = self.s.current, self.pick("runnable")
        if not prev.tid and not task:
            return
        state = self.random.choice([*LEFT_AS, "Z"] if prev.tid > 10 else list(LEFT_AS))
        if prev in self.states:
            self.enter(prev, LEFT_AS.get(state))
        if task:
            self.enter(task, "running")
        self.s.switch(task or IDLE, state if prev.tid else "R")

    def wake(self):
        if task := self.pick("sleeping", "uninterruptible"):
            self.s.waking(task).wakeup(task).migrate(task, 0, self.s.cpu)
            self.enter(task, "runnable")

    def fork(self):
        if self.s.current.tid:
            self.next_tid += 1
            child = self.s.fork(self.next_tid, thread=self.random.random() < 0.3)
            self.s.wakeup_new(child)
            self.enter(child, "runnable")

    def call(self):
        if self.s.current.call:
            self.s.syscall_exit(self.random.choice([1, -4]))
            self.s.current.call = None
        elif self.s.current.tid:
            self.s.syscall_entry(self.random.choice(["read", "write"]))

    def interrupt(self):
        self.s.softirq_raise(1).after(5).softirq_entry(1).after(7).irq_entry(3).after(9)
        self.s.irq_exit(3).after(11).softirq_exit(1)


def boot():
    """Init runs, sleeps and starts a service, six times. The last one has the tid of the first."""
    s = Scenario(cpus=2)
    init = s.task(1, "init", ppid=0)
    s.at(1000, cpu=0).switch(init)
    for tid in 100, 101, 102, 103, 104, 100:
        s.after(3_000_000, cpu=0).switch(IDLE, "S").after(1_000_000).softirq_entry("TIMER")
        s.waking(init).softirq_exit("TIMER").after(500_000).switch(init)
        child = s.after(1000).fork(tid)
        s.wakeup_new(child).after(1000, cpu=1).switch(child).after(1000).exec("/bin/service")
        s.after(1000).exit().switch(IDLE, "Z")
    return s
