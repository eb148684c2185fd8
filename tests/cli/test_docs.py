import re
import subprocess

from support.run import ROOT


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


def test_every_manual_page_is_built():
    listed = set(re.findall(r"'([\w.-]+\.\d)'", (ROOT / "man/meson.build").read_text()))
    assert {page.stem for page in ROOT.glob("man/*.scd")} <= listed
