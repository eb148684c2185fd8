"""What `meson install` puts where. clean-root has an ordinary user's installation at home."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support.run import BINARY, DEMO, ROOT

BUILD = BINARY.parent
OPTIONS = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
PREFIX = Path(next(option["value"] for option in OPTIONS if option["name"] == "prefix"))


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stage")
    command = ["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", folder]
    subprocess.run(command, check=True)
    return folder


@pytest.fixture
def prefix(stage):
    return stage / PREFIX.relative_to("/")


def test_files_and_links_stay_under_the_prefix(stage, prefix):
    files = [path for path in stage.rglob("*") if not path.is_dir()]
    assert len(files) > 100
    assert [path for path in files if prefix not in path.resolve(strict=True).parents] == []


def test_every_program_has_a_manual_page(prefix):
    for folder, section in ("bin", 1), ("sbin", 8):
        for program in (prefix / folder).iterdir():
            page = prefix / f"share/man/man{section}/{program.name}.{section}"
            assert ".TH " in page.read_text()


def test_every_command_has_completion(prefix):
    programs = {program.name for program in (prefix / "bin").iterdir()}
    assert {"kblame", "lttng-cputop", "pybootchartgui"} < programs
    bash = prefix / "share/bash-completion/completions"
    assert {script.name for script in bash.iterdir()} == programs
    zsh = (prefix / "share/zsh/site-functions/_kblame").read_text()
    assert set(zsh.partition("\n")[0].split()) == {"#compdef", *programs}


def test_units_name_installed_programs_and_are_not_enabled(stage, prefix):
    units = {path.name: path.read_text() for path in (prefix / "lib/systemd/system").iterdir()}
    programs = re.findall(r"^ExecStart=-?/(\S+)", "".join(units.values()), re.MULTILINE)
    expected = [prefix / "bin/kblame", *[prefix / "sbin/kblame-collector"] * 2]
    assert sorted(stage / program for program in programs) == expected
    preset = (prefix / "lib/systemd/system-preset/90-kblame.preset").read_text()
    disabled = set(re.findall(r"^disable (.*)", preset, re.MULTILINE))
    assert disabled == {name for name, text in units.items() if "[Install]" in text}


def test_it_runs_from_elsewhere(prefix, tmp_path):
    text = subprocess.check_output([prefix / "bin/kblame", DEMO], cwd=tmp_path, text=True)
    assert "54,967 events read" in text


def test_debian_has_the_same_version(prefix):
    version = subprocess.check_output([prefix / "bin/kblame", "--version"], text=True).split()[1]
    assert (ROOT / "debian/changelog").read_text().startswith(f"kblame ({version})")
