"""Needs Debian's chromium, chromium-driver and python3-selenium."""

import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from support.page import Page

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1340,1000",
]
# Size observers draw the plots, within a frame.
AFTER_TWO_FRAMES = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"


@pytest.fixture(scope="session")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


def requests_made(browser):
    messages = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [
        each["params"] for each in messages if each["method"] == "Network.requestWillBeSent"
    ]
    # The browser's own start page loads its parts too.
    urls = {each["request"]["url"] for each in requests if each["documentURL"].startswith("file:")}
    return {url for url in urls if not url.startswith("data:")}


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. Afterwards, it must have logged nothing and asked only for its own file."""

    def open_report(*arguments):
        page = Page(tmp_path, *arguments)
        browser.get(page.path.as_uri())
        browser.execute_async_script(AFTER_TWO_FRAMES)
        return page

    yield open_report
    assert browser.get_log("browser") == []
    assert requests_made(browser) == {(tmp_path / "report.html").as_uri()}
