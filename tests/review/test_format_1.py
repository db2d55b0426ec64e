"""`format_1` is a phantom with a review as release 0.1 stored it. Every later release must open it."""

import shutil
from pathlib import Path

import pytest
from reviewing import act, case_of, table

from coronaria.results.review import Undo, read_reviews
from coronaria.review.desk import Desk
from coronaria.review.screen import screen_of


def test_the_stored_review_is_read_shown_continued_and_published(tmp_path):
    out = shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "out")
    case = case_of(out, "angio")
    (review,) = read_reviews(out / case.name, case.digest)
    stored = review.result.lesions[0]
    assert (review.state, stored.segment, stored.evidence.sizing) == ("accepted", "2", "confirmed")

    desk = Desk(out, review.reader)
    screen = screen_of(desk.point_to(case.id, str(out / "phantom.png")))
    assert [line.text.split(":")[0] for line in screen.history if line.stands] == [
        "Calibrate on length",
        "Add lesion",
        "Rename segment",
        "Accept",
    ]
    measured_again = act(desk, case, Undo()).lesions[0]
    desk.publisher.close()
    assert measured_again.diameter_stenosis_percent == pytest.approx(stored.diameter_stenosis_percent, abs=4)
    assert table(out, "cases", case)[0]["mm_per_pixel"] == "0.42"
