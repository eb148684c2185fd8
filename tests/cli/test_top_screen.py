"""`top` on a terminal, driven through tmux. tests/guest has it on a running kernel."""

import os
import re
import signal

import pytest

from support.run import FIXTURES
from support.scenario import IDLE
from support.stalls import Stalls
from support.terminal import Terminal

COLOUR = re.compile(r"\x1b\[(\d+;)*[349][0-8](;\d+)*m")
FIRST_ANSWER = "audio 100 lost 400 ms to hog 200, on its CPU"


@pytest.fixture
def top(tmp_path):
    """Starts it, and gives the terminal once it shows the first second."""
    terminals = []

    def start(*options, stage=None, ready="(1 of ", **settings):
        trace = (stage or Stalls().staged()).save("perf", tmp_path)
        terminals.append(Terminal(tmp_path, **settings))
        terminals[-1].start("top", *options, trace)
        terminals[-1].showing(ready)
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.close()


def names(lines, column=1):
    return [line.split()[column] for line in lines[3:-2] if line]


def test_the_first_screen_has_the_answer_in_80_by_24(top):
    lines = top().lines()
    assert lines[1] == FIRST_ANSWER
    assert [" ".join(line.split()) for line in lines[2:5]] == [
        "PID COMM CPU TIME LOST CPU WAIT CHIEF CULPRIT",
        "100 audio 60.0 ms 450 ms 450 ms hog 200, on its CPU",
        "200 hog 500 ms",
    ]
    assert lines[-2] == f"{FIRST_ANSWER}; 50.0 ms to audio 100, on its CPU"
    assert lines[-1].endswith("q quit")


def test_it_steps_through_a_recording_and_stops_at_its_ends(top):
    terminal = top()
    terminal.press("Left", "Right")
    assert "job 300 lost 80.0 ms to cpu.max 20000 100000" in terminal.showing("(2 of 3)")[1]
    terminal.press("End", "Right")
    lines = terminal.showing("(3 of 3)")
    assert lines[1] == "reader 400 lost 300 ms to disk 254:0"
    assert "DISK" in lines[2]
    terminal.press("Home")
    assert terminal.showing("(1 of 3)")[1] == FIRST_ANSWER


def test_it_reaches_intervals_that_it_has_not_kept(top):
    terminal = top("--interval", "10ms")
    terminal.press("End")
    terminal.showing("(300 of 300)")
    terminal.press(*["Left"] * 179)
    assert names(terminal.showing("(121 of 300)")) == ["job"]


def test_space_plays_to_the_end(top):
    terminal = top()
    terminal.press("Space")
    assert terminal.showing("(3 of 3)")[0].startswith("kblame top")


def test_enter_opens_why_for_the_chosen_row(top):
    terminal = top()
    terminal.press("Enter")
    text = "\n".join(terminal.showing("Where the time went"))
    assert text.startswith(FIRST_ANSWER)
    assert "audio 100 waited for a CPU held by hog 200" in text
    terminal.press("End")
    terminal.showing("More: kblame why --tid 100 --begin +0.000000000 --end +1.000000000")
    terminal.press("q", "Down", "Enter")
    assert terminal.showing("hog 200 ran")[0] == "It lost no time"


def test_grouping_goes_round(top):
    terminal = top()
    for grouping, column, expected in [
        ("cgroup", 0, ["media", "noisy"]),
        ("comm", 0, ["hog", "audio", "mixer"]),
        ("thread", 1, ["hog", "audio", "mixer"]),
        ("process", 1, ["audio", "hog"]),
    ]:
        terminal.press("g")
        assert names(terminal.showing(f"by {grouping}"), column) == expected


def test_sorting_and_the_choice_that_outlasts_it(top):
    terminal = top("--by", "thread")
    terminal.press("s", "s")
    assert names(terminal.showing("sorted by LOST")) == ["audio", "mixer", "hog"]
    terminal.press("S")
    assert names(terminal.showing("sorted by CPU TIME")) == ["hog", "audio", "mixer"]
    terminal.press("Down", "Down", "Right", "Left")
    terminal.until(lambda lines: "(1 of" in lines[0] and lines[-2].startswith("mixer 101 lost"))


def test_search_finds_names_cgroups_and_culprits(top):
    terminal = top("--by", "thread")
    terminal.press("/", "MEDIAx", "BSpace", "Enter")
    assert names(terminal.showing("Only 'MEDIA'")) == ["audio", "mixer"]
    terminal.press("/", "hog", "Enter")
    assert names(terminal.showing("Only 'hog'")) == ["hog", "audio"]
    terminal.press("/", "q")
    terminal.showing("Nothing matches")
    terminal.press("Escape")
    assert len(names(terminal.showing("g group"))) == 3


def test_help_fits_the_screen(top):
    terminal = top()
    terminal.press("?")
    lines = terminal.showing("RECLAIM")
    assert not any(line.endswith("...") for line in lines)
    terminal.press("q")
    terminal.showing(FIRST_ANSWER)


def test_resizing_down_to_nothing_and_back(top):
    terminal = top()
    for columns, lines in (30, 7), (5, 3), (1, 1):
        terminal.tmux("resize-window", "-x", columns, "-y", lines)
        terminal.press("Down", "Enter", "q", "?", "q")
    terminal.tmux("resize-window", "-x", 120, "-y", 40)
    lines = terminal.until(lambda lines: "q quit" in lines[-1])
    assert (len(lines), lines[1]) == (40, FIRST_ANSWER)


def test_a_long_table_scrolls(top):
    s = Stalls()
    for number in range(60):
        s.switch(s.task(1000 + number, f"worker{number}"), "S").after((60 - number) * 1000)
    terminal = top(stage=s.switch(IDLE, "S"))
    terminal.press(*["NPage"] * 4)
    assert names(terminal.showing("worker59 1059 lost no time"))[-2:] == ["worker58", "worker59"]


@pytest.mark.parametrize(("setting", "has_colour"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_no_color(top, setting, has_colour):
    styled = "\n".join(top(**setting).lines("-e"))
    assert bool(COLOUR.search(styled)) == has_colour
    assert re.search(r"\x1b\[(\d;)*7m", styled), "the chosen row is reversed either way"


def test_names_stay_text(top):
    s = Stalls()
    s.switch(s.task(500, "\x1b]2;x\x07\x1b[2J")).waking(s.task(600, "日本語"))
    terminal = top(stage=s.ms(900).switch(IDLE, "S"))
    assert terminal.lines()[1] == r"日本語 600 lost 900 ms to \x1b]2;x\x07\x1b[2J 500, on its CPU"
    assert terminal.fact("pane_title") != "x"


@pytest.mark.parametrize(
    ("ending", "status"),
    [("q", 0), ("C-c", 130), (signal.SIGTERM, 143), (signal.SIGKILL, 137), (signal.SIGABRT, 134)],
)
def test_the_terminal_is_restored_however_it_ends(top, ending, status):
    terminal = top()
    assert not terminal.has_its_modes_back()
    if isinstance(ending, str):
        terminal.press(ending)
    else:
        os.kill(terminal.pid(), ending)
    terminal.until(lambda _: terminal.has_its_modes_back())
    if ending in ("q", signal.SIGTERM):
        terminal.showing(f"status {status}")


def test_a_format_asks_for_reports_on_a_terminal_too(top):
    lines = top("--format", "text", "--limit", 1, ready="status 0", lines=40).lines()
    assert sum(line.startswith("==== ") for line in lines) == 3


def test_a_trace_without_switches_is_refused_on_the_plain_screen(tmp_path):
    terminal = Terminal(tmp_path, columns=300)
    try:
        terminal.start("top", FIXTURES / "perf-kmem-slab.data")
        assert "has no sched_switch events" in "".join(terminal.showing("status 1"))
    finally:
        terminal.close()


def test_enter_on_a_tree_says_that_it_is_about_one_process(top):
    terminal = top("--by", "tree")
    terminal.press("Enter")
    assert "It lost no time" in terminal.showing("Of this process alone, without its descendants")
