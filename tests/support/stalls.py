"""Three staged seconds, with a stall of another kind in each, for `top` and the metrics."""

from support.cgroups import QUOTA_LAYOUT, SETTING, Cgroups
from support.scenario import IDLE, Scenario, device

MS = 1_000_000
DISK = device(254, 0)


class Stalls(Scenario):
    """The trace begins at 1 ms, on CPU 1, which stays idle. All times below count from there."""

    def __init__(self, batch_path="/batch"):
        super().__init__(cpus=2)
        self.audio, self.hog = self.task(100, "audio"), self.task(200, "hog")
        self.mixer = self.task(101, "mixer", pid=100)
        self.job, self.reader = self.task(300, "job"), self.task(400, "reader")
        self.recorder_note(SETTING, True, number=0, text="vm.dirty_ratio=20")
        self.groups = Cgroups(self)
        self.media = self.groups.add("/media", members=[self.audio, self.mixer, self.reader])
        self.groups.add("/noisy", members=[self.hog])
        self.batch = self.groups.add(batch_path, members=[self.job])
        self.ms(0, cpu=1).switch(IDLE).ms(0, cpu=0)

    def ms(self, time_ms, cpu=None):
        return self.at(int((time_ms + 1) * MS), cpu)

    def quota(self, name, throttled_ms):
        values = {"cgroup": self.batch.id, "root": 0, "on_cpu": 0, "throttled": throttled_ms * MS}
        return self.event(name, perf=QUOTA_LAYOUT, quota=20 * MS, period=100 * MS, **values)

    def complete_read(self, sector):
        self.irq_entry(5).block("rq_complete", DISK, sector, 8).waking(self.reader).irq_exit(5)
        return self.switch(self.reader)

    def staged(self):
        # audio waits 400 ms for hog, and its other thread 50 ms for audio.
        self.switch(self.hog).ms(100).waking(self.audio)
        self.ms(500).switch(self.audio, "S").waking(self.mixer)
        self.ms(550).switch(self.mixer, "S").ms(560).switch(IDLE, "S")
        # job runs 20 ms, and is throttled for 80.
        self.ms(1100).switch(self.job).ms(1120).quota("kblame_throttle", 0).switch(IDLE)
        self.ms(1200).quota("kblame_unthrottle", 80).switch(self.job).ms(1201).switch(IDLE, "S")
        # reader waits 300 ms for the disk.
        self.ms(2100).switch(self.reader).ms(2110).block("rq_issue", DISK, 64, 8).switch(IDLE, "D")
        self.ms(2410).complete_read(64).ms(2420).switch(IDLE, "S")
        return self.ms(3000, cpu=1).switch(IDLE)
