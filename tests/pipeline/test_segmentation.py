import json

import numpy as np
import pytest
from labelled import SHAPE, picture, vessel_mask, write_dark_model
from pycocotools.coco import COCO

import coronaria
from coronaria.cli import main
from coronaria.errors import UsageError
from coronaria.scans.read import read_picture
from coronaria.scans.scan import Scan
from coronaria.scans.write import write_dicom, write_picture


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_dark_model(tmp_path_factory.mktemp("model"))


def test_masks_and_polygons_are_the_same_pixels_at_the_images_size(tmp_path, model):
    write_picture(tmp_path / "in" / "1.2.png", picture(0))
    done = coronaria.segment(tmp_path / "in", model=model, out=tmp_path / "out")
    np.testing.assert_equal(read_picture(tmp_path / "out" / "vessel" / "1.2.png") > 0, vessel_mask(0))
    coco = COCO(done.coco_files["stenosis"])
    masks = [coco.annToMask(each) for each in coco.anns.values()]
    np.testing.assert_equal(sum(masks), vessel_mask(0))
    assert masks[0].sum() > masks[1].sum()
    assert coco.dataset["categories"] == [{"id": 26, "name": "stenosis"}]
    assert [coco.imgs[1][key] for key in ("file_name", "height", "width")] == ["1.2.png", *SHAPE]


def test_no_mask_replaces_another_and_a_bad_file_costs_only_itself(tmp_path, model, capsys):
    for seed, name in enumerate(("a/1.png", "b/1.png")):
        write_picture(tmp_path / "in" / name, picture(seed))
    write_dicom(tmp_path / "in" / "run.dcm", Scan(frames=[picture(2), picture(3)], modality="angio"))
    (tmp_path / "in" / "cut.png").write_bytes(b"")
    (tmp_path / "in" / "notes.txt").write_text("no image")
    with pytest.raises(SystemExit) as stop:
        main(["segment", str(tmp_path / "in"), "--model", str(model), "--out", str(tmp_path / "out")])
    assert stop.value.code == 1
    assert ["cut.png" in line for line in capsys.readouterr().err.splitlines()] == [True]
    entries = json.loads((tmp_path / "out" / "vessel.coco.json").read_text())["images"]
    assert [entry.get("frame") for entry in entries] == [None, None, 1, 2]
    masks = [read_picture(tmp_path / "out" / entry["mask"]) > 0 for entry in entries]
    np.testing.assert_equal(masks, [vessel_mask(seed) for seed in range(4)])


def test_a_rerun_skips_its_own_masks_and_keeps_a_corrected_one(tmp_path, model):
    write_picture(tmp_path / "a.png", picture(0))
    assert [coronaria.segment(tmp_path, model=model, out=tmp_path).images for _ in range(2)] == [1, 1]
    write_picture(mask := tmp_path / "vessel" / "a.png", corrected := np.zeros(SHAPE, np.uint8))
    with pytest.raises(UsageError, match=r"a\.png: .*edited"):
        coronaria.segment(tmp_path, model=model, out=tmp_path)
    np.testing.assert_equal(read_picture(mask), corrected)
