"""One second of a small, busy machine, with the changes that the comparing commands must find."""

import random
from pathlib import Path

from support.scenario import CALL_SITE, IDLE, Scenario

MS = 1_000_000
ROUND_NS = 10 * MS
OBJECT_BYTES = 4096
LEAK_SITE = CALL_SITE + 0x1000
HEAP = 0xFFFF888100000000


def service(rounds=100, seed=None, first_tid=100, wait_ns=100_000, hog_ns=0, leak=0):
    """In each round of 10 ms, `web` wakes up, waits, runs for 2 ms and keeps one object; then `db`
    runs for 3 ms. A `hog` follows for hog_ns, and `db` leaks `leak` objects. A seed adds noise of
    up to 20% to the times and the bytes that are sent.
    """
    noise = random.Random(seed)

    def about(amount):
        return amount if seed is None else int(amount * noise.uniform(0.8, 1.2))

    s = Scenario()
    web, db = s.task(first_tid, "web"), s.task(first_tid + 1, "db")
    hog = s.task(first_tid + 2, "hog")
    addresses = iter(range(HEAP, HEAP + 2**40, OBJECT_BYTES))
    for begin_ns in range(MS, MS + rounds * ROUND_NS, ROUND_NS):
        s.at(begin_ns).waking(web).after(about(wait_ns)).switch(web)
        s.kmalloc(next(addresses), OBJECT_BYTES).net_send("eth0", about(1000))
        s.after(about(2 * MS)).switch(db, "S")
        scratch = next(addresses)
        s.kmalloc(scratch, 64).kfree(scratch)
        for _ in range(leak):
            s.kmalloc(next(addresses), OBJECT_BYTES, site=LEAK_SITE)
        s.after(about(3 * MS))
        if hog_ns:
            s.switch(hog, "S").after(hog_ns)
        s.switch(IDLE, "S")
    return s.at(MS + rounds * ROUND_NS).waking(web)


def traced(tracer, folder, **options):
    Path(folder).mkdir(parents=True, exist_ok=True)
    return service(**options).save(tracer, folder)
