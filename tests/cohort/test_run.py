import json
import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from archives import archive, content, phantom, save, table, tables
from pydicom import uid

from coronaria import analyze_cohort
from coronaria.cohort import run, worker
from coronaria.errors import UsageError
from coronaria.models.model import SHIPPED
from coronaria.scans.write import to_dataset, write_picture


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    """Worker processes have their own tests, and would only slow these."""

    def run_tasks(tasks, *_):
        yield from map(worker.run_here, tasks)

    monkeypatch.setattr(run, "run_tasks", run_tasks)


def written(out):
    """Return when each case's result was written, by its file's stem."""
    return {path.parent.name.split("-")[0]: path.stat().st_mtime_ns for path in out.glob("*/result.json")}


def redone(out, *inputs, **options):
    before = written(out)
    analyze_cohort(inputs, out, **options)
    return {stem for stem, time in written(out).items() if before.get(stem) != time}


def test_only_what_changed_in_input_model_or_options_is_done_again(tmp_path):
    scans, out = archive(tmp_path / "in", 2), tmp_path / "out"
    assert redone(out, scans) == {"run0", "run1"}
    os.utime(scans / "run0.dcm")
    assert redone(out, scans) == set()
    save(scans / "run1.dcm", to_dataset(phantom(1, 40)))
    assert redone(out, scans) == {"run1"}
    (tmp_path / "m.csv").write_text("file,pixel size,site\nin/run0.dcm,0.2,\nin/run1.dcm,,Oslo")
    assert redone(out, scans, manifest=tmp_path / "m.csv") == {"run0"}
    assert [row["site"] for row in table(out / "cases.csv")] == ["", "Oslo"]
    shutil.copytree(SHIPPED / "angio", tmp_path / "model")
    with (tmp_path / "model/card.json").open("a") as card:
        card.write("\n")
    assert redone(out, scans, manifest=tmp_path / "m.csv", model=tmp_path / "model") == {"run0", "run1"}


def test_the_tables_follow_the_inputs_and_keep_other_inputs(tmp_path):
    first, second, out = archive(tmp_path / "a", 2), archive(tmp_path / "b", 1), tmp_path / "out"
    analyze_cohort([first, tmp_path / "typo"], out)
    (first / "run1.dcm").unlink()
    analyze_cohort(second, out)
    assert len(table(out / "cases.csv")) == 3
    analyze_cohort(first, out)
    assert [row["source"] for row in table(out / "cases.csv")] == [
        str(each / "run0.dcm") for each in (first, second)
    ]
    assert len(list((out / "patients").iterdir())) == 2


def test_a_review_outlives_a_new_analysis_and_a_moved_archive(tmp_path):
    scans, out = archive(tmp_path / "in", 1), tmp_path / "out"
    (case,) = analyze_cohort(scans, out).cases
    review = save(out / case.name / "reviews" / "a.json", b"a reader's work")
    own = save(out / case.name / "masks" / "mine.png", b"a user's own file")
    moved = scans.rename(tmp_path / "elsewhere")
    (again,) = analyze_cohort(moved, out, pixel_size=0.2).cases
    assert again.name == case.name
    assert (review.read_bytes(), own.read_bytes()) == (b"a reader's work", b"a user's own file")
    assert [row["source"] for row in table(out / "cases.csv")] == [str(moved / "run0.dcm")]


def test_a_file_that_the_program_did_not_write_is_never_lost(tmp_path):
    scans, out = archive(tmp_path / "in", 1), tmp_path / "out"
    theirs = save(out / "index.html", b"my page")
    with pytest.raises(UsageError, match=r"index\.html: coronaria did not write this file"):
        analyze_cohort(scans, out)
    assert list(out.iterdir()) == [theirs]
    theirs.unlink()
    analyze_cohort(scans, out)
    save(out / "cases.csv", b"an afternoon's edits")
    (kept,) = analyze_cohort(scans, out).set_aside
    assert kept.read_bytes() == b"an afternoon's edits"
    assert analyze_cohort(scans, out).set_aside == ()


def test_cases_csv_can_be_edited_into_a_manifest(tmp_path):
    study = {
        "StudyInstanceUID": uid.generate_uid(),
        "PositionerPrimaryAngle": -30,
        "PositionerSecondaryAngle": 5,
    }
    scans, out = archive(tmp_path / "in", 2, **study), tmp_path / "out"
    analyze_cohort(scans, out)
    rows = table(out / "cases.csv")
    assert [(row["run"], float(row["primary_angle_deg"])) for row in rows] == [("1", -30), ("2", -30)]
    (patient,) = table(out / "patients.csv")
    assert "may mix runs from before and after" in patient["notes"]
    for row, phase in zip(rows, ("pre", "post"), strict=True):
        row |= {"subject": "S1", "phase": phase}
    lines = [rows[0].keys(), *(row.values() for row in rows)]
    (out / "cases.csv").write_text("\n".join("\t".join(line) for line in lines))
    analyze_cohort(scans, out, manifest=out / "cases.csv")
    assert table(out / "cases.csv") == rows
    assert [row["phase"] for row in table(out / "patients.csv")] == ["pre", "post"]


def test_two_studies_of_a_subject_are_two_visits(tmp_path):
    scans = archive(tmp_path / "in", 2)
    (tmp_path / "m.csv").write_text("folder,subject\nin,S1")
    analyze_cohort(scans, tmp_path / "out", manifest=tmp_path / "m.csv")
    assert [row["scans"] for row in table(tmp_path / "out/patients.csv")] == ["1", "1"]


def test_a_screenshot_of_text_is_skipped_and_a_blank_picture_is_not_measurable(tmp_path):
    page = np.zeros((400, 500), np.uint8)
    write_picture(tmp_path / "in/blank.png", page)
    for line in range(12):
        cv2.putText(page, f"Run {line}  DAP 12.{line} Gy cm2  80 kV", (20, 30 + 30 * line), 0, 0.6, 255)
    write_picture(tmp_path / "in/dose.png", page)
    cohort = analyze_cohort(tmp_path / "in", tmp_path / "out")
    assert [each.reason for each in cohort.skipped] == ["a screenshot of text"]
    assert [cohort.result(case).status for case in cohort.cases] == ["not_measurable"]


def test_a_name_id_and_birth_date_reach_only_the_dicom_objects(tmp_path):
    secrets = "Zebedee", "ID8675309", "19470312"
    planted = {"PatientName": "Zebedee^Quill", "PatientID": "ID8675309", "PatientBirthDate": "19470312"}
    planted |= dict.fromkeys(["SeriesDescription", "ImageComments", "StudyDescription"], " ".join(secrets))
    planted |= {
        "StudyDate": "19470312",
        "AccessionNumber": "ID8675309",
        "PixelSpacingCalibrationDescription": "Zebedee",
    }
    scans, out = archive(tmp_path / "in", 1, **planted), tmp_path / "out"
    whole = content(to_dataset(phantom(), **planted))
    save(scans / "cut.dcm", whole[:-500])
    save(scans / "odd.dcm", whole.replace(b"MONOCHROME2 ", b"Zebedee Quil"))
    for modality in "CT", "IVOCT", "MR":
        save(scans / modality, to_dataset(phantom(), Modality=modality, **planted))
    command = [sys.executable, "-m", "coronaria", "analyze", scans, "--out", out, "--dicom", "--features"]
    said = subprocess.run(command, capture_output=True)
    assert said.returncode == 1
    outputs = {path: str(path).encode() + path.read_bytes() for path in out.rglob("*") if path.is_file()}
    outputs[out / "terminal"] = said.stdout + said.stderr
    named = {path.suffix for path, text in outputs.items() for secret in secrets if secret.encode() in text}
    assert named == {".dcm"}


def test_a_path_stays_out_of_what_is_passed_on(tmp_path):
    save(tmp_path / "Zebedee" / "Zebedee Quill.dcm", to_dataset(phantom()))
    out = tmp_path / "out"
    analyze_cohort(tmp_path / "Zebedee", out)
    named = {path.name for path in out.rglob("*") if path.is_file() and b"Zebedee" in path.read_bytes()}
    assert named == {"index.html", "cases.csv", "result.json", "case.json"}


def test_formulas_and_markup_stay_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["=1+1.dcm", "<script>alert(1)<.dcm"]
    for name in names:
        save(tmp_path / name, to_dataset(phantom()))
    cells = "=1+1,<script>alert(1)</script>,@SUM(A1),+A1"
    (tmp_path / "m.csv").write_text(
        "\n".join(["file,subject,visit,-x,artery", *(f"{n},{cells}" for n in names)])
    )
    analyze_cohort(names, "out", manifest="m.csv")
    for page in (tmp_path / "out").rglob("*.html"):
        assert "<script>alert" not in page.read_text()
    for name in tables(tmp_path / "out"):
        for row in table(tmp_path / "out" / name):
            assert not [cell for cell in (*row, *row.values()) if cell.startswith(("=", "@", "+A", "-x"))]
    before = tables(tmp_path / "out")
    analyze_cohort(names, "out", manifest="out/cases.csv")
    assert tables(tmp_path / "out") == before
    assert {json.loads(path.read_text())["source"] for path in tmp_path.glob("out/*/result.json")} == set(
        names
    )


def test_a_moved_scan_keeps_its_folder_through_a_failed_run(tmp_path):
    scans, out = archive(tmp_path / "in", 1), tmp_path / "out"
    (case,) = analyze_cohort(scans, out).cases
    moved = scans.rename(tmp_path / "elsewhere")
    assert analyze_cohort(moved, out, frame=99).failed
    (again,) = analyze_cohort(moved, out).cases
    assert (again.name, again.error) == (case.name, None)


def test_numbers_from_numpy_are_options_too(tmp_path):
    cohort = analyze_cohort(
        archive(tmp_path / "in", 1), tmp_path / "out", pixel_size=np.float64(0.2), frame=np.int64(1)
    )
    assert cohort.result(cohort.cases[0]).calibration.mm_per_pixel == 0.2
