"""Opens reports in the Chromium on the PATH. `BUNHILL` names the program that writes them."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
import studies
from playwright.sync_api import Browser, BrowserContext, sync_playwright
from reader import Reader


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "these tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def read(browser: Browser) -> Iterator[Callable[..., Reader]]:
    """Opens a folder's report. The test fails if the page logs an error or asks for anything but itself."""
    contexts: list[BrowserContext] = []
    faults: list[str] = []

    def open_report(folder: Path, width: int = 1280, height: int = 720, **options: Any) -> Reader:
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        address = (folder / "report.html").as_uri()
        own = (address, "blob:", "data:", "about:")
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: None if request.url.startswith(own) else faults.append(request.url))
        page.goto(address)
        reader = Reader(page)
        assert "could not be shown" not in reader.text("#summary")
        return reader

    yield open_report
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="session")
def study(tmp_path_factory: pytest.TempPathFactory) -> Callable[[str], Path]:
    """The folder of one of the studies, which is analysed once."""
    folders: dict[str, Path] = {}

    def folder_of(name: str) -> Path:
        if name not in folders:
            folder = tmp_path_factory.mktemp(name)
            folders[name] = getattr(studies, name)(folder) if hasattr(studies, name) else studies.demo(folder, name)
        return folders[name]

    return folder_of
