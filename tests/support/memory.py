"""A small kernel for the tests of memory: its symbols, and traces with call stacks."""

from support.scenario import Scenario

TEXT = 0xFFFFFFFF81000000
FUNCTIONS = [
    "_text",
    "open_file",
    "make_pipe",
    "syscall",
    "page_fault",
    "alloc_page_buffers",
    "__alloc_pages_nodemask",
    "alloc_pages_current",
    "__get_free_pages",
    "__alloc_frozen_pages_noprof",
    "alloc_pages_mpol",
    "vma_alloc_folio_noprof",
    "__folio_alloc.constprop.0",
    "kmalloc_trace",
    "__event_probe__kmem_kmalloc",
    "_etext",
]
OBJECT = 0xFFFF888000200000


def inside(function, offset=0x10):
    return TEXT + 0x1000 * FUNCTIONS.index(function) + offset


def write_kallsyms(path, shift=0, more=""):
    lines = (f"{inside(name, shift):016x} T {name}\n" for name in FUNCTIONS)
    path.write_text("".join(lines) + more)
    return path


def two_tasks(**options):
    """`maker` runs on CPU 0 and `helper` on CPU 1. The time stands at 1000, on CPU 0."""
    s = Scenario(cpus=2, **options)
    maker, helper = s.task(100, "maker"), s.task(200, "helper")
    s.at(1000, cpu=1).switch(helper).at(1000, cpu=0).switch(maker)
    return s


def save_with_stacks(s, tracer, folder):
    """With a kallsyms beside it."""
    write_kallsyms(folder / "kallsyms")
    if tracer == "perf":
        return s.save_perf(folder / "perf.data")
    return s.save_lttng(folder / "kernel", contexts=["callstack_kernel"])


def pick(row, names):
    return tuple(row[name] for name in names.split())
