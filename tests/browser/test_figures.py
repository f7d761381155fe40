"""Pointing at figures, redrawing them, and saving them."""

import pytest
import studies
from reader import Read, Study

UP, BLUE = "#d55e00", "#0072b2"


@pytest.mark.parametrize("title", ["Volcano plot", "MA plot"])
def test_a_dot_is_named_and_leads_to_its_row_and_values(read: Read, study: Study, title: str) -> None:
    reader = read(study("plain"))
    reader.page.check("#filters [value=down]")
    # Dots are written from the top down, and g0 rises the most.
    place = reader.dot(reader.figure(title), UP)
    name, *details = reader.point(place)
    row = next(row for row in studies.rows(study("plain")) if row["feature"] == name)
    assert details[0].endswith(f"{row['estimate']:.3g}") and details[-1] == "Called up"
    assert name == "g0" or title == "Volcano plot"
    reader.page.mouse.click(*place)
    assert reader.chosen()[0] == name and reader.text("#feature h3").startswith(name)
    assert reader.is_in_view(reader.page.locator("#feature figure"))
    reader.page.go_back()
    reader.page.wait_for_function("scrollY < document.getElementById('results').offsetTop - innerHeight")


def test_a_searched_feature_is_marked_even_if_it_is_not_called(read: Read, study: Study) -> None:
    reader = read(study("plain"))
    reader.search("g777")
    for title in ["Volcano plot", "MA plot"]:
        marks = reader.figure(title).locator(".marked")
        assert marks.locator("circle").count() == 1 and marks.text_content() == "g777"
    reader.search("")
    assert reader.page.locator(".marked").count() == 0


@pytest.mark.parametrize(("name", "title"), [("mapping", "LOD"), ("evo-distance", "Distances")])
def test_scans_and_distances_name_their_rows(read: Read, study: Study, name: str, title: str) -> None:
    reader = read(study(name))
    drawing = reader.figure(title).locator(".drawing")
    drawing.focus()
    reader.page.keyboard.press("ArrowRight")
    place = reader.centre(drawing.locator(".pointed"))
    reader.page.keyboard.press("Escape")
    named = reader.point(place)[0]
    reader.page.mouse.click(*place)
    assert named and all(part in reader.chosen() for part in named.split(", "))
    assert not [heading for heading in reader.headings() if "_" in heading]


def test_pointing_answers_within_a_frame_at_60000_features(read: Read, study: Study) -> None:
    reader = read(study("many_features"))
    assert "of 60,000" in reader.text("#place")
    figure = reader.figure("MA plot")
    figure.scroll_into_view_if_needed()
    times, names = figure.locator(".drawing").evaluate(
        """drawing => {
            const [box, times, names] = [drawing.getBoundingClientRect(), [], new Set()];
            for (let step = 0; step < 100; step++) {
                const place = { clientX: box.left + 100 + 3 * step, clientY: box.top + box.height / 2 - 8 };
                const start = performance.now();
                drawing.dispatchEvent(new PointerEvent("pointermove", place));
                times.push(performance.now() - start);
                names.add(document.querySelector("#tip strong")?.textContent);
            }
            return [times.sort((a, b) => a - b), names.size];
        }"""
    )
    assert names > 50 and times[50] < 16


def test_components_take_the_colours_of_any_column_and_say_which_they_follow(read: Read, study: Study) -> None:
    reader = read(study("cohort"))
    caption = reader.figure("What the components follow").inner_text()
    assert all(words in caption for words in ["PC1 follows sex", "PC2 follows group", "PC3 follows age"])
    assert "follows lane" not in caption
    menu, figure = reader.page.get_by_label("Colour by"), reader.figure("Principal components")
    assert menu.locator("option").all_inner_texts() == ["group", "sex", "age", "lane"]
    menu.select_option("sex")
    dots = figure.locator(".sample")
    colours = [dot.get_attribute("fill") for dot in dots.all()]
    assert colours == [BLUE, colours[1]] * 12 and colours[1] != BLUE
    assert "Principal components, by sex" in reader.saved_words(figure)
    name, sex, *_ = reader.point(reader.centre(dots.nth(5)))
    assert sex == "sex: m" and int(name[1:]) % 2 == 1
    menu.select_option("age")
    reader.page.get_by_label("PC1 against").select_option(label="PC3")
    assert all(words in reader.saved_words(figure) for words in ["Q1: 30 to", "PC3"])


@pytest.mark.parametrize("name", ["course", "course_of_groups"])
def test_a_time_course_is_drawn_along_time_by_group(read: Read, study: Study, name: str) -> None:
    reader = read(study(name))
    reader.search("g0")
    lines = [line.get_attribute("points") or "" for line in reader.page.locator("#feature .course").all()]
    mutant, wild = ([[float(part) for part in point.split(",")] for point in line.split()] for line in lines)
    hours = [24 * (x - mutant[0][0]) / (mutant[-1][0] - mutant[0][0]) for x, _ in mutant]
    assert hours == pytest.approx([0, 2, 4, 8, 24])
    assert mutant[0][1] - mutant[-1][1] > 5 * abs(wild[0][1] - wild[-1][1])
    assert all(
        word in reader.saved_words(reader.page.locator("#feature figure").first) for word in ["hour", "mutant", "wild"]
    )


def test_long_names_that_begin_alike_get_distinct_labels(read: Read, study: Study) -> None:
    reader = read(study("long_names"))
    for figure in [reader.figure("Distributions"), reader.figure("Principal components"), reader.figure("The top")]:
        labels = [text for text in figure.locator("svg text").all_text_contents() if "…" in text or "liver" in text]
        assert len(labels) == len(set(labels)) == 3
    labels = reader.page.locator("#feature svg text").all_text_contents()
    assert len({text for text in labels if "…" in text or "liver" in text}) == 3


def test_a_saved_figure_names_its_comparison_and_feature(read: Read, study: Study) -> None:
    reader = read(study("five"))
    reader.page.select_option("#tables", "t5_vs_ctl")
    for title in ["Volcano plot", "MA plot", "P-values", "The top features"]:
        reader.figure(title).locator("svg").first.wait_for()
        assert f"{title}: t5_vs_ctl" in reader.saved_words(reader.figure(title))
    feature, symbol = reader.chosen()[:2]
    assert f"{symbol} ({feature}): t5_vs_ctl" in reader.saved_words(reader.page.locator("#feature figure").first)
