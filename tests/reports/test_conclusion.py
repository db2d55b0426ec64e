import pytest
from made_results import lesion, result

from coronaria.reports.conclusion import CLEAN, conclusions
from coronaria.reports.summary import summary
from coronaria.results.calibration import Calibration
from coronaria.results.findings import Occlusion
from coronaria.results.result import Verdict

WEAK = ("few", "simulated", "untested")


def occlusion(evidence):
    return Occlusion(position_px=(9, 9), frame=1, segment="2", evidence=evidence)


@pytest.mark.parametrize("search", ["tested", "confirmed"])
def test_a_clean_result_speaks_only_of_the_measured_stretches(search):
    (statement,) = conclusions(result(lesion(40), search=search))
    assert statement.text == "No stenosis of 50 % or more found in the measured stretches."
    assert "40 %" in statement.note


@pytest.mark.parametrize("search", WEAK)
def test_finding_nothing_is_no_negative_on_weak_evidence(search):
    (statement,) = conclusions(result(search=search))
    assert statement.tone == "provisional"
    assert "not excluded" in statement.text


@pytest.mark.parametrize("finding", WEAK)
def test_a_finding_on_weak_evidence_is_provisional(finding):
    assert conclusions(result(lesion(finding=finding)))[0].text.startswith("Provisional: 70 % stenosis")


def test_finding_and_sizing_carry_separate_evidence():
    (statement,) = conclusions(result(lesion(sizing="simulated")))
    assert statement.text == "Stenosis in the proximal LAD (segment 6), provisionally 70 % (severe)."


def test_a_flagged_stenosis_neither_wins_nor_allows_a_negative():
    flagged = lesion(90, flags=("overlap",))
    assert [each.tone for each in conclusions(result(flagged))] == ["provisional"]
    assert conclusions(result(flagged, lesion(55)))[0].text.startswith("55 % stenosis")


def test_an_occlusion_outranks_any_stenosis_and_is_100_percent_only_when_confirmed():
    possible = conclusions(result(lesion(95), possible_occlusions=(occlusion("simulated"),)))[0]
    confirmed = conclusions(result(possible_occlusions=(occlusion("confirmed"),)))
    assert possible.text == "Provisional: possible occlusion in the mid RCA (segment 2)."
    assert [each.text for each in confirmed] == ["Occlusion (100 %) in the mid RCA (segment 2)."]


def test_could_not_measure_is_never_normal():
    text = summary(result(status="not_measurable", reason="the frame is blank", vessels=()))
    assert text == "Could not be measured: the frame is blank. This is not a normal result."


def test_a_figure_just_under_a_threshold_is_not_rounded_over_it():
    (statement,) = conclusions(result(lesion(49.8)))
    assert (statement.text, "49 %" in statement.note) == (CLEAN, True)
    assert conclusions(result(lesion(55.8)))[0].text.startswith("56 %")


def test_without_a_scale_there_are_no_millimetres():
    text = summary(result(lesion(calibration=Calibration()), calibration=Calibration()))
    assert "3.6 px" in text
    assert "mm" not in text


def test_an_untested_classifier_gives_no_negative():
    verdict = Verdict(label="normal", probability=0.1, evidence="few")
    statement = conclusions(result(verdict=verdict))[-1]
    assert statement.tone == "provisional"
    assert "does not exclude" in statement.note
