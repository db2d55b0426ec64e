from itertools import count
from pathlib import Path

import pytest
from msgspec.structs import replace

from coronaria.cohort.patients import MIXED_RUNS, join_views
from coronaria.cohort.targets import pair_targets
from coronaria.results.calibration import Calibration
from coronaria.results.case import Case
from coronaria.results.ct import ArteryFindings, CtFindings
from coronaria.results.findings import Lesion, Stretch, Vessel
from coronaria.results.options import Options
from coronaria.results.patient import patient_id
from coronaria.results.result import Result

SERIAL = count()
TARGET = Options(target_segment="6")


def lesion(percent, segment="6", **fields):
    """On a vessel of 3 mm."""
    share = 1 - percent / 100
    sizes = {"minimal_diameter_mm": 3 * share, "reference_diameter_mm": 3, "length_mm": 5}
    pixels = {
        "minimal_diameter_px": 10 * share,
        "reference_diameter_px": 10,
        "length_px": 17,
        "position_px": (0, 0),
    }
    rest = {"frame": 1, "segment": segment, "grade": "", "score": 0.5, "extent": (0, 1)}
    return Lesion(diameter_stenosis_percent=percent, **sizes | pixels | rest | fields)


def view(*lesions, shows=("6",), target=None, options=Options(), **keys):  # noqa: B008
    case = Case(name="", id=str(next(SERIAL)), source="", options=options, **{"subject": "s", **keys})
    empty = dict.fromkeys(Vessel.__struct_fields__[3:9], ())
    vessel = Vessel(segments=tuple(Stretch(0, 9, name) for name in shows), **empty)
    found = {
        "lesions": lesions,
        "vessels": (vessel,),
        "targets": (target,) if target else (),
        "options": options,
    }
    return case, Result(modality="angio", status="measured", calibration=Calibration(), **found)


def test_each_segment_has_its_worst_view_and_the_spread():
    views = [view(lesion(55), lesion(30)), view(lesion(70), lesion(40, "7")), view(shows=("1",))]
    worst, other = join_views(views).segments
    assert (worst.segment, worst.scan, worst.views) == ("6", views[1][0].id, 2)
    assert (worst.lowest_percent, worst.highest_percent, worst.corroborated) == (55, 70, True)
    assert (other.segment, other.highest_percent) == ("7", 40)


def test_a_flagged_measurement_cannot_win():
    patient = join_views([view(lesion(90, flags=("overlap",))), view(lesion(45))])
    assert [each.highest_percent for each in patient.segments] == [45]
    assert [each.diameter_stenosis_percent for _, each in patient.flagged] == [90]


def test_a_finding_that_the_other_views_contradict_is_given_but_not_corroborated():
    (summary,) = join_views([view(lesion(60)), view(), view()]).segments
    assert (summary.highest_percent, summary.lowest_percent, summary.corroborated) == (60, None, False)


@pytest.mark.parametrize(("views", "stands"), [(1, True), (4, True), (8, False)])
def test_a_lone_finding_needs_a_higher_score_among_more_views(views, stands):
    others = [view(shows=()) for _ in range(views - 1)]
    assert join_views([view(lesion(60, score=0.8)), *others]).segments[0].corroborated == stands


def test_two_unnamed_arteries_do_not_bear_each_other_out():
    views = [view(lesion(60, "unnamed", score=0.2)) for _ in range(2)]
    assert not join_views(views).segments[0].corroborated


def test_subjects_visits_and_phases_are_never_merged():
    keys = [{}, {"subject": "t"}, {"visit": "2"}, {"phase": "pre"}, {"phase": "post"}, {"phase": "wire"}]
    assert len({patient_id(view(**each)[0]) for each in keys}) == len(keys)
    assert patient_id(view(phase="Pre-PCI")[0]) == patient_id(view(phase="before")[0])


def test_a_summary_without_phases_says_that_it_may_mix_them():
    assert MIXED_RUNS in join_views([view(), view()]).notes
    assert not join_views([view(phase="pre"), view(phase="pre")]).notes


def at(visit, phase, percent, angles=(-30, 20)):
    target = None if percent is None else lesion(percent)
    return view(target=target, options=TARGET, visit=visit, phase=phase, angles_deg=angles)


def pairs(*views):
    return list(pair_targets(Path(), views))


def test_gain_and_loss_follow_from_the_minimal_diameters():
    rows = pairs(
        at("12 months", None, 40), at("PCI", "post", 10), at("6 months", None, 30), at("PCI", "pre", 70)
    )
    assert [(row.visit, row.follow_up_visit, row.flags) for row in rows] == [
        ("PCI", "6 months", ()),
        ("PCI", "12 months", ()),
    ]
    assert [row.acute_gain_mm for row in rows] == pytest.approx([1.8, 1.8])
    assert [row.late_loss_mm for row in rows] == pytest.approx([0.6, 0.9])


@pytest.mark.parametrize(("angles", "flagged"), [((-30, 30), False), ((-30, 30.5), True), ((-41, 20), True)])
def test_projections_more_than_ten_degrees_apart_are_flagged(angles, flagged):
    (row,) = pairs(at(None, "before", 70), at(None, "after", 10, angles))
    assert bool(row.flags) == flagged


def test_of_several_views_the_matching_projections_are_paired():
    (row,) = pairs(at("1", "pre", 80, (40, 0)), at("1", "pre", 60), at("1", "post", 10, (-28, 20)))
    assert (row.before_stenosis_percent, row.flags) == (60, ())


def test_a_second_intervention_starts_a_new_pair():
    rows = pairs(at("1", "pre", 70), at("1", "post", 10), at("2", "pre", 60), at("2", "post", 20))
    assert [(row.visit, row.follow_up_visit) for row in rows] == [("1", "2"), ("2", None)]
    assert [rows[0].late_loss_mm, rows[1].acute_gain_mm] == pytest.approx([1.5, 1.2])


def test_a_target_that_could_not_be_measured_leaves_a_gap_and_says_so():
    (row,) = pairs(at("1", "pre", 70), at("1", "post", None))
    assert (row.acute_gain_mm, row.flags) == (None, ("after: the target could not be measured",))


@pytest.mark.parametrize(("percent", "evidence"), [(10, "simulated"), (60, "confirmed")])
def test_a_category_that_rests_on_plaque_is_no_surer_than_the_plaque(percent, evidence):
    blank = dict.fromkeys(("measured_length_mm", "calcium_percent", "calcium_threshold_hu"))
    artery = ArteryFindings(artery="RCA", worst_stenosis_percent=percent, **blank)
    found = CtFindings(kind="views", artery="RCA", method="fit", in_hounsfield=True, arteries=(artery,))
    grounds = {"lesion_finding": "confirmed", "lesion_sizing": "confirmed", "plaque": "simulated"}
    case, result = view()
    result = replace(result, modality="ct", ct=found, evidence=grounds)
    assert join_views([(case, result)]).cad_rads_evidence == evidence
