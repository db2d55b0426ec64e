import shutil
import subprocess
import warnings
from dataclasses import replace
from functools import cache
from io import BytesIO

import highdicom
import made_results as made
import numpy as np
import pydicom
import pytest
from archives import ct_slices, dataset, phantom, save
from msgspec import structs
from orthanc import running_orthanc
from pydicom import uid

import coronaria
from coronaria.ct.detect import detect as detect_ct
from coronaria.ct.measure import measure as measure_ct
from coronaria.errors import InputError
from coronaria.oct.measure import measure as measure_oct
from coronaria.phantoms.ct import as_scan, drawn_patient, render_views
from coronaria.phantoms.ct_views import Workstation
from coronaria.phantoms.oct import demo_pullback
from coronaria.pipeline.choice import model_for
from coronaria.reports.dicom import dicom_files
from coronaria.results.calibration import Calibration
from coronaria.results.confirmation import Confirmation
from coronaria.results.corrections import DrawOutline
from coronaria.results.findings import Occlusion
from coronaria.results.marks import Marks
from coronaria.results.oct import Disc, FrameMarks, OctMarks
from coronaria.results.options import Options
from coronaria.scans.read import read_scan
from coronaria.scans.scan import Origin, Scan
from coronaria.scans.write import write_dicom, write_volume

SEGMENTATION, REPORT = "segmentation.dcm", "measurements.dcm"
DIAMETER_STENOSIS, DIAMETER, AREA = "408715008", "397413000", "397415007"
RADII_PX = (20, 20, 20, 15, 10, 15, 20, 20, 20, 20, 20)


def scan_of(frames, modality, **tags):
    header = dataset(frames, modality, **tags)
    origins = tuple(Origin(header, number) for number in range(1, len(frames) + 1))
    return Scan(frames=frames, modality=modality, origins=origins)


def angiogram(lesion=None, tags=(), **fields):
    lesion = lesion or made.lesion(70, frame=2)
    result = made.result(lesion, frame=2, vessels=(made.vessel(70, frame=2),), **fields)
    return scan_of(list(made.scan().frames) * 3, "angio", **dict(tags)), made.MARKS, result


def circle(radius):
    angles = np.linspace(0, 2 * np.pi, 180, endpoint=False)
    return tuple(map(tuple, (37 + radius * np.column_stack([np.cos(angles), np.sin(angles)])).tolist()))


def pullback(*corrections):
    """Frames of 75 x 75 pixels do not end on a byte."""
    scan = scan_of(list(np.zeros((len(RADII_PX), 75, 75), np.uint8)), "oct")
    scan = replace(scan, calibration=Calibration(mm_per_pixel=0.08, mm_per_frame=0.5, source="user"))
    frames = tuple(FrameMarks(lumen=circle(radius)) for radius in RADII_PX)
    found = OctMarks(shape=(75, 75), disc=Disc((37, 37), 37), frames=frames)
    marks = Marks(modality="oct", oct=found, corrections=corrections)
    return scan, marks, measure_oct(scan, marks)


def reformats():
    """Two views of different sizes, each its own object, with a vessel on each."""
    study = {"StudyInstanceUID": uid.generate_uid()}
    views = [scan_of([np.zeros((256, columns), np.uint16)], "ct", **study) for columns in (256, 240)]
    scan = Scan(frames=[each.frames[0] for each in views], origins=tuple(each.origins[0] for each in views))
    _, _, result = angiogram()
    vessels = (made.vessel(70), made.vessel(0, frame=2))
    return scan, Marks(modality="ct"), structs.replace(result, lesions=(made.lesion(),), vessels=vessels)


def read(files, name):
    return pydicom.dcmread(BytesIO(files[name]))


def numbers(files, code):
    """Return the value and the unit of each measurement of a concept."""
    items = highdicom.sr.utils.find_content_items(read(files, REPORT), value_type="NUM", recursive=True)
    values = [
        each.MeasuredValueSequence[0] for each in items if each.ConceptNameCodeSequence[0].CodeValue == code
    ]
    return [(float(each.NumericValue), each.MeasurementUnitsCodeSequence[0].CodeValue) for each in values]


def words(files):
    return " ".join(str(each.value) for each in read(files, REPORT).iterall() if each.keyword == "TextValue")


def planes(files, label):
    """Return a segment's masks by the instance and the frame that each refers to."""
    found = read(files, SEGMENTATION)
    number = next(each.SegmentNumber for each in found.SegmentSequence if each.SegmentLabel == label)
    masks = found.pixel_array.reshape(-1, found.Rows, found.Columns)
    return {
        (image.ReferencedSOPInstanceUID, image.get("ReferencedFrameNumber")): mask > 0
        for groups, mask in zip(found.PerFrameFunctionalGroupsSequence, masks, strict=True)
        for image in groups.DerivationImageSequence[0].SourceImageSequence
        if groups.SegmentIdentificationSequence[0].ReferencedSegmentNumber == number
    }


def faults(content, folder):
    if not shutil.which("dciodvfy"):
        pytest.skip("needs dciodvfy (Debian: dicom3tools)")
    path = save(folder / "checked.dcm", content)
    lines = subprocess.run(
        ["dciodvfy", path], capture_output=True, text=True, errors="replace"
    ).stderr.splitlines()
    assert {"Segmentation", "ComprehensiveSR"} & set(lines)
    return [line for line in lines if "Error" in line]


@cache
def objects(kind):
    stump = Occlusion(position_px=(200, 128), frame=2, segment="7", evidence="confirmed")
    odd = {"PatientSex": "male", "StudyDate": "1994.11.05", "PatientBirthDate": "unknown", "StudyID": None}
    with warnings.catch_warnings(action="ignore"):
        cases = {
            "angiogram": lambda: angiogram(possible_occlusions=(stump,), targets=(made.lesion(10, frame=2),)),
            "old header": lambda: angiogram(tags=odd | {"PatientName": "Müller^Zoë", "PatientID": None}),
            "not measurable": lambda: angiogram(status="not_measurable", reason="no contrast"),
            "pullback": pullback,
            "reformats": reformats,
        }
        return dicom_files(*cases[kind]())


KINDS = ["angiogram", "old header", "not measurable", "pullback", "reformats"]


@pytest.mark.parametrize("kind", KINDS)
def test_dciodvfy_finds_no_error(kind, tmp_path):
    for content in objects(kind).values():
        assert faults(content, tmp_path) == []


def test_orthanc_files_them_in_the_study_of_the_source_and_returns_them(tmp_path):
    scan, marks, result = angiogram()
    with running_orthanc(tmp_path) as archive:
        source = save(tmp_path / "source.dcm", scan.header).read_bytes()
        study = archive.post("/instances", content=source).json()["ParentStudy"]
        for content in dicom_files(scan, marks, result).values():
            assert archive.post("/instances", content=content).json()["ParentStudy"] == study
        for content in (content for kind in KINDS for content in objects(kind).values()):
            stored = archive.post("/instances", content=content).json()
            assert stored["Status"] == "Success"
            assert archive.get(f"/instances/{stored['ID']}/file").content == content


def test_an_angiogram_is_outlined_and_measured_on_its_own_frame():
    scan, marks, result = angiogram()
    files = dicom_files(scan, marks, result)
    ((where, lumen),) = planes(files, "Measured lumen").items()
    assert where == (scan.header.SOPInstanceUID, 2)
    assert lumen[:, made.FIRST_COLUMN + 80].sum() == 3
    assert lumen[:, made.FIRST_COLUMN + 10].sum() == 12
    assert planes(files, "Lesion 1")[where].any(axis=0).sum() == 32
    report = highdicom.sr.srread(BytesIO(files[REPORT]))
    assert report.ContentTemplateSequence[0].TemplateIdentifier == "1500"
    (lesion,) = report.content.get_planar_roi_measurement_groups()
    assert lesion.roi.value.tolist() == [[128.5, 128.5]]
    assert lesion.tracking_uid == read(files, SEGMENTATION).SegmentSequence[1].TrackingUID
    assert numbers(files, DIAMETER_STENOSIS) == [(70, "%")]
    assert numbers(files, DIAMETER) == [(0.9, "mm")]
    assert "sizing: tested in simulation only" in words(files)


def test_without_a_scale_there_are_no_millimetres():
    lesion = made.lesion(50, calibration=Calibration(), frame=2)
    assert numbers(dicom_files(*angiogram(lesion, calibration=Calibration())), DIAMETER) == [(6, "{pixels}")]


def test_a_pullback_keeps_each_outline_on_its_frame():
    masks = planes(objects("pullback"), "Lumen")
    assert [frame for _, frame in masks] == list(range(1, 12))
    assert [mask.sum() for mask in masks.values()] == pytest.approx(np.pi * np.square(RADII_PX), rel=0.03)
    assert all(np.argwhere(mask).mean(axis=0) == pytest.approx(37, abs=0.2) for mask in masks.values())
    assert numbers(objects("pullback"), AREA)[0] == (pytest.approx(np.pi * 0.8**2, rel=0.01), "mm2")


def test_a_review_gives_new_objects_with_the_readers_values():
    scan, marks, result = pullback()
    _, corrected, reviewed = pullback(DrawOutline(frame=5, target="lumen", outline_px=circle(5)))
    reviewed = structs.replace(reviewed, review=Confirmation(state="accepted", corrections=1))
    before, again, after = (
        dicom_files(scan, *each) for each in [(marks, result)] * 2 + [(corrected, reviewed)]
    )
    for name in before:
        assert read(before, name).SOPInstanceUID == read(again, name).SOPInstanceUID
        assert read(before, name).SOPInstanceUID != read(after, name).SOPInstanceUID
    assert numbers(after, AREA)[0][0] == pytest.approx(np.pi * 0.4**2, rel=0.01)
    assert planes(after, "Lumen")[scan.header.SOPInstanceUID, 5].sum() == pytest.approx(25 * np.pi, rel=0.15)
    assert "accepted by a reader" in words(after)
    assert [read(each, REPORT).PreliminaryFlag for each in (before, after)] == ["PRELIMINARY", "FINAL"]


def test_views_of_two_sizes_get_a_segmentation_each():
    files = objects("reformats")
    assert [read(files, name).Columns for name in (SEGMENTATION, "segmentation_2.dcm")] == [256, 240]


def test_a_volume_is_outlined_on_its_slices_in_patient_space(tmp_path):
    z, y, x = np.ogrid[:40:0.5, :24:0.5, :25.6:0.4]
    radius = 2 - np.exp(-(((z - 20) / 3) ** 2))
    depth = radius - np.hypot(y - 12, x - 10 - z / 8)
    voxels = (1024 + 40 + 400 / (1 + np.exp(-depth / 0.15))).astype(np.uint16)
    slices = list(ct_slices(z.ravel().tolist(), voxels[:1], FrameOfReferenceUID=uid.generate_uid()))
    for number, (header, pixels) in enumerate(zip(slices, voxels, strict=True)):
        header.PixelData = pixels.tobytes()
        save(tmp_path / "series" / f"{number}.dcm", header)
    scan = read_scan(tmp_path / "series")
    write_volume(tmp_path / "mask.nii", (depth > 0).astype(np.uint8), scan.affine_mm)
    marks = detect_ct(scan, model_for("ct", ()), Options(mask=str(tmp_path / "mask.nii"), artery="LAD"))
    files = dicom_files(scan, marks, measure_ct(scan, marks))

    assert [faults(content, tmp_path) for content in files.values()] == [[], []]
    masks = planes(files, "Measured lumen")
    for index in (15, 40, 65):
        mask, truth = masks[slices[index].SOPInstanceUID, None], depth[index] > 0
        assert 2 * (mask & truth).sum() / (mask.sum() + truth.sum()) > 0.8
    volume = highdicom.seg.segread(BytesIO(files[SEGMENTATION])).get_volume(segment_numbers=[2])
    centre = volume.map_indices_to_reference(np.argwhere(volume.array[..., 0]).astype(float)).mean(axis=0)
    assert centre == pytest.approx([-10 + 12.5, -20 + 12, 20], abs=1)
    assert numbers(files, DIAMETER_STENOSIS)[0][0] == pytest.approx(50, abs=8)


def test_a_scan_that_could_not_be_measured_is_reported_as_that():
    assert list(objects("not measurable")) == [REPORT]
    assert "Could not be measured: no contrast" in words(objects("not measurable"))


def test_identity_is_kept_and_old_values_are_mended_or_left_empty():
    for name in (SEGMENTATION, REPORT):
        found = read(objects("old header"), name)
        assert (found.PatientName, found.StudyDate, found.PatientSex) == ("Müller^Zoë", "19941105", "")


def test_a_makers_private_class_is_referred_to_as_it_is():
    for content in dicom_files(*angiogram(tags={"SOPClassUID": "1.2.3.4.5"})).values():
        assert b"1.2.3.4.5\0" in content
        assert uid.XRayAngiographicImageStorage.encode() not in content


def test_no_warning_names_the_patient(recwarn, caplog):
    dicom_files(*angiogram(tags={"PatientName": "Plantedname"}))
    assert "Plantedname" not in caplog.text + "".join(str(each.message) for each in recwarn)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("tags", "message"),
    [
        (
            {"StudyInstanceUID": None, "SeriesInstanceUID": ""},
            "its Study Instance UID and its Series Instance UID",
        ),
        ({"StudyInstanceUID": "1.2.03"}, "a valid Study Instance UID"),
        ({"PatientName": "A^B^C^D^E^F", "PatientID": "7\n8"}, "Name and a valid Patient ID"),
        ({"SOPClassUID": uid.SecondaryCaptureImageStorage}, "lacks a multi-frame SOP class"),
    ],
)
def test_what_the_source_lacks_is_named(tags, message):
    with pytest.raises(InputError, match=message):
        dicom_files(*angiogram(tags=tags))


def test_a_picture_has_no_study_to_join():
    with pytest.raises(InputError, match="not DICOM"):
        dicom_files(made.scan(), made.MARKS, made.result())


@pytest.mark.parametrize("modality", ["angio", "oct", "ct"])
def test_the_command_writes_valid_objects_for_each_modality(modality, tmp_path):
    if modality == "ct":
        series = {"StudyInstanceUID": uid.generate_uid(), "SeriesInstanceUID": uid.generate_uid()}
        station = Workstation(mm_per_pixel=0.4, side_mm=20)
        views = render_views(drawn_patient({"LAD": [60]}), "LAD", station, 2)
        for number, view in enumerate(views):
            write_dicom(tmp_path / f"in/{number}.dcm", as_scan([view], "LAD", station), **series)
    else:
        write_dicom(
            tmp_path / "in/run.dcm", phantom() if modality == "angio" else demo_pullback(6, 256).scan()
        )
    coronaria.analyze_cohort([tmp_path / "in"], out=tmp_path / "out", dicom=True, workers=1)
    files = {path.name: path.read_bytes() for path in tmp_path.glob("out/*/*.dcm")}
    assert {name: faults(content, tmp_path) for name, content in files.items()} == {
        SEGMENTATION: [],
        REPORT: [],
    }


@pytest.mark.parametrize("name", ["Müller^Zoë", "Иванов^Иван"])
def test_text_survives_in_any_alphabet(name):
    for content in dicom_files(*angiogram(tags={"PatientName": name})).values():
        assert pydicom.dcmread(BytesIO(content)).PatientName == name


def test_an_accented_accession_number_of_full_length_still_fits(tmp_path):
    accession = "ÅÄÖ-2024-0001234"
    for content in dicom_files(*angiogram(tags={"AccessionNumber": accession})).values():
        assert pydicom.dcmread(BytesIO(content)).AccessionNumber == accession
        assert faults(content, tmp_path) == []
