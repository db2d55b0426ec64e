import numpy as np
import pytest
from made_results import case, lesion, result
from msgspec.structs import replace

from coronaria.cohort.patients import join_views
from coronaria.oct.measure import measure
from coronaria.reports.conclusion import CLEAN, conclusions
from coronaria.reports.ct import artery_reports
from coronaria.reports.patient import patient_conclusions
from coronaria.reports.rows import case_row
from coronaria.reports.summary import summary
from coronaria.reports.triage import triage
from coronaria.results.calibration import Calibration
from coronaria.results.ct import ArteryFindings, CadRads, CtFindings, Plaque
from coronaria.results.findings import Occlusion
from coronaria.results.marks import Marks
from coronaria.results.oct import Disc, FrameMarks, OctMarks
from coronaria.results.result import Verdict
from coronaria.results.review import Accept
from coronaria.review.confirm import confirmed
from coronaria.scans.scan import Scan

WEAK = ("few", "simulated", "untested")


def cross_section():
    """One OCT frame whose lumen is a square of 2 mm."""
    scan = Scan(frames=[np.zeros((64, 64), np.uint8)], calibration=Calibration(mm_per_pixel=0.1))
    frame = FrameMarks(lumen=((22, 22), (42, 22), (42, 42), (22, 42)))
    marks = Marks(modality="oct", oct=OctMarks(shape=(64, 64), disc=Disc((32, 32), 32), frames=(frame,)))
    return replace(measure(scan, marks), evidence={"lumen": "few", "lesion_finding": "simulated"})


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
    assert text == "Could not be measured: the frame is blank. This does not exclude disease."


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


def test_a_provisional_figure_does_not_borrow_the_evidence_for_finding_it():
    (statement,) = conclusions(result(lesion(finding="few", sizing="simulated")))
    assert statement.note.endswith("Finding is tested on few patients; sizing is tested in simulation only.")


def test_cad_rads_0_on_weak_evidence_is_no_negative():
    found = CtFindings(kind="views", method="fit", in_hounsfield=False, cad_rads=CadRads(category="0"))
    statement = conclusions(result(modality="ct", ct=found, search="simulated"))[-1]
    assert statement.text == "Provisional: CAD-RADS 0."
    assert "does not exclude" in statement.note


def test_a_lone_cross_section_is_no_negative_even_once_accepted():
    accepted = confirmed(cross_section(), [Accept((1,))])
    patient = join_views([(case(subject="S1"), accepted)])
    assert "clear" not in [each.tone for each in (*conclusions(accepted), *patient_conclusions(patient))]
    assert conclusions(accepted)[1].text == "Lumen area 4.00 mm²."
    assert (triage(accepted).finding, case_row(case(), accepted)["lesions"]) == ("not judged", None)


def test_the_terminal_gives_the_doubts_too():
    assert "Look closely. Poorly filled." in summary(result(doubts=("poorly filled",))).splitlines()


def test_a_verdict_from_crops_says_which_way_it_errs():
    verdict = Verdict(label="abnormal", probability=0.94, evidence="untested")
    whole, crops = (
        conclusions(result(verdict=replace(verdict, crop_level=each)))[-1] for each in (False, True)
    )
    assert "leans to abnormal" in crops.note
    assert "leans" not in whole.note


def test_a_plaque_without_scale_or_hounsfield_units_is_described_by_its_narrowing():
    unknown = dict.fromkeys(("from_start_mm", "length_mm", "composition", "lowest_hu", "remodelling_index"))
    plaque = Plaque(vessel=0, extent=(60, 90), segment="unnamed", stenosis_percent=22, **unknown)
    unknown = dict.fromkeys(("measured_length_mm", "calcium_percent", "calcium_threshold_hu"))
    artery = ArteryFindings(artery="LAD", worst_stenosis_percent=22, plaques=(plaque,), **unknown)
    found = CtFindings(kind="views", method="fit", in_hounsfield=False, arteries=(artery,))
    (text,) = artery_reports(result(modality="ct", ct=found))
    assert text.endswith("Plaque in the middle third of the traced artery, narrowing it by 22 %.")
