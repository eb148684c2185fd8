"""`leaks`, and the folded stacks of all three commands."""

import pytest

from support.memory import OBJECT, inside, pick, save_with_stacks, two_tasks
from support.run import rows, run

STEPS = 100
CURVES = {
    "growing": lambda step: step,
    "step": lambda step: 50 * (step > 40),
    "levelled": lambda step: min(step, 55),
}


def follow(curve):
    """`maker` holds curve(step) objects, and keeps replacing its oldest."""
    s, held, made = two_tasks(), [], 0
    for step in range(STEPS):
        s.at(2000 + step * 10_000).kfree(held.pop(0) if held else 0)
        while len(held) < curve(step):
            held.append(OBJECT + 64 * (made := made + 1))
            s.kmalloc(held[-1], 64)
        while len(held) > curve(step):
            s.kfree(held.pop(0))
    return s


@pytest.mark.parametrize("shape", CURVES)
def test_each_owner_has_a_shape(tracer, tmp_path, shape):
    trace = follow(CURVES[shape]).save(tracer, tmp_path)
    (owner,) = rows("slab_leak_owners", "leaks", trace)
    assert pick(owner, "comm shape live_objects") == ("maker", shape, CURVES[shape](STEPS - 1))


@pytest.mark.parametrize(
    ("curve", "shape"),
    [
        (lambda step: 30, "flat"),
        (lambda step: 120 - step, "shrinking"),
        (lambda step: 10 + step % 30, "levelled"),
        (lambda step: 10 + 4 * max(step - 85, 0), "growing"),
    ],
)
def test_a_window_starts_from_what_was_held_before(tmp_path, curve, shape):
    trace = follow(curve).save("perf", tmp_path)
    (owner,) = rows("slab_leak_owners", "leaks", "--begin", "+5us", trace)
    assert (owner["shape"], owner["series"][0]) == (shape, 64 * curve(0))


def test_ages_are_weighed_by_size(tracer, tmp_path):
    s = two_tasks().at(2000).kmalloc(OBJECT, 96).at(6000).kmalloc(OBJECT + 96, 32)
    s.at(7000, cpu=1).kmalloc(OBJECT + 256, 512).at(10_000).kfree(OBJECT + 256)
    trace = s.save(tracer, tmp_path)
    (owner,) = rows("slab_leak_owners", "leaks", trace)
    assert pick(owner, "comm live_bytes age_max_ns age_mean_ns") == ("maker", 128, 8000, 7000)


def test_grouped_rows_get_the_shape_of_their_sum(tmp_path):
    s = two_tasks()
    for step in range(40):
        s.at(2000 + step * 10_000).switch(s.task(300 + step, "worker"), state="S")
        s.kmalloc(OBJECT + 64 * step, 64).kfree(0)
    trace = s.save("perf", tmp_path)
    assert {row["shape"] for row in rows("slab_leak_owners", "leaks", trace)} == {"step"}
    (group,) = rows("slab_leak_owners", "leaks", "--by", "comm", trace)
    assert pick(group, "shape live_bytes") == ("growing", 40 * 64)


def test_without_frees_nothing_is_called_a_leak(tracer, tmp_path):
    trace = two_tasks().at(2000).kmalloc(OBJECT, 64).page_alloc(1).save(tracer, tmp_path)
    assert (
        rows("slab_leak_owners", "leaks", trace) == rows("page_leak_owners", "leaks", trace) == []
    )
    assert "kfree or kmem_cache_free" in run("leaks", trace).stderr


@pytest.fixture
def stacked(tracer, tmp_path):
    s = two_tasks().at(2000)
    for number, (function, offset) in enumerate(
        [("open_file", 0x10), ("open_file", 0x20), ("make_pipe", 0x10)]
    ):
        site = inside(function, offset)
        probe = inside("__event_probe__kmem_kmalloc")
        s.stack(probe, inside("kmalloc_trace"), site, inside("syscall"))
        s.kmalloc(OBJECT + 64 * number, 64, site=site)
    s.stack(inside("alloc_pages_mpol"), inside("page_fault")).page_alloc(4, 2).page_free(4)
    return save_with_stacks(s.kfree(OBJECT).kfree(OBJECT + 128), tracer, tmp_path)


def test_leaks_name_the_whole_stack(stacked):
    (leak,) = rows("slab_leak_stacks", "leaks", stacked)
    assert pick(leak, "stack label") == ("syscall;open_file;kmalloc_trace", "open_file < syscall")
    assert rows("slab_leak_callers", "leaks", stacked)[0]["symbol"] == "open_file+0x20"
    assert rows("page_leak_callers", "leaks", stacked)[0]["symbol"] == "page_fault+0x10"


def test_folded_stacks_are_weighed_by_allocated_or_live_bytes(stacked):
    def folded(*arguments):
        return run(*arguments, "--folded", stacked).stdout

    opened, piped = (f"maker;syscall;{name};kmalloc_trace" for name in ("open_file", "make_pipe"))
    assert folded("slab") == f"{opened} 128\n{piped} 64\n"
    assert folded("slab", "--live") == folded("leaks") == f"{opened} 64\n"
    faulted, size = "maker;page_fault;alloc_pages_mpol", ("--page-size", "4K")
    assert folded("pages", *size) == f"{faulted} 16384\n"
    assert folded("leaks", "--table", "page_leak_stacks", *size) == f"{faulted} 12288\n"


def test_without_stacks_the_call_site_is_folded_and_a_name_stays_one_frame(tracer, tmp_path):
    s = two_tasks().at(2000)
    s.switch(s.task(300, "a;b\n")).kmalloc(OBJECT, 64, site=0xFFFFFFFF81234567).kfree(0)
    done = run("slab", "--folded", s.save(tracer, tmp_path))
    assert done.stdout == "a:b\\x0a;0xffffffff81234567 64\n"
    assert "no call stacks" in done.stderr


@pytest.mark.parametrize(
    "options",
    [
        "--live",
        "--folded --format json",
        "--folded --interval 1s",
        "--folded --period p:$evt.x==1",
        "--folded --by tree",
        "--folded --table slab_totals",
    ],
)
def test_what_cannot_be_folded_is_refused(options):
    assert "--folded" in run("slab", *options.split(), "trace", status=2).stderr
