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
