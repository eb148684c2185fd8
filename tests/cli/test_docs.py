import re
import subprocess

from support.run import ROOT, run


def test_the_output_shown_is_real():
    command = [ROOT / "scripts/update-examples", "--check"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [
        page.parent / target
        for page in pages
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    ]
    assert [link for link in links if not link.exists()] == []
    assert set(pages[1:]) <= {link.resolve() for link in links}


def test_the_main_manual_page_lists_every_command():
    pages = ROOT.glob("man/kblame-*.1.scd")
    command = [ROOT / "man/with-commands", "cat", ROOT / "man/kblame.1.scd", *pages]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    section = text.split("# COMMANDS")[1].split("# OPTIONS")[0]
    in_help = run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    listed = re.findall(r"^\*kblame-(\w+)\*\(1\)\n\t[A-Z].*\.$", section, re.MULTILINE)
    assert sorted(listed) == sorted(line.split()[0] for line in in_help.splitlines())
