"""Runs the kblame binary: $KBLAME, or else build/kblame."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
DEMO = ROOT / "examples/lttng-demo"
BINARY = Path(os.environ.get("KBLAME", ROOT / "build/kblame")).resolve()
# Only there to turn a hang into a failure.
TIMEOUT_S = 300
# Sanitizers exit with 1 by default, which would pass for "unusable input".
SANITIZER_OPTIONS = dict.fromkeys(
    ["ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"], "exitcode=99:halt_on_error=1"
)
# cairo and fontconfig keep their caches until the process ends.
WITH_CAIRO = {"ASAN_OPTIONS": SANITIZER_OPTIONS["ASAN_OPTIONS"] + ":detect_leaks=0"}


def run(*arguments, status=0, env=None, **options):
    """Returns the finished process, after checking its exit status (None accepts any)."""
    done = subprocess.run(
        [BINARY, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        env=SANITIZER_OPTIONS | os.environ | (env or {}),
        timeout=TIMEOUT_S,
        check=False,
        **options,
    )
    assert status in (None, done.returncode), f"status {done.returncode}: {done.stderr}"
    return done


def report(*arguments, **options):
    """The whole `--format json` object."""
    return json.loads(run(*arguments, "--format", "json", **options).stdout)


def rows(table, *arguments):
    return report(*arguments)["tables"][table]["rows"]


def rows_by(key, table, *arguments):
    """A table's rows by the value in column `key`, which must not repeat."""
    found = rows(table, *arguments)
    keyed = {row[key]: row for row in found}
    assert len(keyed) == len(found), f"{key} repeats in {table}"
    return keyed


def warning_codes(*arguments):
    return [warning["code"] for warning in report(*arguments)["warnings"]]


def events(*arguments):
    # Not splitlines(): JSON strings may hold other line separators unescaped.
    lines = run("events", "--format", "jsonl", *arguments).stdout.split("\n")
    return [json.loads(line) for line in lines if line]
