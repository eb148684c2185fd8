"""Data moves one way: a layer includes only the layers below it."""

import subprocess

import pytest

from support.run import ROOT


def check(source):
    command = [ROOT / "scripts/check-layers", source]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout


def test_the_source_keeps_its_layers():
    assert check(ROOT / "src") == (0, "")


@pytest.mark.parametrize(
    ("path", "include", "complaint"),
    [
        ("base/a.c", '"read/source.h"', "a.c:2: base may not include read/source.h"),
        ("read/ctf/a.h", "<model/task.h>", "a.h:2: read may not include model/task.h"),
        ("record/a.c", '"model/task.h"', "record may not include"),
        ("output/a.c", '"record/ring.h"', "output may not include"),
        ("model/a.c", '"base/../cli/options.h"', "model may not include"),
        ("model/a.c", '"../cli/options.h"', "as a path from src/"),
        ("cli/args/a.c", '"dropin/dropin.h"', "cli may not include dropin/dropin.h"),
        ("cli/commands.c", '"dropin/kmem/layout.h"', "cli may not include"),
        ("extras/a.c", "<stdio.h>", "none of the layers"),
    ],
)
def test_a_planted_violation_is_found(path, include, complaint, tmp_path):
    file = tmp_path / path
    file.parent.mkdir(parents=True)
    file.write_text(f'#include "base/error.h"\n#include {include}\n')
    status, output = check(tmp_path)
    assert status == 1
    assert complaint in output
    assert output.count("\n") == 1


def test_a_cycle_through_source_files_is_found(tmp_path):
    (tmp_path / "base").mkdir()
    for file, included in ("a.c", "b"), ("b.h", "c"), ("c.c", "a"), ("c.c", "c"), ("d.c", "a"):
        with open(tmp_path / "base" / file, "a") as source:
            source.write(f'#include "base/{included}.h"\n')
    assert check(tmp_path) == (1, "a cycle of includes: base/a -> base/b -> base/c -> base/a\n")
