"""What a user gets from the built wheel, away from the checkout."""

import csv
import os
import subprocess
import sys
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# The extras are installed beside the tests, so the wheel runs with them hidden and the network shut.
BARE = """
import sys
from importlib.machinery import PathFinder

HIDDEN = {"torch", "timm", "onnx", "sklearn", "distributed", "ultralytics", "nnunetv2", "pandas"}
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in HIDDEN else find(name, *rest)


def refuse_the_network(event, _):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit(event)


sys.addaudithook(refuse_the_network)
import coronaria.cli

assert "unpacked" in coronaria.__file__
coronaria.cli.main()
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True
    )
    (file,) = folder.glob("*.whl")
    with zipfile.ZipFile(file) as archive:
        archive.extractall(folder / "unpacked")
    return file


def run_bare(wheel, folder, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(wheel.parent / "unpacked")}
    command = [sys.executable, "-c", BARE, *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_wheel_is_small_typed_and_needs_no_torch(wheel):
    unpacked = wheel.parent / "unpacked"
    assert wheel.stat().st_size < 100e6
    assert (unpacked / "coronaria/py.typed").exists()
    needs = message_from_bytes(next(unpacked.glob("*.dist-info/METADATA")).read_bytes()).get_all(
        "Requires-Dist"
    )
    assert not [need for need in needs if "torch" in need and "extra ==" not in need]


def test_the_wheel_analyses_all_three_modalities_offline(wheel, tmp_path):
    done = run_bare(wheel, tmp_path, "demo", "--out", "out")
    assert done.returncode == 0, done.stderr
    with (tmp_path / "out/cases.csv").open(encoding="utf-8-sig") as file:
        cases = {(row["modality"], row["status"]) for row in csv.DictReader(file)}
    assert cases == {("angio", "measured"), ("oct", "measured"), ("ct", "measured")}


@pytest.mark.parametrize(
    ("extra", "call"),
    [
        ("train", "train . --recipe angio"),
        ("yolo", "train . --recipe yolo-pseudo"),
        ("nnunet", "train . --recipe ct-nnunet"),
        ("cluster", "analyze a.dcm --scheduler tcp://127.0.0.1:1"),
    ],
)
def test_a_missing_extra_is_named_with_its_command(wheel, tmp_path, extra, call):
    done = run_bare(wheel, tmp_path, *call.split(), "--out", "out")
    assert done.returncode == 2
    assert f'pip install "coronaria[{extra}]"' in done.stderr
