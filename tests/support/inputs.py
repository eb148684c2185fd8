"""What the tests of input formats ask of a run."""

from support.run import report, run


def event_counts(*arguments, **options):
    found = report("info", *arguments, **options)["tables"]["event_counts"]["rows"]
    return {row["name"]: row["count"] for row in found if row["count"]}


def warnings(*arguments):
    """The messages of `info`, joined, by their code."""
    found = {}
    for warning in report("info", *arguments)["warnings"]:
        found[warning["code"]] = found.get(warning["code"], "") + warning["message"]
    return found


def refusal(*arguments, **options):
    """The one line with which `info` turns an input down."""
    done = run("info", *arguments, status=1, **options)
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1
    return done.stderr


def written(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path
