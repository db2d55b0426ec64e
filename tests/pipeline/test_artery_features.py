import made_results as made
import pytest

from coronaria.pipeline.features import artery_features
from coronaria.reports.stages import stages_page
from coronaria.results.calibration import Calibration
from coronaria.results.findings import Stretch


def test_each_artery_gets_a_row_in_millimetres():
    vessels = (made.vessel(artery="LAD"), made.vessel(50, unmeasured=(Stretch(0, 159, "crossing"),)))
    tube, hidden = artery_features(made.scan(), made.MARKS, made.result(vessels=vessels))
    assert (tube["vessel"], tube["artery"], tube["segments"]) == (1, "LAD", "6")
    assert (tube["diameter_mm"], tube["length_mm"], tube["area_mm2"]) == (3, 39.75, 3 * 39.75)
    assert (tube["mean"], tube["angle_deg"], tube["skewness"]) == (70, 0, None)
    assert tube["local_intensity"] == pytest.approx(-100, abs=10)
    assert hidden["diameter_mm"] is None
    assert hidden["solidity"] < tube["solidity"]


def test_without_a_scale_there_are_no_millimetres():
    (row,) = artery_features(made.scan(), made.MARKS, made.result(calibration=Calibration()))
    assert (row["diameter_px"], row["diameter_mm"], row["length_mm"], row["area_mm2"]) == (
        12,
        None,
        None,
        None,
    )


def test_the_page_shows_six_stages():
    assert stages_page(made.scan().frames[0]).count("<img") == 6
