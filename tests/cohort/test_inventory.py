import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from archives import content, ct_slices, dataset, item, lossless_jpeg, ramps, save
from pydicom import FileMetaDataset, uid
from pydicom.fileset import FileSet

from coronaria.cohort.inventory import take_inventory
from coronaria.cohort.manifest import Entry, Manifest, read_manifest
from coronaria.cohort.ownership import claim
from coronaria.results.options import Options
from coronaria.scans.write import write_picture


def survey(*inputs, stack=False, manifest=None, **options):
    """Return each scan's file count or error, and each skipped file's reason, by name."""
    chosen = Options(**options)
    rows = read_manifest(manifest, chosen, inputs) if manifest else Manifest(Entry(options=chosen))
    found = take_inventory(inputs, rows, stack=stack, out=Path("nowhere"), on_file=lambda: None)
    scans = {each.source.name: each.error or len(each.files) for each in found.scans}
    return scans, {Path(each.source).name: each.reason for each in found.skipped}


def dose_report():
    report = item(
        SOPClassUID=uid.XRayRadiationDoseSRStorage, SOPInstanceUID=uid.generate_uid(), Modality="SR"
    )
    report.file_meta = FileMetaDataset()
    report.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return report


@pytest.fixture
def disc(tmp_path):
    files = FileSet()
    for _ in range(2):
        files.add(dataset(StudyDate="20200101", StudyTime="10", StudyID="1"))
    files.write(tmp_path / "disc")
    save(tmp_path / "disc/SR1", dose_report())
    save(tmp_path / "disc/DOSE", dataset(modality="ct", SeriesDescription="Dose Report"))
    save(tmp_path / "disc/MR1", dataset(Modality="MR"))
    save(tmp_path / "disc/VIEWER/view.exe", b"MZ" + bytes(99))
    save(tmp_path / "disc/README.TXT", b"Double-click the viewer")
    write_picture(tmp_path / "disc/VIEWER/icon.png", ramps()[0])
    return tmp_path / "disc"


SKIPPED = {
    "DICOMDIR": "a disc's directory",
    "SR1": "a dose report",
    "DOSE": "a dose report or protocol page",
    "MR1": "an image of another modality (MR)",
    "view.exe": "part of a program",
    "README.TXT": "not an image",
    "icon.png": "an icon or a thumbnail",
}


def test_a_disc_gives_its_runs_and_a_reason_for_all_else_zipped_or_not(disc):
    for source in disc, Path(shutil.make_archive(str(disc), "zip", disc)):
        scans, skipped = survey(source)
        assert set(scans.values()) == {1}
        assert skipped == SKIPPED


def test_with_a_modality_no_image_is_skipped(disc):
    assert survey(disc, modality="angio")[1].keys() == {"DICOMDIR", "SR1", "view.exe", "README.TXT"}


def test_a_file_that_the_dicomdir_lists_and_the_disc_lacks_is_a_failure(disc):
    for path in disc.rglob("IM*"):
        path.unlink()
    assert all("the DICOMDIR lists it" in error for error in survey(disc)[0].values())
    assert survey(disc)[0]


def test_an_instance_found_twice_counts_once_but_a_shared_uid_loses_no_image(tmp_path):
    first, recoded = dataset(), lossless_jpeg(ramps())
    for keyword in "SOPInstanceUID", "StudyInstanceUID":
        recoded[keyword] = first[keyword]
    save(tmp_path / "a", first)
    save(tmp_path / "copy", first)
    save(tmp_path / "recoded", recoded)
    first.PixelData = ramps()[::-1].tobytes()
    save(tmp_path / "other", first)
    scans, skipped = survey(tmp_path, tmp_path / "a")
    assert scans == {"a": 1, "other": 1}
    assert skipped == dict.fromkeys(["copy", "recoded"], f"the same image as {tmp_path / 'a'}")


def test_a_copy_that_the_manifest_files_under_another_visit_is_kept(tmp_path):
    whole = content(dataset())
    for name in "abc":
        save(tmp_path / "in" / name, whole)
    (tmp_path / "m.csv").write_text("file,visit\nb,1\nc,2")
    assert survey(tmp_path / "in", manifest=tmp_path / "m.csv")[0].keys() == {"a", "c"}


def test_an_earlier_runs_masks_are_no_scans(tmp_path):
    claim(tmp_path / "old")
    write_picture(tmp_path / "old/a/masks/vessel.png", np.zeros((128, 128), np.uint8))
    assert survey(tmp_path) == ({}, {"old": "an earlier run's results"})


def test_a_cut_copy_does_not_hide_the_whole_one(tmp_path):
    whole = content(dataset())
    save(tmp_path / "a", whole[:-50])
    save(tmp_path / "b", whole)
    assert survey(tmp_path)[0].keys() == {"a", "b"}


def test_ct_views_of_one_series_and_artery_are_one_scan(tmp_path):
    for index, header in enumerate(ct_slices([0] * 5)):
        header.ImageComments = "curved LAD" if index < 3 else "curved RCA"
        save(tmp_path / f"IM{index}", header)
    assert survey(tmp_path)[0] == {"IM0": 3, "IM3": 2}


def test_pictures_are_joined_only_by_stack_or_a_manifest(tmp_path):
    for name in "in/a/1.png", "in/a/2.png", "in/b/3.png", "in/b/4.png":
        write_picture(tmp_path / name, np.zeros((128, 128), np.uint8))
    (tmp_path / "m.csv").write_text("folder,subject\nin/a,1\ngone,2")
    assert len(survey(tmp_path / "in")[0]) == 4
    assert survey(tmp_path / "in", stack=True)[0] == {"a": 2, "b": 2}
    assert survey(*sorted(tmp_path.glob("in/a/*"), reverse=True), stack=True)[0] == {"1.png": 2}
    missing = "gone: no such file or folder; correct line 3 of the manifest"
    assert survey(manifest=tmp_path / "m.csv")[0] == {"a": 2, "gone": missing}
    assert survey(tmp_path / "in", manifest=tmp_path / "m.csv")[0].keys() == {"a", "3.png", "4.png", "gone"}


def test_what_should_have_been_an_image_fails_and_is_not_skipped(tmp_path):
    save(tmp_path / "empty.dcm", b"")
    save(tmp_path / "cut.zip", b"PK\x03\x04" + bytes(50))
    with zipfile.ZipFile(tmp_path / "outer.zip", "w") as archive:
        archive.write(tmp_path / "cut.zip", "inner.zip")
    scans, skipped = survey(tmp_path)
    assert "the file is empty" in scans["empty.dcm"]
    assert "the zip file is damaged" in scans["cut.zip"]
    assert "within a zip file" in scans["inner.zip"]
    assert not skipped


def test_a_manifest_alone_names_its_scans_from_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "scans/a.dcm", dataset())
    Path("list.csv").write_text("file\nscans/a.dcm\n")
    rows = read_manifest(Path("list.csv"), Options(), ())
    found = take_inventory((), rows, stack=False, out=Path("nowhere"), on_file=lambda: None)
    assert [each.source for each in found.scans] == [Path("scans/a.dcm")]
