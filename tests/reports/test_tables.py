import csv

import pytest
from made_results import POINTS, case, lesion, result, vessel

from coronaria.cohort.manifest import read_manifest
from coronaria.cohort.patients import join_views
from coronaria.reports.overview import write_tables
from coronaria.reports.patient import write_patients
from coronaria.reports.tables import Table, write_table
from coronaria.results.calibration import Calibration
from coronaria.results.case import Skipped
from coronaria.results.findings import Occlusion, Stretch
from coronaria.results.options import Options


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-2+3", "@x", " =1", "\t=1", "\r=1"])
def test_a_formula_stays_text_in_cells_and_headings(tmp_path, text):
    write_table(tmp_path / "t.csv", [{text: text, "listed": [text, "b"]}])
    assert rows(tmp_path / "t.csv") == [{f"'{text}": f"'{text}", "listed": f"'{text}; b"}]


def test_numbers_stay_numbers_and_missing_values_are_blank(tmp_path):
    write_table(
        tmp_path / "t.csv", [{"a": -1.23456789, "b": "-30", "c": None, "d": float("nan"), "e": 'é,"\n'}]
    )
    assert rows(tmp_path / "t.csv") == [{"a": "-1.2346", "b": "-30", "c": "", "d": "", "e": 'é,"\n'}]


def test_a_later_column_pads_the_earlier_rows(tmp_path):
    write_table(tmp_path / "t.csv", [{"a": 1}, {"b": 2, "a": 3}])
    assert (tmp_path / "t.csv").read_text().split() == ["a,b", "1,", "3,2"]


def test_a_fault_midway_leaves_the_earlier_table(tmp_path):
    write_table(tmp_path / "t.csv", [{"a": 1}])
    with pytest.raises(ZeroDivisionError), Table(tmp_path / "t.csv") as table:
        table.add({"a": 1 / 0})
    assert rows(tmp_path / "t.csv") == [{"a": "1"}]
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_every_scan_has_a_row_and_only_the_users_key_has_paths(tmp_path):
    named = {
        "source": "Jane Doe/run.dcm",
        "name": "Jane Doe-1",
        "subject": "S1",
        "columns": {"status": "alive"},
    }
    entries = [
        (case(1, **named), result(lesion(90, flags=("overlap",)), lesion(60))),
        (case(2, error="the file is cut"), None),
        (case(3), result(status="not_measurable", reason="blank", vessels=())),
    ]
    write_tables(tmp_path, entries, [Skipped("dose.dcm", "a dose report")])
    cases = rows(tmp_path / "cases.csv")
    assert [(row["status"], row["worst_stenosis_percent"], row["lesions"]) for row in cases] == [
        ("measured", "60", "2"),
        ("failed", "", ""),
        ("not_measurable", "", ""),
    ]
    assert [row["manifest_status"] for row in rows(tmp_path / "lesions.csv")] == ["alive", "alive"]
    assert rows(tmp_path / "skipped.csv") == [{"source": "dose.dcm", "reason": "a dose report"}]
    holders = {path.name for path in tmp_path.iterdir() if "Jane" in path.read_text("utf-8")}
    assert holders == {"cases.csv", "index.html"}


def test_a_possible_occlusion_has_no_percentage_until_it_is_confirmed(tmp_path):
    stumps = [Occlusion(position_px=(9, 9), frame=1, segment="2", evidence=e) for e in ("few", "confirmed")]
    write_tables(tmp_path, [(case(k), result(possible_occlusions=(each,))) for k, each in enumerate(stumps)])
    assert [row["diameter_stenosis_percent"] for row in rows(tmp_path / "lesions.csv")] == ["", "100.0"]
    assert [row["worst_stenosis_percent"] for row in rows(tmp_path / "cases.csv")] == ["", "100.0"]


def test_profiles_give_no_width_where_none_was_measured_and_no_millimetres_without_a_scale(tmp_path):
    vessels = (vessel(50, unmeasured=(Stretch(0, 4, "overlap"),)),)
    entries = [(case(1), result(vessels=vessels)), (case(2), result(calibration=Calibration()))]
    write_tables(tmp_path, entries)
    points = rows(tmp_path / "profiles.csv")
    assert len(points) == 2 * POINTS
    assert (points[0]["diameter_mm"], points[0]["unmeasured"]) == ("", "overlap")
    assert (points[80]["diameter_mm"], points[80]["distance_mm"], points[80]["segment"]) == (
        "1.5",
        "20.0",
        "6",
    )
    assert (points[POINTS]["diameter_px"], points[POINTS]["diameter_mm"]) == ("12.0", "")


def test_a_manifests_column_never_mixes_with_one_that_only_some_scans_have(tmp_path):
    own = {"columns": {"cad_rads": "4A", "site": "Lyon"}}
    graded = result(modality="ct", cad_rads="CAD-RADS 2")
    write_tables(tmp_path, [(case(1, error="the file is cut", **own), None), (case(2, **own), graded)])
    cases = rows(tmp_path / "cases.csv")
    assert [row["cad_rads"] for row in cases] == ["", "CAD-RADS 2"]
    assert [list(row.items())[-2:] for row in cases] == [[("manifest_cad_rads", "4A"), ("site", "Lyon")]] * 2


def test_cases_csv_as_a_manifest_carries_no_old_result_along(tmp_path):
    write_tables(tmp_path, [(case(), result(modality="ct", evidence={"plaque": "simulated"}))])
    (entry,) = read_manifest(tmp_path / "cases.csv", Options(), []).entries.values()
    assert entry.columns == {}


def test_unnamed_segments_of_two_arteries_are_told_apart(tmp_path):
    found = [lesion(percent, segment="unnamed", artery=name) for percent, name in ((70, "LAD"), (40, "RCA"))]
    write_patients(tmp_path, [join_views([(case(subject="S1"), result(*found, modality="ct"))])], [])
    assert [(row["artery"], row["diameter_stenosis_percent"]) for row in rows(tmp_path / "segments.csv")] == [
        ("LAD", "70"),
        ("RCA", "40"),
    ]
