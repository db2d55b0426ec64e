import pytest

from coronaria.cohort.manifest import read_manifest
from coronaria.errors import UsageError
from coronaria.results.options import Options
from coronaria.scans.spreadsheet import parse_number

CLEAN = "source,subject,visit,pixel_size_mm,frame,stent,site\nruns/é 1.dcm,007,1,0.25,12,yes,Zürich\n"
SAVED = {
    "with a byte order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "on Windows": CLEAN.replace("/", "\\").encode("cp1252"),
    "as Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "in Europe": CLEAN.replace(",", ";").replace("0.25", "0,25").encode(),
    "on an old Mac": CLEAN.replace("\n", "\r").encode(),
    "with a title and empty cells": f"Our trial,,\n,,\n{CLEAN}".replace("\n", ",,\n,,,\n").encode(),
    "as typed": "File, Patient ID, Visit, Pixel size (mm), Frame, Stent, site\n"
    "runs/é 1.dcm, 007, 1, 0.25 mm, 12.0, TRUE, Zürich".encode(),
}


@pytest.fixture
def read(tmp_path):
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "é 1.dcm").touch()

    def read(content, options=Options()):  # noqa: B008
        (tmp_path / "m.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_manifest(tmp_path / "m.csv", options, [tmp_path / "runs"])

    return read


@pytest.mark.parametrize("form", SAVED)
def test_a_manifest_opens_as_spreadsheets_save_it(tmp_path, read, form):
    entry = read(SAVED[form]).entry_for(tmp_path / "runs" / "é 1.dcm")
    assert (entry.subject, entry.visit, entry.columns) == ("007", "1", {"site": "Zürich"})
    assert entry.options == Options(pixel_size_mm=0.25, frame=12, stent=True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('file,agatston\nruns,"1,234"', "line 2: under agatston, 1,234 could have a decimal comma"),
        ("file;agatston\nruns;1.234", "could have a thousands separator"),
        ("file,pixel size\nruns,0,25", "line 2: more cells than headings"),
        ("file,pixel size\nruns,250", "line 2: the pixel size is 250; give millimetres"),
        ("file,frame\nruns,0", "frames count from 1"),
        ("file,stent\nruns,perhaps", "neither yes nor no"),
        ("file,subject\nruns,a\nruns/,b", "lines 2 and 3 both name"),
        ("file,subject\n,a", "the cell under file is empty"),
        ('file,subject\nruns,"a\nother,b\n', "line 2: a quote is misplaced or never closed"),
        ("file,Subject,subject\nruns,a,b", "two columns are named subject"),
        ("name,subject\nruns,a", "no line has a column named source"),
        (b"PK\x03\x04....", "workbook"),
    ],
)
def test_an_ambiguous_manifest_names_the_line_and_the_cause(read, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(content)


@pytest.mark.parametrize("text", ["1234.5", "1234,5", "1,234.5", "1.234,5", "1\xa0234,5", "1'234.5"])
def test_a_number_that_has_one_meaning_is_read(text):
    assert parse_number(text) == 1234.5


def test_the_nearest_row_counts_and_takes_the_place_of_the_calls_options(tmp_path, read):
    manifest = read("file,subject,frame\nruns,a,\né 1.dcm,b,7", Options(frame=2, artery="LAD"))
    own, inherited = (manifest.entry_for(tmp_path / "runs" / name) for name in ("é 1.dcm", "x/2.dcm"))
    assert (own.subject, own.options) == ("b", Options(frame=7, artery="LAD"))
    assert (inherited.subject, inherited.options.frame) == ("a", 2)
    assert manifest.entry_for(tmp_path / "other.dcm").subject is None


def test_a_target_named_once_holds_for_all_the_subjects_scans(read):
    manifest = read("file,subject,target segment\n1,a,Proximal LAD\n2,a,\n3,b,\n4,c,Segment 12A")
    assert [each.options.target_segment for each in manifest.entries.values()] == ["6", "6", None, "12a"]


def test_a_row_of_totals_is_no_file_unless_one_has_that_name(tmp_path, read):
    content = "file,subject,agatston\nruns,a,15\nTotal,,15\n"
    assert [each.source for each in read(content).entries.values()] == ["runs"]
    assert len(read(content.replace("Total,", "Total,b")).entries) == 2
    assert len(read("file,occlusion\n1,none\n2,total").entries) == 2
    (tmp_path / "Total").mkdir()
    assert [each.source for each in read(content).entries.values()] == ["runs", "Total"]
