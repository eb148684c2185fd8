"""The contents of the packages that scripts/build-deb made. clean-root installs them."""

import subprocess
from pathlib import Path

from support.run import ROOT

OTHERS_NAMES = ("lttng-", "bootchartd", "pybootchartgui")


def ask(package, option, *fields):
    (path,) = ROOT.glob(f"build-deb/{package}_*.deb")
    return subprocess.check_output(["dpkg-deb", option, path, *fields], text=True)


def files(package):
    lines = ask(package, "--contents").splitlines()
    paths = {line.split()[5][1:] for line in lines if not line.startswith("d")}
    return {path for path in paths if not path.startswith(f"/usr/share/doc/{package}/")}


def test_names_that_others_own_are_in_the_separate_package():
    assert [path for path in files("kblame") if Path(path).name.startswith(OTHERS_NAMES)] == []
    assert all(Path(path).name.startswith(OTHERS_NAMES) for path in files("kblame-compat"))
    assert {
        "/etc/bootchartd.conf",
        "/usr/bin/pybootchartgui",
        "/usr/sbin/bootchartd",
        "/usr/share/man/man8/bootchartd.8.gz",
    } < files("kblame-compat")


def test_it_has_every_command_of_the_package_that_it_conflicts_with():
    theirs = subprocess.check_output(["dpkg", "-L", "python3-lttnganalyses"], text=True).split()
    commands = {path for path in theirs if path.startswith("/usr/bin/")}
    assert len(commands) == 40
    assert commands < files("kblame-compat")
    conflicts = ask("kblame-compat", "--field", "Conflicts").strip().split(", ")
    assert {"python3-lttnganalyses", "bootchart2", "pybootchartgui"} <= set(conflicts)
    assert ask("kblame", "--field", "Conflicts").strip() == ""


def test_completion_is_where_debians_shells_look():
    assert {
        "/usr/share/bash-completion/completions/kblame",
        "/usr/share/zsh/vendor-completions/_kblame",
    } < files("kblame")
