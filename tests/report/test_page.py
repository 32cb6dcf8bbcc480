"""report.html in a real browser."""

import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from reviews import reviews
from studies import run, study

LABEL = '<img src=x onerror="document.title=1">'
MARKUP = "</p><script>document.title=2</script>" + "y" * 120


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    data = reviews(60).replace({"label": {"pos": LABEL}}).assign(text=lambda table: MARKUP + " " + table["text"])
    with chdir(tmp_path_factory.mktemp("page")):
        return (run(study(data, strategies=["head", "tail", "evidence", "full"]), "all") / "report.html").resolve()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        found = [
            *map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]),
            playwright.chromium.executable_path,
        ]
        if not (path := next((path for path in found if path and Path(path).exists()), None)):
            pytest.skip("there is no Chromium; `make browser` installs one")
        yield playwright.chromium.launch(executable_path=path)


@pytest.mark.parametrize("width", [1280, 375], ids=["desktop", "phone"])
def test_the_page_is_whole_quiet_offline_and_fits(report, browser, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    complaints, requests = [], []
    page.on("console", complaints.append)
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    assert page.locator(".advice > p").bounding_box()["y"] < 300
    assert page.locator("script").count() == 0
    assert LABEL in page.inner_text("body")
    winner = page.locator("h3", has_text="Why").inner_text().split()[1]
    assert page.locator("details[open] summary").first.inner_text().split()[0].strip(",") == winner.strip("?")
    head = page.locator("details", has_text="head at 16").first.locator("mark").text_content()
    assert head.startswith(MARKUP) and len(head.split()) == 16
