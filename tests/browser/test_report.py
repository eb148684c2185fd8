import re
import shlex
import shutil

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from support.run import DEMO, FIXTURES, report, rows, run
from support.scenario import IDLE, Scenario
from support.schedules import boot

BOOT = FIXTURES / "boot-systemd.tgz"
UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9, "B": 1, "KiB": 2**10, "MiB": 2**20}


def find(browser, selector):
    return browser.find_element(By.CSS_SELECTOR, selector)


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
    return browser.execute_script(script, selector)


def amount(text):
    """What "1.23 ms" stands for, to its three digits."""
    number, unit = text.split()
    return pytest.approx(float(number) * UNITS[unit], rel=0.006)


def centred(browser, selector):
    element = find(browser, selector)
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    return element


def drag(browser, selector, start, end):
    """The pixels count from the middle of the plot."""
    plot = centred(browser, f"{selector} .plot")
    actions = ActionChains(browser, duration=0).move_to_element_with_offset(plot, start, 0)
    actions.click_and_hold().move_by_offset(end - start, 0).release().perform()


def suggested(browser):
    return [shlex.split(command)[1:] for command in texts(browser, "#window code")]


def column(browser, name):
    headings = browser.find_elements(By.CSS_SELECTOR, "#shown-table th")
    number = [heading.get_attribute("title") for heading in headings].index(name) + 1
    return texts(browser, f"#shown-table td:nth-child({number})")


def colours_in(browser, selector):
    script = """
        const canvas = document.querySelector(arguments[0] + " canvas");
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        copy.drawImage(canvas, 0, 0);
        const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
        return [...new Set(new Uint32Array(data.buffer))];"""
    pixels = browser.execute_script(script, selector)
    return {pixel.to_bytes(4, "little")[:3].hex() for pixel in pixels if pixel >> 24 == 255}


@pytest.mark.parametrize(
    ("arguments", "sections"),
    [
        ([DEMO], "findings timelines latencies memory processes path tables"),
        ([DEMO, "--by", "tree"], "findings timelines latencies memory processes path tables"),
        ([DEMO, "--cpu", "1"], "findings timelines latencies memory tables"),
        ([FIXTURES / "perf-kmem-page.data"], "findings timelines memory tables"),
        ([BOOT], "findings timelines processes tables"),
    ],
)
def test_every_section_and_table_draws(browser, show, arguments, sections):
    show(*arguments)
    found = browser.find_elements(By.TAG_NAME, "section")
    assert [section.get_attribute("id") for section in found] == sections.split()
    row_counts = browser.execute_script("""
        const chooser = document.querySelector("#tables select");
        document.querySelector("#tables [type=checkbox]").click();
        return [...chooser.options].map((option) => {
            option.selected = true;
            chooser.dispatchEvent(new Event("change"));
            return document.querySelectorAll("#shown-table tbody tr").length;
        });""")
    assert min(row_counts) > 0
    assert not re.search(r"NaN|undefined|Infinity", texts(browser, "main")[0])


def test_a_window_outside_the_trace_draws_no_plot(browser, show):
    show(DEMO, "--begin", "+100s")
    assert not texts(browser, ".plot")
    assert "outside the trace" in texts(browser, "#findings")[0]


def test_the_totals_shown_are_those_of_the_json(browser, show):
    show(DEMO)
    tables = report(DEMO)["tables"]

    def total(name, key):
        return tables[name]["rows"][0][key]

    assert total("cpu_totals", "busy_ns") == amount(find(browser, "#timeline-cpu .total").text)
    assert total("disk_totals", "bytes") == amount(find(browser, "#timeline-disk .total").text)
    root = find(browser, "#flame-slab button").text.split(" · ")[1]
    assert total("slab_totals", "held_bytes") == amount(root.split(",")[0])
    for row in tables["sched_latency"]["rows"]:
        Select(centred(browser, "#heat-sched_latency select")).select_by_visible_text(row["kind"])
        assert find(browser, "#heat-sched_latency .total").text == f"{row['count']:,}"


def test_dragging_zooms_and_gives_the_commands_for_that_window(browser, show, tmp_path):
    trace = shutil.copytree(DEMO, tmp_path / "it's a $trace")
    show(trace, "--comm", "wl-*")
    whole = texts(browser, ".total")
    assert not find(browser, "#window").is_displayed()
    drag(browser, "#timeline-cpu", -100, 150)
    summary, finer = suggested(browser)
    zoomed, everything = report(*summary), report(trace)["trace"]

    def share(ns):
        return (ns - everything["begin_ns"]) / (everything["end_ns"] - everything["begin_ns"])

    width = find(browser, "#timeline-cpu canvas").size["width"]
    edges = [share(zoomed["trace"][edge]) * (width - 76) + 72 for edge in ("begin_ns", "end_ns")]
    assert edges == pytest.approx([width / 2 - 100, width / 2 + 150], abs=2)
    busy_ns = zoomed["tables"]["cpu_totals"]["rows"][0]["busy_ns"]
    assert busy_ns == amount(find(browser, "#timeline-cpu .total").text)
    assert texts(browser, "#heat-syscall_latency .total")[0] not in whole
    run(*finer, cwd=tmp_path)
    assert (tmp_path / "window.html").exists()

    ActionChains(browser).double_click(find(browser, "#timeline-cpu .plot")).perform()
    assert texts(browser, ".total") == whole
    assert not find(browser, "#window").is_displayed()


@pytest.mark.parametrize(
    ("trace", "plot", "command"), [(BOOT, "#timeline-cpu", "boot"), (DEMO, "#timeline-path", "why")]
)
def test_a_boot_and_a_path_have_commands_of_their_own(browser, show, trace, plot, command):
    show(trace)
    drag(browser, plot, 100, -100)
    words = suggested(browser)[0]
    assert words[0] == command
    window = report(*words)["trace"]
    length = find(browser, "#window strong").text.split(":")[0]
    assert window["end_ns"] - window["begin_ns"] == amount(length)


def test_the_commands_of_a_boots_path_give_that_path(browser, show, tmp_path):
    def check(words):
        causes = rows("why_causes", *words)
        assert sum(row["ns"] for row in causes) == amount(texts(browser, "#path .total")[0])
        legend = [texts(browser, f"#path .legend .{part}") for part in ("clip", "value")]
        assert {row["cause"] for row in causes} == set(legend[0])
        for cause, shown in zip(*legend, strict=True):
            assert sum(row["ns"] for row in causes if row["cause"] == cause) == amount(shown)

    show(boot().save("perf", tmp_path))
    check(shlex.split(find(browser, "#path code").text)[1:])
    drag(browser, "#timeline-path", -300, -100)
    check(suggested(browser)[0])


def test_hovering_gives_values_and_gaps_are_marked(browser, show, tmp_path):
    s = Scenario()
    s.at(1000, cpu=0).switch(s.task(10, "early"))
    s.at(600_000_000).switch(s.task(11, "late"), "S")
    s.at(950_000_000).lost(5)
    s.at(960_000_000).switch(s.task(12, "last"), "S")
    s.at(1000_000_000).switch(IDLE, "S")
    show(s.save("perf", tmp_path))
    plot = centred(browser, "#timeline-cpu .plot")

    def tip_at(x):
        ActionChains(browser, duration=0).move_to_element_with_offset(plot, x, 0).perform()
        return find(browser, "#tip").text

    assert re.search(r"early 10\s+[\d.]+ ms \(1.00 CPUs\)", tip_at(-200))
    assert "lost" not in tip_at(-200)
    assert "Events were lost here" in tip_at(300)
    assert "a14a00" in colours_in(browser, "#timeline-cpu")


def test_the_keyboard_reads_values_and_zooms(browser, show):
    show(DEMO)
    plot = centred(browser, "#timeline-cpu .plot")
    plot.send_keys(Keys.ARROW_RIGHT)
    assert find(browser, "#tip").text.startswith("+0s to ")
    plot.send_keys(Keys.SHIFT, Keys.PAGE_DOWN, Keys.NULL, Keys.ENTER)
    chosen = suggested(browser)[0]
    assert chosen[:2] == ["--begin", "+0s"]
    assert float(chosen[3][:-1]) == pytest.approx(0.24, rel=0.1)
    plot.send_keys("]")
    assert float(suggested(browser)[0][1][:-1]) == pytest.approx(0.06, rel=0.1)
    plot.send_keys(Keys.ESCAPE)
    assert not find(browser, "#window").is_displayed()


def test_the_flame_graph_has_stacks_and_zooms(browser, show):
    arguments = [FIXTURES / "perf-kmem-page.data", "--kallsyms", FIXTURES / "kallsyms"]
    show(*arguments)
    assert "__alloc_pages" in texts(browser, "#flame-page button")
    root = centred(browser, "#flame-page button")
    width = root.size["width"]
    root.send_keys(Keys.ARROW_DOWN)
    browser.switch_to.active_element.send_keys(Keys.ARROW_RIGHT)
    second = rows("page_leak_owners", "leaks", *arguments)[1]
    assert find(browser, "#tip").text.startswith(f"{second['comm']} {second['tid']}")
    assert browser.switch_to.active_element.size["width"] < width / 2
    browser.switch_to.active_element.send_keys(Keys.ENTER)
    assert browser.switch_to.active_element.size["width"] == width


def test_headings_sort_all_rows_and_not_only_those_shown(browser, show):
    show(DEMO)
    switches = sorted(row["switches"] for row in rows("cpu_threads", "cpu", DEMO))
    assert len(switches) > 20
    centred(browser, "#shown-table th[title=switches] button").click()
    assert column(browser, "switches") == [f"{each:,}" for each in switches[::-1][:20]]
    browser.switch_to.active_element.send_keys(Keys.ENTER)
    assert column(browser, "switches") == [f"{each:,}" for each in switches[:20]]
    assert find(browser, "#shown-table th[aria-sort=ascending]").text == "SWITCHES"


def test_the_search_covers_all_tables(browser, show):
    show(DEMO)
    search = centred(browser, "[type=search]")
    search.send_keys("WL-thread")
    expected = [row for row in rows("cpu_threads", "cpu", DEMO) if "wl-thread" in row["comm"]]
    assert column(browser, "comm") == [row["comm"] for row in expected]
    search.send_keys(Keys.CONTROL, "a", Keys.NULL, "net_rx")
    Select(find(browser, "#tables select")).select_by_value("irqs")
    assert column(browser, "name") == ["NET_RX"]
    assert not texts(browser, "#tables option[value=cpu_threads]")


def test_a_task_named_script_stays_text(browser, show):
    trace = FIXTURES / "ftrace-names.txt"
    [name] = {row["comm"] for row in rows("cpu_threads", "cpu", trace) if "<script>" in row["comm"]}
    show(trace, "--comm", "*script*")
    assert set(column(browser, "comm")) == {name}
    for place in ".panels", "#timeline-cpu .legend", "#processes svg", "#path h3":
        assert "<script>" in texts(browser, place)[0]
    assert len(texts(browser, "script")) == 2


def test_the_theme_follows_the_system_and_the_button(browser, show):
    def prefer(scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    prefer("dark")
    try:
        show(DEMO)
        assert find(browser, "body").value_of_css_property("color") == "rgba(227, 232, 239, 1)"
        assert "1f7fc4" in colours_in(browser, "#timeline-cpu")
        find(browser, "#theme").click()
        assert find(browser, "body").value_of_css_property("color") == "rgba(27, 36, 48, 1)"
        assert "0072b2" in colours_in(browser, "#timeline-cpu")
    finally:
        prefer("light")
