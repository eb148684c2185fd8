"""Writes scenarios of block I/O, and reads what `kblame io` makes of them."""

from support.run import rows, rows_by
from support.scenario import Scenario, device

SDA, SDA1, SDB, DM, MD = device(8, 0), device(8, 1), device(8, 16), device(253, 0), device(9, 0)
ZRAM = device(252, 0)
PARTITION_START = 2048
EIO = 5


class Disks(Scenario):
    """`app` submits on CPU 0, and a kworker issues on CPU 1."""

    def __init__(self):
        super().__init__(cpus=2)
        self.app, self.other = self.task(100, "app"), self.task(200, "other")
        self.at(900, cpu=1).switch(self.task(7, "kworker/1:1H"))
        self.at(1000, cpu=0).switch(self.app)

    def queue(self, sector, sectors=8, rwbs="W", dev=SDA):
        return self.after(10, cpu=0).block("bio_queue", dev, sector, sectors, rwbs)

    def remap(self, old_dev, old_sector, dev, sector, sectors=8, event="bio_remap"):
        origin = {"old_dev": old_dev, "old_sector": old_sector}
        return self.after(10, cpu=0).block(event, dev, sector, sectors, "W", **origin)

    def issue(self, sector, sectors=8, rwbs="W", dev=SDA, after_ns=10):
        return self.after(after_ns, cpu=1).block("rq_issue", dev, sector, sectors, rwbs)

    def complete(self, sector, sectors=8, rwbs="W", dev=SDA, after_ns=100, error=0):
        self.after(after_ns, cpu=1)
        return self.block("rq_complete", dev, sector, sectors, rwbs, error=error)

    def serve(self, *request, **options):
        return self.issue(*request, **options).complete(*request, **options)


def disks(trace, *columns):
    found = rows_by("number", "disks", "io", trace)
    return {number: tuple(row[column] for column in columns) for number, row in found.items()}


def submitters(trace, column="bytes"):
    return {comm: row[column] for comm, row in rows_by("comm", "disk_threads", "io", trace).items()}


def times(trace):
    return [(row["kind"], row["duration_ns"]) for row in log(trace)]


def log(trace):
    return rows("disk_log", "io", "--table", "disk_log", trace)
