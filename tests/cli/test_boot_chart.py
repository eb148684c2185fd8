"""The chart of `kblame boot`, and the pybootchartgui front end."""

import re
import struct
import subprocess
import zlib

import pytest

from support.boot_logs import MS, SECOND, SVG, Chart, Journal, cpu_log, disk, ps, save, timed
from support.run import BINARY, DEMO, FIXTURES, WITH_CAIRO, run

OUR_BOOT = FIXTURES / "boot-systemd.tgz"
RUNNING, WAITING, IO, ALIVE, MARK = "#2166ac", "#f2a93b", "#cf3a32", "#d3dbe5", "#7a1fa2"
PANE_HEIGHT, BAR_HEIGHT = 84, 12


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "archive"


def span(points, axis):
    values = [point[axis] for point in points]
    return min(values), max(values)


def height(points):
    top, bottom = span(points, 1)
    return bottom - top


def shares(chart, points):
    return pytest.approx([chart.share_at(x) for x in span(points, 0)], abs=0.003)


def test_panes_have_a_fixed_scale_and_the_trees_time_axis(folder):
    first = 500_000
    blocks = [
        (first + s * 100, [ps(7, "job", cpu=25 * min(s - 2, 2), start=first + 200)] * (s >= 2))
        for s in range(9)
    ]
    disks = [
        (first + s * 100, [disk("nvme0n1", s * 2048, busy_ms=500 * min(s, 4))]) for s in range(9)
    ]
    save(
        folder,
        proc_stat=cpu_log([0, 0, 25, 25, 0, 0, 0, 0], 8, first),
        proc_ps=timed(blocks),
        proc_diskstats=timed(disks),
    )
    chart = Chart(folder)
    pane, bar = (points for points in chart.outlines(RUNNING) if span(points, 0)[1] > 500)
    assert height(pane) == pytest.approx(PANE_HEIGHT / 4, abs=0.2)
    raised = [point for point in pane if point[1] < span(pane, 1)[1] - 1]
    assert shares(chart, raised) == [0.25, 0.5]
    assert shares(chart, bar) == [0.25, 0.5]
    assert height(bar) == BAR_HEIGHT / 4
    use = max(chart.outlines(IO), key=len)
    assert height(use) == pytest.approx(PANE_HEIGHT / 2, abs=0.2)
    assert "peak 1.00 MiB/s" in chart.texts


def test_a_bar_is_stacked_by_state(folder):
    log = Journal()
    log.life(0, SECOND, "job", cpu=500 * MS, wait=250 * MS)
    chart = Chart(log.save(folder, 2 * SECOND))
    running, waiting, alive = (chart.outlines(ink)[-1] for ink in (RUNNING, WAITING, ALIVE))
    assert [height(running), height(waiting), height(alive)] == [6, 3, BAR_HEIGHT]
    assert span(waiting, 1)[1] == span(running, 1)[0]
    assert shares(chart, alive) == [0, 0.5]
    assert {"running", "waiting for a CPU"} <= set(chart.texts)


def test_cropping_and_marks_apply_to_every_pane(folder):
    lines = [ps(1, "init", ppid=0), ps(9, "greeter", start=200), ps(10, "late", start=1500)]
    memory = [
        (s * 100, ["MemTotal: 4096 kB", f"MemFree: {3072 if s < 12 else 0} kB"])
        for s in range(1, 21)
    ]
    for _, block in memory:
        block += [f"{key}: 0 kB" for key in ("Buffers", "Cached", "SwapTotal", "SwapFree")]
    save(
        folder,
        proc_stat=cpu_log([100] * 4 + [0] * 15),
        proc_ps=timed([(1500, lines), (2000, lines)]),
        proc_meminfo=timed(memory),
    )
    chart = Chart(folder, "--crop-after", "greeter", "--annotate", "greeter", "--no-prune")
    assert chart.rows() == ["init", " greeter"]
    assert "peak 1.00 MiB of 4.00 MiB" in chart.texts
    assert {"idle at 5.00 s", "greeter at 2.00 s"} <= set(chart.texts)
    places = [chart.share_at(points[0][0]) for points in chart.outlines(MARK) if len(points) == 2]
    assert places == pytest.approx([5 / 8, 2 / 8] * 3, abs=0.003)


def family(folder):
    log = Journal()
    init = log.start(0, "init")
    for comm in "getty", "cron":
        log.start(0, comm, init)
    starter = log.life(SECOND, SECOND + MS, "starter", init)
    log.life(SECOND, 50 * SECOND, "daemon", starter)
    log.life(2 * SECOND, 2 * SECOND + MS, "sed", init, cpu=MS)
    for second in 3, 5, 7:
        log.life(second * SECOND, (second + 1) * SECOND, "worker", init)
    shell = log.life(10 * SECOND, 20 * SECOND, "sh", init)
    log.life(11 * SECOND, 19 * SECOND, "tool", log.life(10 * SECOND, 20 * SECOND, "sh", shell))
    log.life(31 * SECOND, 39 * SECOND, "probe", log.life(30 * SECOND, 40 * SECOND, "hwup", init))
    return log.save(folder, 100 * SECOND)


def test_pruning(folder):
    assert Chart(family(folder)).rows() == [
        "init",
        " daemon",
        " worker ×3",
        " sh ×2",
        "  tool",
        " hwup ×2",
        " 2 brief: sed, starter",
        " 2 idle: getty, cron",
    ]
    rows = Chart(folder, "--no-prune", "--show-pid").rows()
    assert len(rows) == 14
    assert rows[3:5] == [" starter [4]", "  daemon [5]"]


def test_the_collectors_tools_fold_into_it_but_not_its_command(folder):
    names = ["bootchartd", "cat", "sleep", "make"]
    lines = [ps(5 + n, name, ppid=5 if n else 1, cpu=50) for n, name in enumerate(names)]
    chart = Chart(save(folder, proc_ps=timed([(100, lines), (200, lines)])), "--no-prune")
    assert chart.rows() == ["bootchartd ×3", " make"]
    assert "cat" not in chart.texts
    assert "100.0%" in chart.texts


def test_parents_in_a_loop_and_a_long_chain(folder, tmp_path):
    save(folder, proc_ps=timed([(100, [ps(5, "a", ppid=6), ps(6, "b", ppid=5), ps(7, "c", 7)])]))
    assert sorted(name.strip() for name in Chart(folder, "--no-prune").rows()) == ["a", "b", "c"]
    log = Journal()
    for number in range(100_000):
        log.start(number, f"p{number}", number)
    assert len(Chart(log.save(tmp_path / "chain", SECOND)).rows()) < 250


def crowd(folder, count):
    log = Journal()
    make = log.start(0, "make")
    for n in range(count):
        log.life(n * 10 * MS, n * 10 * MS + SECOND, f"job{n}", make, cpu=n * 100_000)
    return log.save(folder, count * 10 * MS + SECOND)


def test_a_crowd_is_cut_down_to_those_that_used_most(folder):
    rows = Chart(crowd(folder, 2000)).rows()
    assert rows[:-1] == ["make"] + [f" job{n}" for n in range(1881, 2000)]
    assert rows[-1].startswith(" 1,881 minor: job1880")


def png_rows(data):
    assert data.startswith(b"\x89PNG\r\n\x1a\n")
    chunks, at = [], 8
    while at < len(data):
        (size,) = struct.unpack_from(">I", data, at)
        chunks.append(data[at + 4 : at + 8 + size])
        assert struct.unpack_from(">I", data, at + 8 + size) == (zlib.crc32(chunks[-1]),)
        at += size + 12
    assert chunks[-1] == b"IEND"
    width, rows = struct.unpack_from(">II", chunks[0], 4)
    pixels = zlib.decompress(b"".join(chunk[4:] for chunk in chunks if chunk[:4] == b"IDAT"))
    stride = 1 + 3 * width
    assert len(pixels) == stride * rows
    return [pixels[at + 1 : at + stride] for at in range(0, len(pixels), stride)]


def test_png_and_pdf_hold_more_rows_than_an_image_or_a_page_can(folder, tmp_path):
    chart = Chart(crowd(folder, 2300), "--no-prune")
    for name in "c.png", "c.PDF":
        run("boot", folder, "--no-prune", "--chart", tmp_path / name, env=WITH_CAIRO)
    rows = png_rows((tmp_path / "c.png").read_bytes())
    assert len(rows) == int(chart.root.get("height")) > 32_767
    last_bar = [points for points in chart.outlines(RUNNING) if height(points) < BAR_HEIGHT][-1]
    x, y = int(sum(span(last_bar, 0)) / 2), int(span(last_bar, 1)[1]) - 1
    assert "#" + rows[y][3 * x : 3 * x + 3].hex() == RUNNING
    pages = re.findall(rb"/MediaBox \[ 0 0 [\d.]+ ([\d.]+)", (tmp_path / "c.PDF").read_bytes())
    assert max(map(float, pages)) <= 14_400
    assert sum(map(float, pages)) == pytest.approx(0.7 * len(rows))


@pytest.mark.parametrize("extension", ["svg", "png", "pdf"])
def test_nothing_to_draw(folder, tmp_path, extension):
    path = tmp_path / f"c.{extension}"
    run("boot", Journal().save(folder, 0), "--chart", path, env=WITH_CAIRO)
    assert path.read_bytes()[:4] == {"svg": b"<svg", "png": b"\x89PNG", "pdf": b"%PDF"}[extension]
    assert any(text.startswith("None to show") for text in Chart(folder).texts)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("</text><script>", "</text><script>"),
        ("]]>&amp;\"'<!--", "]]>&amp;\"'<!--"),
        (r"\x1b[2J\x0a%s%n", r"\x1b[2J\x0a%s%n"),
        ("bad\udcff\udcc0", r"bad\xff\xc0"),
        ("non\uffff\ufdd0", "non??????"),
        ("日本語", "日本語"),
    ],
)
def test_names_stay_text(folder, tmp_path, name, shown):
    log = Journal()
    log.add("exec", 0, log.start(0, "x"), name, name, name)
    log.add("warning", 0, name, name)
    log.exit(SECOND, 1, cpu=MS)
    keys = "kblame.format = 1\n" + "".join(
        f"{key} = {name}\n" for key in ("version", "title", "system.cpu", "system.kernel.options")
    )
    log.save(folder, 2 * SECOND, header=keys)
    chart = Chart(folder, "--show-all")
    assert {node.tag.removeprefix(SVG) for node in chart.root.iter()} == {
        "svg",
        "title",
        "path",
        "text",
    }
    assert chart.rows() == [f"{shown} [1]"]
    assert chart.root[0].text == shown
    for extension in "png", "pdf":
        run("boot", folder, "--show-all", "--chart", tmp_path / f"c.{extension}", env=WITH_CAIRO)


def test_real_recordings_get_their_panes(tmp_path):
    ours = Chart(OUR_BOOT, folder=tmp_path)
    sections = {"CPU", "Disk", "Memory", "Pressure", "Kernel and its slowest initcalls"}
    assert sections | {"Cumulative I/O delay by command", "crypto_algapi_init"} <= set(ours.texts)
    trace = Chart(DEMO, folder=tmp_path)
    assert {"CPU", "Disk", "Memory", "Cumulative CPU time by command"} <= set(trace.texts)
    assert "wl-pages" in [name.strip() for name in trace.rows()]


def test_a_chart_appears_whole_or_not_at_all(folder, tmp_path):
    assert "does not end in" in run("boot", OUR_BOOT, "--chart", "c.gif", status=2).stderr
    assert "need --chart" in run("boot", OUR_BOOT, "--no-prune", status=2).stderr
    assert "no/c.svg" in run("boot", OUR_BOOT, "--chart", tmp_path / "no/c.svg", status=1).stderr
    (tmp_path / "in.svg").write_bytes(OUR_BOOT.read_bytes())
    run("boot", tmp_path / "in.svg", "--chart", tmp_path / "in.svg", status=2)
    run("boot", folder, "--chart", tmp_path / "in.svg", status=1)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [OUR_BOOT.read_bytes()]


@pytest.fixture
def renderer(tmp_path):
    (tmp_path / "pybootchartgui").symlink_to(BINARY)

    def call(*arguments, status=0):
        command = [tmp_path / "pybootchartgui", *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=WITH_CAIRO, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done

    return call


def test_the_front_end_names_its_output(renderer, tmp_path):
    assert renderer(OUR_BOOT).stdout == "bootchart written to 'bootchart.png'\n"
    assert png_rows((tmp_path / "bootchart.png").read_bytes())
    (tmp_path / "out").mkdir()
    assert renderer("-qf", "svg", "--output=out", "--profile", OUR_BOOT).stdout == ""
    Chart(OUR_BOOT, folder=tmp_path)
    assert (tmp_path / "out/boot-systemd.svg").read_bytes() == (tmp_path / "chart.svg").read_bytes()
    renderer("-o", "named.pdf", OUR_BOOT)
    assert (tmp_path / "named.pdf").read_bytes().startswith(b"%PDF")


def test_the_front_ends_times(renderer, folder, tmp_path):
    lines = [ps(1, "init", ppid=0), ps(9, "greeter", start=250), ps(10, "other", start=300)]
    save(folder, proc_stat=cpu_log([100] * 64 + [0] * 10), proc_ps=timed([(7500, lines)]))
    logs = folder / "proc_stat.log", folder / "proc_ps.log"
    assert renderer("-t", *logs).stdout == "01:15.00\n"
    assert re.fullmatch(r"01:05\.0\d\n", renderer("-t", "--crop-after=greeter", folder).stdout)
    assert not (tmp_path / "bootchart.png").exists()
    marks = "--annotate", "none", "--annotate", "other,greeter", "--annotate-file", "marks"
    assert "no process is named none" in renderer("-f", "svg", *marks, folder).stderr
    assert (tmp_path / "marks").read_text() == "\n\n2500\n"
    quiet = renderer("--very-quiet", "-f", "svg", *marks, folder)
    assert quiet.stdout + quiet.stderr == ""
    (tmp_path / "marks").unlink()
    renderer("-t", *marks, folder)
    assert (tmp_path / "marks").read_text() == "\n\n2500\n"


def test_the_front_ends_failures(renderer, tmp_path):
    (tmp_path / "junk.tgz").write_text("junk\n")
    assert "junk.tgz" in renderer("junk.tgz", status=2).stderr
    assert "not supported" in renderer("-i", OUR_BOOT, status=2).stderr
    renderer("-f", "gif", OUR_BOOT, status=2)
    renderer("-o", "no/c.svg", OUR_BOOT, status=1)
