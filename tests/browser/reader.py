"""What a reader does with a report, and sees."""

import csv
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import Locator, Page

Read = Callable[..., "Reader"]
Study = Callable[[str], Path]


class Reader:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.wait()

    def wait(self) -> None:
        self.page.wait_for_selector("body.ready")

    def text(self, selector: str) -> str:
        return " ".join(self.page.locator(f"{selector}:visible").all_inner_texts())

    def figure(self, title: str) -> Locator:
        """The figure that is shown under this title."""
        return self.page.locator("figure:visible").filter(has=self.page.locator("h3", has_text=title)).first

    def search(self, text: str) -> None:
        self.page.fill("#search", text)

    def headings(self) -> list[str]:
        return self.page.locator("#headings th").all_inner_texts()

    def column(self, heading: str) -> list[str]:
        """The cells on this page of the table, under the first heading that starts so."""
        place = next(place for place, text in enumerate(self.headings()) if text.startswith(heading))
        return self.page.locator(f"#rows td:nth-child({place + 1})").all_inner_texts()

    def chosen(self) -> list[str]:
        return self.page.locator("#rows .chosen td").all_inner_texts()

    def saved(self, button: Locator) -> tuple[str, str]:
        # Chromium drops a page's downloads beyond ten in a second, which no reader's hand reaches.
        self.page.wait_for_timeout(150)
        with self.page.expect_download() as download:
            button.click()
        return download.value.suggested_filename, Path(download.value.path()).read_text("utf-8-sig")

    def download(self) -> tuple[str, list[dict[str, str]]]:
        name, text = self.saved(self.page.locator("#download"))
        return name, list(csv.DictReader(text.splitlines()))

    def saved_words(self, figure: Locator) -> str:
        """The text that is drawn in a figure once it is saved."""
        svg = ElementTree.fromstring(self.saved(figure.locator(".save"))[1])
        assert all(node.tag.startswith("{http://www.w3.org/2000/svg}") for node in svg.iter())
        assert not svg.findall(".//{*}script")
        return "".join("".join(text.itertext()) for text in svg.findall(".//{*}text"))

    def centre(self, shape: Locator) -> tuple[float, float]:
        shape.evaluate("shape => shape.scrollIntoView({ block: 'center', inline: 'center' })")
        box = shape.bounding_box()
        assert box
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def dot(self, figure: Locator, colour: str) -> tuple[float, float]:
        """Where the first dot of this colour is drawn, read from the picture alone."""
        path = figure.locator(f"svg svg path[stroke='{colour}'][d$='h0']").first
        path.evaluate("path => path.closest('figure').scrollIntoView({ block: 'center' })")
        x, y = path.evaluate(
            """path => {
                const [x, y] = path.getAttribute("d").slice(1).split("h")[0].split(" ").map(Number);
                const place = new DOMPoint(x, y).matrixTransform(path.getScreenCTM());
                return [place.x, place.y];
            }"""
        )
        return x, y

    def point(self, place: tuple[float, float]) -> list[str]:
        """The lines that pointing there shows."""
        self.page.mouse.move(*place)
        return self.tip()

    def tip(self) -> list[str]:
        return self.text("#tip").splitlines()

    def is_in_view(self, part: Locator) -> bool:
        return part.evaluate(
            "part => part.getBoundingClientRect().top >= 0 && part.getBoundingClientRect().bottom <= innerHeight + 1"
        )
