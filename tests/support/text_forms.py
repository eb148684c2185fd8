"""Comparing what a text gives with what another form of the same recording gives."""

from support.contract import COLUMNS
from support.run import report, run

# The two forms differ in these by their nature.
NOTES = {"no_interrupt_flags", "inferred_architecture", "no_symbols"}


def results(path, commands, without=()):
    """The contract's rows of each command, and the warnings, which tell of any damage."""
    found = {"warnings": set()}
    for command in commands:
        whole = report(command, "--arch", "x86_64", path)
        found["warnings"] |= {warning["code"] for warning in whole["warnings"]} - NOTES
        for name, columns in COLUMNS[command].items():
            if name in whole["tables"] and name not in without:
                kept = [column for column in columns.split() if column not in without]
                rows = [[row[column] for column in kept] for row in whole["tables"][name]["rows"]]
                found[name] = sorted(rows, key=repr)
    assert any(rows for name, rows in found.items() if name != "warnings")
    return found


def refusal(path):
    stderr = run("summary", path, status=1).stderr
    assert path.name in stderr
    return stderr
