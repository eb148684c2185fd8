"""The test scripts end with their totals, and with the cause of each failure."""

import subprocess

from support.run import ROOT


def ending(steps, folder):
    script = f'source "$0"; {steps}; echo END; finish'
    command = ["bash", "-c", script, ROOT / "scripts/lib/steps.sh"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout.split("END\n\n")[1].splitlines()


def test_steps_that_pass_are_only_counted(tmp_path):
    assert ending("step a true; step b echo 3 passed", tmp_path) == (0, ["5 passed, 0 failed"])


def test_a_failed_test_is_named_with_its_error(tmp_path):
    (tmp_path / "test_it.py").write_text("def test_good(): pass\ndef test_bad(): assert 1 == 2\n")
    status, lines = ending("step first pytest_on build; step second seq 500", tmp_path)
    assert (status, lines[0], lines[-1]) == (1, "Failed: first", "2 passed, 2 failed")
    assert lines[1].split() == ["|", "E", "assert", "1", "==", "2"]
    assert lines[2].startswith("  | FAILED test_it.py::test_bad")


def test_any_other_failure_shows_the_end_of_its_output(tmp_path):
    status, lines = ending("step build sh -c 'seq 500; exit 1'", tmp_path)
    assert (status, lines[-2:]) == (1, ["  | 500", "0 passed, 1 failed"])
    assert len(lines) < 30


def test_a_step_beside_the_others_counts_like_them(tmp_path):
    beside = "start_beside sh -c 'echo 4 passed, 1 failed; exit 1'"
    status, lines = ending(f"{beside}; step first true; step second await_beside", tmp_path)
    assert (status, lines[0], lines[-1]) == (1, "Failed: second", "5 passed, 2 failed")
