import json
import subprocess
import sys

import pytest
from archives import archive, save, table

from coronaria.cli import main


def status_of(*arguments):
    with pytest.raises(SystemExit) as ended:
        main([str(each) for each in arguments])
    return ended.value.code


def test_help_loads_no_numerical_library():
    code = (
        "import sys, contextlib; from coronaria.cli import main\n"
        "with contextlib.suppress(SystemExit): main(['--help'])\n"
        "assert not {'numpy', 'scipy', 'cv2', 'onnxruntime', 'pydicom', 'torch'} & set(sys.modules)"
    )
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "analyze" in said.stdout


def test_an_angiogram_loads_no_library_that_it_has_no_use_for(tmp_path):
    code = (
        "import sys, contextlib; from coronaria.cli import main\n"
        "with contextlib.suppress(SystemExit): main(['analyze', 'run0.dcm', '--out', 'out'])\n"
        "print(*sys.modules)"
    )
    archive(tmp_path, 1)
    said = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    needless = {"highdicom", "nibabel", "pydantic", "rich", "scipy", "skimage", "torch"}
    assert "1 analysed" in said.stdout
    assert not needless & set(said.stdout.split())


def test_a_table_that_cannot_be_replaced_is_named(tmp_path, capsys):
    call = "analyze", tmp_path / "gone.dcm", "--out", tmp_path / "out"
    status_of(*call)
    (blocked := tmp_path / "out" / "cases.csv").unlink()
    blocked.mkdir()
    assert status_of(*call) == 1
    assert capsys.readouterr().err.splitlines()[-1].startswith(f"{blocked}: ")


def test_each_bad_file_gets_one_line_and_the_others_still_run(tmp_path, capsys):
    good = archive(tmp_path, 1) / "run0.dcm"
    bad = [
        tmp_path / "gone.dcm",
        save(tmp_path / "cut.dcm", good.read_bytes()[:-9]),
        save(tmp_path / "a.txt", b"a"),
    ]
    assert status_of("analyze", *bad, good, "--out", tmp_path / "out") == 1
    lines = capsys.readouterr().err.splitlines()
    assert sorted(line.split(": ")[0] for line in lines) == sorted(map(str, bad))
    assert all("; " in line for line in lines)
    statuses = [row["status"] for row in table(tmp_path / "out/cases.csv")]
    assert (len(statuses), statuses.count("failed")) == (4, 3)


@pytest.mark.parametrize(
    "wrong",
    [
        ["--pixel-size", "0"],
        ["--pixel-size", "nan"],
        ["--frame", "0"],
        ["--modality", "mri"],
        ["--model", "nothing"],
        ["--model", "oct", "--modality", "ct"],
        ["--workers", "0"],
        ["--time-limit", "0"],
        ["--time-limit", "inf"],
        ["--workers", "2", "--scheduler", "tcp://127.0.0.1:1"],
        ["--manifest", "nothing.csv"],
        ["--mask", "nothing.png"],
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(tmp_path, wrong):
    assert status_of("analyze", tmp_path / "a.dcm", "--out", tmp_path / "out", *wrong) == 2
    assert not list(tmp_path.iterdir())


def test_the_demo_measures_a_lesion_in_each_modality(tmp_path, capsys):
    assert status_of("demo", "--out", tmp_path) == 0
    results = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("*/result.json"))]
    assert [(each["modality"], bool(each["lesions"])) for each in results] == [
        ("angio", True),
        ("ct", True),
        ("oct", True),
    ]
    assert str(tmp_path / "index.html") in capsys.readouterr().out
