"""As an analyst uses it: the real command, a real browser, the mouse and the keys."""

import math
from contextlib import contextmanager

import numpy as np
import pytest
from browsing import chromium, tab
from playwright.sync_api import expect
from reviewing import angio_phantom, case_of, serving, table

from coronaria.lumen.points import narrowest_point
from coronaria.results.review import current_result, read_reviews

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def reading(browser, out, modality):
    case = case_of(out, modality)
    with serving(out, "--reader", "AB") as (address, _), tab(browser, f"{address}#{case.id}") as page:
        settled(page)
        yield page, case


def settled(page):
    page.locator(".app:not(.busy) .layer").wait_for(state="attached")


@contextmanager
def saving(page):
    with page.expect_response(lambda response: "/actions" in response.url) as answer:
        yield
    assert answer.value.ok, answer.value.text()
    settled(page)


def reload_when_published(page):
    expect(page.locator("#saved")).to_have_text("Saved · tables up to date")
    page.reload()
    settled(page)


def on_screen(page, point):
    script = "(world, [x, y]) => new DOMPoint(x, y).matrixTransform(world.getScreenCTM()).toJSON()"
    place = page.locator(".world").evaluate(script, [float(value) for value in point])
    return place["x"], place["y"]


def use(page, key, *points):
    page.keyboard.press(key)
    for point in points:
        page.mouse.click(*on_screen(page, point))


def drag(page, start, *path):
    page.mouse.move(*start)
    page.mouse.down()
    for point in path:
        page.mouse.move(*point)
    page.mouse.up()


def result_of(out, case):
    return current_result(out / case.name, case.digest)


def drag_throat_to(page, result, share):
    """Drag the worst lesion's left edge until the lumen is a share of its reference; return that in mm."""
    lesion = result.lesions[0]
    vessel = result.vessels[lesion.vessel]
    throat = narrowest_point(lesion, vessel)
    left, right = np.array([vessel.left_edge_px[throat], vessel.right_edge_px[throat]])
    width = share * lesion.reference_diameter_px
    with saving(page):
        drag(
            page,
            on_screen(page, left),
            on_screen(page, right + (left - right) * width / math.dist(left, right)),
        )
    return result.calibration.to_mm(width)


def test_an_angiogram_is_corrected_with_two_clicks_and_a_drag(browser, out):
    (truth,) = angio_phantom().truth().lesions
    with reading(browser, out, "angio") as (page, case):
        while result_of(out, case).lesions:
            with saving(page):
                page.keyboard.press("x")
        with saving(page):
            use(page, "a", truth.start_px, truth.end_px)
        (added,) = result_of(out, case).lesions
        assert added.diameter_stenosis_percent == pytest.approx(truth.percent, abs=4)

        page.keyboard.press("n")
        for share in (0.15, 0.55):
            width_mm = drag_throat_to(page, result_of(out, case), share)
            assert result_of(out, case).lesions[0].minimal_diameter_mm == pytest.approx(width_mm, abs=0.02)
        reload_when_published(page)
        (row,) = table(out, "lesions", case)
        assert float(row["minimal_diameter_mm"]) == pytest.approx(width_mm, abs=0.02)
        assert row["sizing_evidence"] == "confirmed"
        figure = f"{float(row['minimal_diameter_mm']):.2f} mm"
        expect(page.locator("#findings")).to_contain_text(figure)
        assert figure in (out / case.name / "report.html").read_text("utf-8")


def test_handles_names_scale_another_frame_and_a_stale_tab(browser, out):
    with reading(browser, out, "angio") as (page, case), tab(browser, page.url) as stale:
        settled(stale)
        before = result_of(out, case)
        lesion = before.lesions[0]
        line = np.array(before.vessels[lesion.vessel].centreline_px)
        page.keyboard.press("Alt+a")
        expect(page.locator("#hint")).to_be_hidden()
        page.keyboard.press("n")
        for kind, field in (("end", "extent"), ("reference", "references")):
            box = page.locator(f".handles .{kind} .knob").last.bounding_box()
            knob = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
            index = getattr(result_of(out, case).lesions[0], field)[1]
            with saving(page):
                drag(page, knob, knob + on_screen(page, line[index + 5]) - on_screen(page, line[index]))
            assert getattr(result_of(out, case).lesions[0], field)[1] == index + 5

        use(page, "r", lesion.position_px)
        page.keyboard.type("9a")
        with saving(page):
            page.keyboard.press("Enter")
        assert result_of(out, case).lesions[0].segment == "9a"

        stale.keyboard.press("x")
        expect(stale.locator("#toast")).to_contain_text("changed in another tab")
        expect(stale.locator("#findings")).to_contain_text("segment 9a")

        page.keyboard.press("0")
        use(page, "l", (100, 100), (400, 100))
        page.keyboard.type("60")
        with saving(page):
            page.keyboard.press("Enter")
        page.keyboard.press("ArrowRight")
        expect(page.locator(".counter")).to_have_text("Frame 2 of 2")
        with saving(page):
            page.keyboard.press("f")
        moved = result_of(out, case)
        assert (moved.frame, moved.calibration.mm_per_pixel) == (2, pytest.approx(0.2, abs=0.001))
        with saving(page):
            page.keyboard.press("z")
        assert result_of(out, case).frame == 1
        expect(page.locator("#findings")).to_contain_text("segment 9a")


def test_a_pullbacks_lumen_and_lipid_arc_are_redrawn_and_one_key_accepts(browser, out):
    with reading(browser, out, "oct") as (page, case):
        before = result_of(out, case)
        frame = before.oct.minimal_lumen_frame
        centre, radius = np.array(before.frames[frame - 1].centre_px), 0.6 / before.calibration.mm_per_pixel
        angles = np.radians(np.arange(0, 360, 10))
        circle = centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])
        page.keyboard.press("d")
        with saving(page):
            drag(page, *(on_screen(page, point) for point in circle))
        with saving(page):
            use(page, "a", centre + 2 * (circle[0] - centre), centre + 2 * (circle[12] - centre))
        with saving(page):
            page.keyboard.press("u")
            page.keyboard.press("u")
        assert "excluded" in result_of(out, case).frames[frame - 1].flags
        with saving(page):
            page.keyboard.press("z")
        with saving(page):
            page.keyboard.press("Enter")
        expect(page.locator("#done")).to_have_text("1 of 3 accepted")
        reload_when_published(page)
        assert case.id not in page.url

    rows = table(out, "frames", case)
    assert float(rows[frame - 1]["lumen_area_mm2"]) == pytest.approx(math.pi * 0.6**2, rel=0.02)
    assert float(rows[frame - 1]["lipid_arc_deg"]) == pytest.approx(120, abs=3)
    assert [int(row["frame"]) for row in rows if row["lumen_confirmed"] == "yes"] == [frame]
    assert {row["plaque_confirmed"] for row in rows} == {"no"}
    assert [review.reader for review in read_reviews(out / case.name, case.digest)] == ["AB"]


def test_a_ct_contour_and_a_stent_change_the_category(browser, out):
    with reading(browser, out, "ct") as (page, case):
        before = result_of(out, case)
        line = before.vessels[0].centreline_px
        page.keyboard.press("n")
        width_mm = drag_throat_to(page, before, 0.15)
        page.keyboard.press("0")
        with saving(page):
            use(page, "s", line[-60], line[-30])
        reload_when_published(page)
        expect(page.locator("#statements")).to_contain_text("CAD-RADS 4")
    assert float(table(out, "lesions", case)[0]["minimal_diameter_mm"]) == pytest.approx(width_mm, abs=0.02)
    assert "/S" in table(out, "cases", case)[0]["cad_rads"]


def test_a_moved_source_gets_a_message_and_can_be_pointed_to(browser, analysed, out, tmp_path):
    case, scans = case_of(out, "angio"), analysed.parent / "scans"
    elsewhere = scans.rename(tmp_path / "elsewhere")
    try:
        with serving(out) as (address, _), tab(browser, f"{address}#{case.id}") as page:
            for place, text in ((tmp_path / "nowhere", "has moved"), (elsewhere, "is not there")):
                expect(page.locator("#trouble")).to_contain_text(text)
                page.get_by_label("Where is it now?").fill(str(place))
                page.keyboard.press("Enter")
            settled(page)
            page.keyboard.press("ArrowDown")
            settled(page)
            expect(page.locator("#trouble")).to_be_hidden()
    finally:
        elsewhere.rename(scans)


def test_an_edge_is_traced_and_stretches_and_an_occlusion_are_marked(browser, out):
    with reading(browser, out, "angio") as (page, case):
        lesion = result_of(out, case).lesions[0]
        vessel = result_of(out, case).vessels[lesion.vessel]
        line, left, right = map(np.array, (vessel.centreline_px, vessel.left_edge_px, vessel.right_edge_px))
        first = lesion.extent[0] - 30
        inward = (0.7 * right + 0.3 * left)[first : first + 21]
        page.keyboard.press("n")
        page.keyboard.press("t")
        with saving(page):
            drag(page, *(on_screen(page, point) for point in inward[::2]))
        traced = result_of(out, case).vessels[lesion.vessel]
        assert traced.diameter_px[first + 10] == pytest.approx(0.7 * vessel.diameter_px[first + 10], abs=0.3)

        page.keyboard.press("0")
        for key, points in (
            ("y", line[list(lesion.extent)]),
            ("u", line[[first, first + 20]]),
            ("b", line[-9:-8]),
        ):
            with saving(page):
                use(page, key, *points)
        marked = result_of(out, case)
        assert marked.targets[0].minimal_diameter_mm == lesion.minimal_diameter_mm
        assert "marked unreadable" in [each.label for each in marked.vessels[lesion.vessel].unmeasured]
        expect(page.locator("#statements")).to_contain_text("Occlusion (100 %)")

        page.mouse.move(600, 300)
        page.mouse.down(button="right")
        page.mouse.move(650, 340)
        page.mouse.up(button="right")
        expect(page.locator(".layer image")).to_have_attribute("filter", "url(#window)")
