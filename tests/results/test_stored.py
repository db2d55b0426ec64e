"""Results that this release wrote from phantoms. Later releases must open them, so never remake them."""

import json
import shutil
from pathlib import Path

import pytest
from archives import table

from coronaria.cohort.publish import publish
from coronaria.cohort.store import read_cases
from coronaria.errors import InputError
from coronaria.results.review import current

SAMPLES = Path(__file__).parent / "format_1"


@pytest.fixture
def out(tmp_path):
    return shutil.copytree(SAMPLES, tmp_path / "out")


def test_the_first_format_opens_with_its_figures(out):
    cases = read_cases(out)
    assert [case.analysis.modality for case in cases] == ["angio", "ct", "oct"]
    publish(out)
    for case, row in zip(cases, table(out / "cases.csv"), strict=True):
        marks, result = current(out / case.name, case.digest)
        stored = json.loads((out / case.name / "result.json").read_text())
        assert getattr(marks, marks.modality) is not None
        assert result.lesions[0].minimal_diameter_mm == stored["lesions"][0]["minimal_diameter_mm"] > 0
        assert (row["status"], int(row["lesions"])) == ("measured", len(stored["lesions"]))


@pytest.mark.parametrize("name", ["case.json", "result.json"])
def test_a_later_format_is_refused(out, name):
    path = next(out.glob(f"*/{name}"))
    path.write_text(json.dumps({**json.loads(path.read_text()), "format_version": 2}))
    with pytest.raises(InputError, match=r"written by a later release \(format 2\)"):
        publish(out)
