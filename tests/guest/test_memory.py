"""Memory pressure on real kernels, against the kernel's own counters."""

import pytest

from support.guest import KERNEL_PACKAGES, Guest
from support.run import BINARY, rows

# The page cache is filled, and then `tail` keeps an endless line in memory until it is killed.
SCRIPT = """
cat >/work <<'END'
dd if=/dev/zero of=/scratch/cached bs=1M count=40 conv=fsync
cp /proc/vmstat /out/before
sh -c 'echo 1000 >/proc/self/oom_score_adj; exec tail /dev/zero' || true
cp /proc/vmstat /out/after
END
kblame record --for pressure --no-summary --buffer-size 2M -o /out/pressure.data -- sh /work
kblame record --for leaks --stacks --no-summary --buffer-size 8M -o /out/stacks.data -- \
    dd if=/dev/zero of=/scratch/small bs=1M count=2
"""


@pytest.fixture(scope="module", params=KERNEL_PACKAGES)
def out(request, tmp_path_factory):
    guest = Guest(tmp_path_factory.mktemp("memory"), request.param, memory_mib=320)
    guest.add_program(BINARY, "/usr/bin/kblame")
    return guest.run(SCRIPT)


def counted(out, prefix):
    def total(name):
        lines = map(str.split, (out / name).read_text().splitlines())
        return sum(int(value) for key, value in lines if key.startswith(prefix))

    return total("after") - total("before")


def test_stalls_and_the_kill_are_those_that_the_kernel_counted(out):
    trace = out / "pressure.data"
    (totals,) = rows("pressure_totals", "pressure", trace)
    kinds = {row["kind"]: row for row in rows("stall_latency", "pressure", trace)}
    # The kernel counts a stall again when it retries within one.
    assert 0 < kinds["reclaim"]["count"] <= counted(out, "allocstall_")
    assert totals["kswapd_ns"] > 0
    assert rows("kswapd", "pressure", trace)[0]["passes"] >= counted(out, "pageoutrun") > 0
    assert totals["oom_kills"] == counted(out, "oom_kill") == 1
    assert [kill["comm"] for kill in rows("oom_kills", "pressure", trace)] == ["tail"]
    assert rows("pressure_threads", "pressure", trace)[0]["comm"] == "tail"


def test_the_page_cache_is_traced_to_a_call_site_outside_the_allocator(out):
    leak = rows("page_leak_callers", "leaks", out / "stacks.data")[0]
    assert leak["comm"] == "dd"
    assert leak["symbol"].startswith("__filemap_get_folio+")
    # ext4 reads a few blocks of its own through the same call.
    assert 0 <= leak["live_bytes"] - (2 << 20) < 64 << 10
