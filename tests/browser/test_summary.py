"""What the page says of the study as a whole, and of its comparisons and strata together."""

import studies
from reader import Read, Study


def test_the_title_names_the_study_and_clean_checks_are_said_to_be(read: Read, study: Study) -> None:
    reader = read(study("plain"))
    assert reader.page.title() == reader.text("h1") == "b against a (matrix)"
    assert "The checks found nothing" in reader.text("#summary") and "no sample stands apart" in reader.text(".clear")


def test_ignored_columns_are_stated(read: Read, study: Study) -> None:
    assert "on purpose, by --ignore: lane" in read(study("cohort")).text(".notes")


def test_centring_and_absence_are_stated_and_absent_features_are_listed_and_drawn(read: Read, study: Study) -> None:
    reader = read(study("pulldown"))
    assert "were centred" in reader.text(".notes") and "absent from the other" in reader.text(".notes")
    reader.page.check("#filters [value=up]")
    reader.page.fill("#least", "3")
    reader.search("g0")
    assert reader.chosen()[0] == "g0" and "absent in reference" in reader.chosen()
    assert reader.column("Estimate")[0] == "–" and float(reader.column("If absent")[0]) > 3
    assert "not seen" in reader.text("#feature") and reader.page.locator("#feature .sample").count() == 6
    volcano = reader.figure("Volcano plot")
    assert "Up, absent" in volcano.inner_text()
    assert reader.point(reader.centre(volcano.locator(".marked circle")))[0] == "g0"


def test_proportions_are_labelled_as_log_odds(read: Read, study: Study) -> None:
    reader = read(study("proportions"))
    assert "Estimate (log₂ odds)" in reader.headings() and "log₂ odds ratio" in reader.figure("Volcano").inner_text()
    assert "fold change" not in reader.text("main")


def test_comparisons_show_the_calls_that_they_share(read: Read, study: Study) -> None:
    reader, calls = read(study("five")), [row for row in studies.rows(study("five")) if row["called"]]
    one, other = ({row["feature"] for row in calls if row["contrast"] == name} for name in ["t1_vs_ctl", "t2_vs_ctl"])
    pair = reader.figure("Calls in common").locator("tr", has_text="t1_vs_ctl and t2_vs_ctl")
    assert pair.locator("td").nth(1).inner_text() == f"{len(one & other):,}"
    assert f"Of {len({row['feature'] for row in calls}):,} features called" in reader.text("#shared-calls")
    assert reader.figure("in each comparison").locator("tbody tr").count() == 5


def test_strata_share_one_page(read: Read, study: Study) -> None:
    reader = read(study("strata"))
    assert reader.page.title() == "b against a, by tissue (matrix)"
    assert all(words in reader.text("#summary") for words in ["heart", "liver", "The tissue skin was not analysed"])
    assert reader.figure("Calls in common").locator("td").nth(1).inner_text() == "20"
    reader.search("g25")
    for tissue, call, sample in [("heart", "", "s0"), ("liver", "up", "s8")]:
        reader.page.select_option("#strata", tissue)
        assert reader.column("Call")[0] == call
        assert reader.point(reader.centre(reader.page.locator("#feature .sample").first))[0] == sample
        assert f"Volcano plot: b_vs_a, {tissue}" in reader.saved_words(reader.figure("Volcano plot"))
        assert reader.download()[0].startswith(f"b_vs_a-{tissue}")
    reader.page.goto("about:blank")
    reader.page.go_back()
    reader.wait()
    assert reader.page.input_value("#strata") == "liver" and reader.text("#listed") == ": b_vs_a, liver"


def test_gathered_results_alone_make_a_page(read: Read, study: Study) -> None:
    folder = study("strata")
    studies.bunhill(folder, "report", "-i", "results.parquet", "-o", "alone/report.html", "--title", "Two tissues")
    reader = read(folder / "alone")
    assert reader.page.title() == "Two tissues" and "of 600" in reader.text("#place")


def test_the_page_stays_small(study: Study) -> None:
    for name in ["five", "crowded", "many_features"]:
        assert (study(name) / "report.html").stat().st_size < 5e6
