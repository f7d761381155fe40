"""The table of results: menus, search, filters and downloads."""

import json
import shlex

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import studies
from reader import Read, Study


def test_after_back_the_menus_and_what_they_show_agree(read: Read, study: Study) -> None:
    reader = read(study("five"))
    page = reader.page
    page.select_option("#effects select", "t2_vs_ctl")
    page.check("#filters [value=up]")
    reader.search("ENSG0000001")
    before = reader.column("Feature")
    page.goto("about:blank")
    page.go_back()
    reader.wait()
    assert {menu.input_value() for menu in page.locator("select.choices, #tables").all()} == {"t2_vs_ctl"}
    assert reader.figure("Volcano plot").locator("h3").inner_text() == "Volcano plot: t2_vs_ctl"
    assert page.input_value("#search") == "ENSG0000001" and reader.column("Feature") == before
    name, rows = reader.download()
    assert name.startswith("t2_vs_ctl-up") and [row["feature"] for row in rows[:10]] == before


def test_after_back_the_pair_of_sequences_is_the_one_in_the_menu(read: Read, study: Study) -> None:
    reader = read(study("block-align"))
    pair = reader.page.select_option("select.choices", index=2)[0]
    reader.page.goto("about:blank")
    reader.page.go_back()
    reader.wait()
    assert reader.page.input_value("select.choices") == pair
    assert {figure.get_attribute("data-choice") for figure in reader.page.locator("[data-choice]:visible").all()} == {
        pair
    }


def test_a_search_shows_the_values_of_what_it_finds(read: Read, study: Study) -> None:
    reader = read(study("golub"))
    for feature in ["M27891", studies.rows(study("golub"))[-1]["feature"]]:
        reader.search(feature)
        assert reader.chosen()[0] == feature and reader.text("#feature h3").startswith(feature)
        assert reader.page.locator("#feature .sample").count() == 72
    reader.search("no such gene")
    assert reader.text("#feature") == "" and "No match" in reader.text("#place")


def test_an_exact_match_comes_first_and_a_list_finds_each_name(read: Read, study: Study) -> None:
    reader = read(study("plain"))
    reader.search("G90")
    assert reader.column("Feature")[0] == "g90" and "of 11" in reader.text("#place")
    reader.search("g90, g7 g500")
    assert sorted(reader.column("Feature")) == ["g500", "g7", "g90"]


def test_the_download_is_what_the_filters_show_and_has_every_call(read: Read, study: Study) -> None:
    reader, truth = read(study("five")), studies.rows(study("five"))
    for contrast in ["t1_vs_ctl", "t5_vs_ctl"]:
        reader.page.select_option("#tables", contrast)
        own = [row for row in truth if row["contrast"] == contrast]
        calls = [row for row in own if row["called"]]
        assert len(calls) > 5000
        for choice, expected in [
            ("all", own),
            ("called", calls),
            ("up", [row for row in calls if row["estimate"] > 0]),
            ("down", [row for row in calls if row["estimate"] < 0]),
        ]:
            reader.page.check(f"#filters [value={choice}]")
            name, rows = reader.download()
            assert sorted(row["feature"] for row in rows) == sorted(row["feature"] for row in expected)
            assert name.startswith(contrast) and reader.text("#held") == ""
    reader.page.fill("#least", "2")
    found = {row["feature"]: float(row["estimate"]) for row in reader.download()[1]}
    large = {row["feature"]: row["estimate"] for row in calls if row["estimate"] <= -2}
    assert {feature: found[feature] for feature in large} == pytest.approx(large, rel=5e-4)
    assert max(found.values()) <= -2


def test_a_page_that_cannot_hold_every_call_says_so_and_gives_the_command(read: Read, study: Study) -> None:
    folder = study("crowded")
    reader = read(folder)
    reader.page.check("#filters [value=called]")
    calls = sum(row["called"] for row in studies.rows(folder))
    name, rows = reader.download()
    assert "partial" in name and len(rows) < calls
    assert f"Calls are missing: this page has room for only {len(rows):,} of the {calls:,}" in reader.text("#held")
    command = shlex.split(reader.text("#held code"))
    studies.bunhill(folder, *command[1:])
    assert len((folder / command[-1]).read_text().splitlines()) == calls + 1


def test_gene_sets_are_listed_and_filtered_as_features_are(read: Read, study: Study) -> None:
    reader = read(study("with_sets"))
    reader.page.select_option("#tables", index=1)
    reader.page.check("#filters [value=up]")
    up = {
        row["set"] for row in studies.rows(study("with_sets"), "sets.parquet") if row["called"] and row["direction"] > 0
    }
    assert "set4" in up and {row["set"] for row in reader.download()[1]} == up


def test_a_heading_sorts_both_ways(read: Read, study: Study) -> None:
    reader = read(study("plain"))
    for first in ["g1", "g0"]:
        reader.page.get_by_role("button", name="Estimate").click()
        assert reader.column("Feature")[0] == reader.chosen()[0] == first


def test_the_plot_of_a_chosen_row_is_in_view(read: Read, study: Study) -> None:
    reader = read(study("plain"), height=650)
    reader.page.click("nav [href='#results']")
    reader.page.locator("#rows tr").nth(3).click()
    assert reader.text("#feature h3").startswith(reader.column("Feature")[3])
    assert reader.is_in_view(reader.page.locator("#feature figure"))


def test_a_value_is_rounded_once(read: Read, study: Study, tmp_path_factory: pytest.TempPathFactory) -> None:
    folder, table = tmp_path_factory.mktemp("rounding"), pq.read_table(study("plain") / "results.parquet")
    shown = {65.646: "65.6", 65.65: "65.7", 1234.496: "1,234", 1.2496e-5: "1.2e−5", -0.5: "−0.5"}
    column = pa.array([*shown, *table["abundance"].to_pylist()[len(shown) :]])
    table = table.set_column(table.column_names.index("abundance"), "abundance", column)
    history = pq.read_metadata(study("plain") / "results.parquet").metadata[b"bunhill"]
    assert json.loads(history)["kind"] == "calls"
    pq.write_table(table.replace_schema_metadata({"bunhill": history}), folder / "results.parquet")
    studies.bunhill(folder, "report", "-i", "results.parquet", "-o", "report.html")
    reader = read(folder)
    for row, text in enumerate(shown.values()):
        reader.search(f"g{row}")
        assert reader.column("Mean")[0] == text


def test_users_text_stays_text(read: Read, study: Study) -> None:
    reader = read(study("hostile"))
    assert set(reader.column("Feature")[:2]) == {studies.MARKUP, studies.FORMULA}
    assert {studies.MARKUP, f"'{studies.FORMULA}"} <= {row["feature"] for row in reader.download()[1]}
    reader.search("onerror")
    assert reader.point(reader.centre(reader.figure("Volcano").locator(".marked circle")))[0] == studies.MARKUP
    assert reader.point(reader.centre(reader.page.locator("#feature .sample").last))[0] == "<b>3"
    reader.page.get_by_label("Colour by").select_option("<i>")
    words = [reader.saved_words(figure) for figure in reader.page.locator("figure:has(.save)").all()]
    assert len(words) >= 12 and all(any(text in own for own in words) for text in ["<b>&", "<i>", studies.MARKUP])
    assert reader.page.locator("img, b, i").count() == 0
