"""A scenario that holds every kind of event."""

from support.scenario import FAILED_PFN, IDLE, Scenario, device

DISK, PARTITION = device(254, 16), device(254, 17)
OBJECT = 0xFFFF888000200000


def tour(**options):
    s = Scenario(cpus=2, **options)
    shell, daemon = s.task(100, "sh"), s.task(200, "daemon", prio=49)
    s.at(1000).dump_start().dump(shell, daemon).dump_fd(shell, 1, "/dev/null")
    s.dump_disk(DISK, "vdb").dump_end().switch(shell).counters(perf_cpu_cycles=7)
    child = s.at(2000).syscall_entry("clone", flags=17).fork(101)
    s.wakeup_new(child, 1).syscall_exit(101).migrate(child, 0, 1)
    s.at(3000, cpu=1).switch(child).syscall_exit(0).exec("/bin/cat").rename("kitten")
    s.syscall("openat", ret=3, dfd=-100, filename="/etc/motd").syscall("read", 5, fd=3, count=64)
    s.syscall("connect", -111, fd=4, family=2, dport=80, v4addr=[127, 0, 0, 1])
    s.syscall("pipe2", outputs={"fildes": [5, 6]}).syscall("close_range", fd=5, max_fd=6)
    s.syscall("getpid", 101).round()
    s.at(4000, cpu=0).irq_entry(24, "virtio0").softirq_raise("BLOCK").irq_exit(24)
    s.softirq_entry("BLOCK").vector_entry().waking(daemon).vector_exit().softirq_exit("BLOCK")
    s.wakeup(daemon).pi_setprio(shell, 49).lost(12)
    s.at(5000).block("bio_remap", DISK, 2056, 8, "FWFS", old_dev=PARTITION, old_sector=8)
    for event in ("bio_queue", "bio_backmerge", "bio_frontmerge", "split", "rq_merge"):
        s.block(event, DISK, 2056, 8, "RA")
    for event in ("rq_insert", "rq_issue", "rq_requeue", "rq_complete"):
        s.block(event, DISK, 2056, 8, "WS")
    s.net_send("lo", 66).net_receive("lo", 52)
    s.at(6000, cpu=1).stack(0xFFFFFFFF81002000, 0x401000).kmalloc(OBJECT, 24, 32).kfree(OBJECT)
    s.cache_alloc(OBJECT, 192, node=1).cache_free(OBJECT, "dentry")
    s.page_zone_locked(8).page_alloc(8, 2).page_alloc(FAILED_PFN, 9)
    s.page_free_batched(8).page_free(8, 2).page_drain(8)
    s.kswapd_request().kswapd_wake().kswapd_sleep().reclaim_begin().reclaim_end(32)
    s.reclaim_begin(kind="memcg").reclaim_end(1, kind="memcg")
    s.compaction_begin().compaction_end().oom_kill(child)
    s.event("power:cpu_idle", state=2**64 - 1, cpu_id=-1, label="deep")
    s.at(1 << 33).exit().switch(IDLE, "Z").free(child)
    return s
