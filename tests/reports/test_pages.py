import re
from dataclasses import replace

import made_results as made
import numpy as np
import pytest
from browsing import chromium, tab
from msgspec import structs
from playwright.sync_api import expect

from coronaria.reports.axes import ticks
from coronaria.reports.charts import path_data
from coronaria.reports.index import index_page, index_row
from coronaria.reports.notebook import notebook_html
from coronaria.reports.patient import patient_conclusions, patient_page
from coronaria.reports.pictures import around_vessels
from coronaria.reports.report import write_report
from coronaria.results.angio import AngioFindings
from coronaria.results.options import Options
from coronaria.results.patient import Patient, SegmentSummary

MARKUP = "<script>document.title='run'</script>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def report(folder, result, scan=None, **case):
    write_report(folder, made.case(**case), scan or made.scan(), made.MARKS, result)
    return (folder / "report.html").read_text("utf-8")


def test_a_report_shows_the_hash_and_a_given_subject_but_no_path_or_pseudonym(tmp_path):
    result = made.result(made.lesion(), source="Jane Doe/run.dcm")
    named = report(tmp_path, result, source=result.source, name="Jane Doe-1", subject="S17", named=True)
    assert "Subject S17, scan 00000000" in named
    assert "Jane" not in named
    assert "S17" not in report(tmp_path, result, subject="S17")


def test_text_burned_into_the_margins_and_corners_changes_nothing_in_a_report(tmp_path):
    clean = made.scan()
    burned = clean.frames[0].copy()
    for block in (np.s_[:26], np.s_[-26:], np.s_[:90, :26], np.s_[:58, :58], np.s_[-58:, -58:]):
        burned[block] = 255
    result = made.result(made.lesion())
    assert report(tmp_path, result, replace(clean, frames=[burned])) == report(tmp_path, result, clean)


def test_text_that_was_taken_for_a_vessel_stays_blacked_out_but_an_artery_in_the_margin_shows():
    line = tuple((x, 12.0) for x, _ in made.vessel().centreline_px)
    stray, named = (structs.replace(made.vessel(artery=name), centreline_px=line) for name in (None, "RCA"))
    shape = (made.SIDE, made.SIDE)
    assert not around_vessels([made.vessel(), stray], shape)[:26].any()
    assert around_vessels([made.vessel(), named], shape)[12, 100]


def test_an_unmeasurable_scan_shows_no_picture(tmp_path):
    text = report(tmp_path, made.result(status="not_measurable", reason="no artery", vessels=()))
    assert "Could not be measured" in text
    assert "data:image" not in text


def test_the_notebook_picture_holds_the_report():
    html = notebook_html(made.scan(), made.MARKS, made.result(made.lesion()))
    assert html.startswith("<iframe")
    assert "70 % stenosis" in html
    assert "data:image/jpeg" in html


def test_the_reports_curve_is_linked_to_its_picture_and_it_prints_on_one_page(tmp_path, browser):
    report(tmp_path, made.result(made.lesion()), subject=MARKUP, named=True)
    with tab(browser, (tmp_path / "report.html").as_uri()) as page:
        expect(page.locator("header")).to_contain_text(MARKUP)
        page.locator(".band.lesion rect").hover()
        expect(page.locator(".curve output")).to_have_text("diameter 0.90 mm, reference 3.00 mm")
        assert page.locator(".stage .cursor").get_attribute("d") == "M128,126.2 128,129.8"
        whole = page.locator(".stage").get_attribute("viewBox")
        page.get_by_label("Zoom in").click()
        page.get_by_text("Outlines", exact=True).click()
        assert page.locator(".stage").get_attribute("viewBox") != whole
        expect(page.locator(".overlay")).to_be_hidden()
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) == 1


def test_the_index_of_ten_thousand_scans_pages_filters_and_sorts(tmp_path, browser):
    plain = index_row(made.case(1), made.result(made.lesion(55)))
    rows = [
        *[plain] * 9997,
        index_row(made.case(2, source=MARKUP), made.result(made.lesion(91))),
        index_row(made.case(3), made.result(doubts=("poorly filled",))),
        index_row(made.case(4, error="the file is cut"), None),
    ]
    (tmp_path / "index.html").write_text(index_page(rows, skipped=0), "utf-8")
    with tab(browser, (tmp_path / "index.html").as_uri()) as page:
        listed = page.locator("tbody tr")
        expect(listed).to_have_count(100)
        expect(listed.nth(0)).to_contain_text("the file is cut")
        expect(listed.nth(1)).to_contain_text("poorly filled")
        page.get_by_role("button", name="Worst").click()
        expect(listed.first).to_contain_text(MARKUP)
        page.get_by_role("button", name="Next").click()
        expect(page.locator("#count")).to_have_text("101 to 200 of 10000")
        page.get_by_label("Filter").fill("run3")
        expect(listed).to_have_count(1)
        assert page.title() == "10000 scans"


def test_a_stenosis_that_other_views_do_not_bear_out_is_no_conclusion():
    spread = {"views": 5, "lowest_percent": None, "highest_percent": 70, "corroborated": False}
    summary = SegmentSummary(modality="angio", segment="6", lesion=made.lesion(), scan="a", **spread)
    patient = Patient(id="p", subject=MARKUP, scans=("a", "b"), measured=("a",), segments=(summary,))
    first, second = patient_conclusions(patient)
    assert first.tone == "provisional"
    assert second.text == "1 scan of 2 could not be measured."
    assert MARKUP not in patient_page(patient)


def test_ticks_are_round_and_a_gap_lifts_the_pen():
    assert ticks(0, 3.4, count=4) == [0, 1, 2, 3]
    assert ticks(-0.25, 0.25, count=5) == [-0.2, -0.1, 0, 0.1, 0.2]
    assert path_data([(0, 0), (1, 1), (2, np.nan), (3, 3)]) == "M0.0 0.0 1.0 1.0M3.0 3.0"


def test_the_index_gives_the_place_of_the_figure_beside_it():
    doubted, mild = made.lesion(90, segment="2", flags=("overlap",)), made.lesion(30)
    cells = index_row(made.case(), made.result(doubted, mild)).cells.striptags()
    assert "90 % in doubt" in cells
    assert "provisional" in cells
    assert "mid RCA" in cells


def test_doubts_come_before_the_picture(tmp_path):
    text = report(tmp_path, made.result(doubts=("poorly filled",)))
    assert text.index("oorly filled") < text.index("data:image")


def test_a_targets_label_does_not_cover_that_of_its_lesion(tmp_path, browser):
    report(tmp_path, made.result(made.lesion(), targets=(made.lesion(extent=(20, 140)),)))
    with tab(browser, (tmp_path / "report.html").as_uri()) as page:
        one, other = (each.bounding_box() for each in page.locator(".stage text.figure").all())
        assert abs(one["y"] - other["y"]) > 12
        expect(page.locator(".legend")).to_contain_text("Violet")


def test_the_index_leads_to_the_features_and_the_stages():
    found = made.result(angio=AngioFindings(), features=({"vessel": 1},))
    row = index_row(made.case(options=Options(features=True)), found)
    assert 'href="run-00000000/stages.html"' in row.cells
    assert "stages.html" not in index_row(made.case(), made.result(angio=AngioFindings())).cells
    assert 'href="features.csv"' in index_page([row], skipped=0, further_tables=["features.csv"])
