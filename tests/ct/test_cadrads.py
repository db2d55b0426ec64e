import pytest

from coronaria.ct.cadrads import cad_rads, patient_cad_rads
from coronaria.ct.names import artery_named
from coronaria.results.calibration import Calibration
from coronaria.results.ct import ArteryFindings, CtFindings, Plaque
from coronaria.results.options import Options
from coronaria.results.result import Result


def artery(name, percent=0.0, **fields):
    blank = dict.fromkeys(("measured_length_mm", "calcium_percent", "calcium_threshold_hu"))
    return ArteryFindings(artery=name, worst_stenosis_percent=percent, **blank, **fields)


def plaque(segment="unnamed", **fields):
    blank = dict.fromkeys(("from_start_mm", "length_mm", "composition", "lowest_hu", "remodelling_index"))
    return Plaque(vessel=0, extent=(0, 1), segment=segment, stenosis_percent=0, **blank, **fields)


def patient(lad=0, lcx=0, rca=0, **fields):
    return [artery("LAD", lad, **fields), artery("LCX", lcx), artery("RCA", rca)]


def result(name, *arteries, **options):
    return Result(
        modality="ct",
        status="measured" if arteries else "not_measurable",
        calibration=Calibration(),
        ct=CtFindings(kind="views", artery=name, method="fit", in_hounsfield=True, arteries=arteries),
        options=Options(**options),
    )


@pytest.mark.parametrize(
    ("percent", "category"),
    [(0, "0"), (1, "1"), (24.9, "1"), (25, "2"), (49.9, "2"), (50, "3"), (69.9, "3"), (70, "4A"), (99, "4A")],
)
def test_the_worst_stenosis_sets_the_category(percent, category):
    assert cad_rads(patient(rca=percent)).text == f"CAD-RADS {category}"


def test_plaque_without_stenosis_is_1():
    assert cad_rads(patient(plaques=(plaque(),))).text == "CAD-RADS 1"


@pytest.mark.parametrize(
    ("arteries", "category"),
    [
        (patient(70, 70, 69.9), "4A"),
        (patient(70, 70, 70), "4B"),
        ([*patient(), artery("LM", 49.9)], "2"),
        ([*patient(), artery("LM", 50)], "4B"),
        ([*patient(80), artery("LAD", 80), artery("LAD", 90), artery(None, 90)], "4A"),
    ],
)
def test_4b_needs_the_left_main_or_three_different_arteries(arteries, category):
    assert cad_rads(arteries).category == category


def test_an_occlusion_is_5_only_once_confirmed():
    possible = cad_rads(patient(60, possible_occlusion=True))
    assert possible.text == "CAD-RADS 3; possible occlusion of the LAD"
    assert cad_rads(patient(60, confirmed_occlusion=True)).text == "CAD-RADS 5"


def test_a_proximal_left_lesion_may_be_the_left_main_until_its_end_is_known():
    doubt = "CAD-RADS 3; left main not excluded: possibly 4B"
    assert cad_rads(patient(50, may_be_left_main_percent=50)).text == doubt
    assert cad_rads(patient(50, may_be_left_main_percent=49)).text == "CAD-RADS 3"
    assert cad_rads([*patient(50, may_be_left_main_percent=50), artery("LM")]).text == "CAD-RADS 3"


@pytest.mark.parametrize(("percent", "text"), [(49, "CAD-RADS N"), (50, "at least CAD-RADS 3/N")])
def test_n_is_the_category_below_50_and_a_modifier_from_there(percent, text):
    assert cad_rads(patient(rca=percent, unreadable=True)).text == text


def test_an_unseen_artery_makes_the_category_a_lower_bound():
    assert cad_rads([artery("LAD", 30)]).text == "at least CAD-RADS 2"


@pytest.mark.parametrize(
    ("score", "code"),
    [
        (0, "0"),
        (1, "1/P1"),
        (100, "1/P1"),
        (101, "1/P2"),
        (300, "1/P2"),
        (301, "1/P3"),
        (999, "1/P3"),
        (1000, "1/P4"),
    ],
)
def test_burden_from_an_agatston_score(score, code):
    assert cad_rads(patient(), [Options(agatston=score)]).text == f"CAD-RADS {code}"


@pytest.mark.parametrize(("count", "grade"), [(1, 1), (2, 1), (3, 2), (4, 2), (5, 3), (7, 3), (8, 4)])
def test_burden_from_named_segments_counts_each_once(count, grade):
    plaques = tuple(plaque(str(segment + 1)) for segment in range(count)) * 2
    assert cad_rads(patient(plaques=(*plaques, plaque()))).modifiers == (f"P{grade}",)


def test_modifiers_come_in_the_standards_order():
    arteries = patient(55, plaques=(plaque("6", vulnerable=True),), unreadable=True, graft=True)
    assert cad_rads(arteries, [Options(stent=True)]).code == "CAD-RADS 3/P1/N/HRP/S/G"


def test_a_patients_scans_are_joined():
    left_main = artery("LM", 30, plaques=(plaque("5"),))
    scans = [result("LAD", left_main, artery("LAD", 75)), result("LCX", left_main, artery("LCX"), stent=True)]
    assert patient_cad_rads(scans).text == "at least CAD-RADS 4A/P1/S"
    assert patient_cad_rads([*scans, result("RCA")]).text == "at least CAD-RADS 4A/P1/N/S"
    assert patient_cad_rads([*scans, result("RCA"), result("RCA", artery("RCA"))]).text == "CAD-RADS 4A/P1/S"
    assert patient_cad_rads([result(None)]).text == "CAD-RADS N"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("CPR_LAD_75%", "LAD"),
        ("LM-LCx curved", "LCX"),
        ("Right Coronary Artery", "RCA"),
        ("OM1", "LCX"),
        ("D2", "LAD"),
        ("L-PDA", "LCX"),
        ("left PDA", "LCX"),
        ("distal PDA", "RCA"),
        ("Ramus interventricularis anterior", "LAD"),
        ("Ramus intermedius", "LCX"),
        ("left main", "LM"),
        ("LAD and RCA", None),
        ("Bladder from Vladimir", None),
    ],
)
def test_artery_names(text, name):
    assert artery_named(text) == name
