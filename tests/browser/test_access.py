"""The page on paper, on a phone, and with the keyboard alone."""

import io

import pytest
from pypdf import PdfReader
from reader import Read, Study

DEMOS = ["golub", "bladder", "classify", "breeding", "mapping", "evo-distance", "block-align"]
# A4 less the page's margins, in CSS pixels.
PRINTED_WIDTH = 703


@pytest.mark.parametrize("name", [*DEMOS, "five", "crowded", "long_names", "with_sets"])
def test_every_column_fits_on_a4(read: Read, study: Study, name: str) -> None:
    page = read(study(name), width=PRINTED_WIDTH).page
    page.emulate_media(media="print")
    overflowing = page.locator(".scroll:visible, pre, td:visible, html").evaluate_all(
        "parts => parts.filter(part => part.scrollWidth > part.clientWidth + 1).map(part => part.textContent.slice(0, 60))"
    )
    assert overflowing == []


def test_a_printed_report_is_a_few_full_pages_with_its_headings(read: Read, study: Study) -> None:
    reader = read(study("golub"))
    pages = [page.extract_text() for page in PdfReader(io.BytesIO(reader.page.pdf(format="A4"))).pages]
    assert len(pages) <= 6
    with_rows = [text for text in pages if any(f"{feature} up" in text for feature in reader.column("Feature"))]
    assert with_rows and all("q-value" in text and "Posterior median" in text for text in with_rows)


@pytest.mark.parametrize("name", ["five", "strata", "long_names", "mapping"])
def test_a_phone_needs_no_sideways_scrolling_of_the_page(read: Read, study: Study, name: str) -> None:
    page = read(study(name), width=360, height=640, has_touch=True).page
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_tap_names_a_dot_and_a_second_chooses_it(read: Read, study: Study) -> None:
    reader = read(study("plain"), width=360, height=640, has_touch=True, is_mobile=True)
    reader.search("g500")
    place = reader.dot(reader.figure("MA plot"), "#d55e00")
    reader.page.touchscreen.tap(*place)
    assert reader.tip()[0] == "g0" and reader.is_in_view(reader.page.locator("#tip"))
    assert reader.chosen()[0] == "g500"
    reader.page.touchscreen.tap(*place)
    assert reader.chosen()[0] == "g0" and reader.is_in_view(reader.page.locator("#feature figure"))


def test_the_keyboard_alone_reaches_dots_filters_rows_and_the_download(read: Read, study: Study) -> None:
    reader = read(study("plain"))
    keyboard = reader.page.keyboard

    def tab_to(selector: str, key: str = "Tab") -> None:
        for _ in range(100):
            keyboard.press(key)
            if reader.page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"{key} never reaches {selector}")

    tab_to("[data-file^=effects-volcano] .drawing")
    for _ in range(3):
        keyboard.press("ArrowRight")
    third = reader.column("Feature")[2]
    assert reader.tip()[0] == third
    keyboard.press("Enter")
    assert reader.chosen()[0] == third
    keyboard.press("ArrowDown")
    assert reader.text("#feature h3").startswith(reader.column("Feature")[3])
    tab_to("#filters input", "Shift+Tab")
    keyboard.press("ArrowRight")
    keyboard.press("ArrowRight")
    assert set(reader.column("Call")) == {"up"}
    tab_to("#download")
    with reader.page.expect_download() as download:
        keyboard.press("Enter")
    assert download.value.suggested_filename == "b_vs_a-up.csv"
