"""`kblame --complete`, against the help and the parser. tests/install has it in real shells."""

import re

import pytest

from support.run import DEMO, run

COMMANDS = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.MULTILINE)


def answer(*words):
    kind, *lines = run("--complete", "kblame", *words).stdout.splitlines()
    return kind, [line.split("\t")[0] for line in lines]


def offered(*words):
    return answer(*words)[1]


def named_in_refusal(*arguments):
    message = run(*arguments, status=2).stderr
    return set(re.split(", | and ", re.search(r"(?:none|list) of (.*) \(see", message)[1]))


def test_commands_are_those_of_the_help():
    assert {"summary", "why", "events"} < set(COMMANDS)
    assert answer("") == ("files", COMMANDS)
    assert answer(DEMO, "") == answer("cpu", "") == answer("--", "") == ("files", [])


@pytest.mark.parametrize("command", [*COMMANDS, "kmem record"])
def test_options_are_those_of_the_help(command):
    text = run(*command.split(), "--help").stdout
    options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)
    assert set(offered(*command.split(), "-")) == {*options, "--help", "--version"}


@pytest.mark.parametrize(
    "words",
    [
        "cpu --format",
        "cpu --by",
        "cpu --arch",
        "cpu --period-tasks",
        "why --worst",
        "record --for",
        "record --counter",
    ],
)
def test_values_are_those_that_the_parser_names(words):
    assert set(offered(*words.split(), "")) == named_in_refusal(*words.split(), "?")


@pytest.mark.parametrize("command", ["summary", "io", "leaks", "why", "diff", "check", "merge"])
def test_tables_are_those_that_the_command_names(command):
    rest = {"diff": [DEMO], "check": ["--rule", "count(cpus) > 0"], "why": ["--tid", "1"]}
    named = named_in_refusal(command, "--table", "?", DEMO, *rest.get(command, []))
    assert set(offered(command, "--table", "")) - {"findings"} == named - {"findings"}


def test_columns():
    assert offered("cpu", "--sort", "tid,-swi") == ["tid,-switches"]


def test_another_programs_words_are_left_to_the_shell():
    assert answer("record", "-o", "x", "make", "--f") == ("command 4", [])
    assert answer("kmem", "record", "-g", "--", "") == ("command 5", [])


def test_mistakes_earlier_in_the_line_do_no_harm():
    assert offered("check", "--rules", "/missing", "--what", "-Z", "--format=cs") == [
        "--format=csv"
    ]
    assert "needs" in run("--complete", status=2).stderr
