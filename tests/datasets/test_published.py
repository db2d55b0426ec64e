"""The public sets, as far as they lie beside the checkout."""

from collections import Counter

import numpy as np
from labelled import picture

from coronaria.datasets.duplicates import near_duplicates
from coronaria.datasets.load import load_set
from coronaria.datasets.polygons import bounds
from coronaria.scans.write import write_picture


def load(path):
    return load_set(path, first_target="vessel")


def test_arcade_has_both_tasks_and_shares_frames_between_them(data):
    samples = {sample.name: sample for sample in load(data / "arcade").samples}
    counts = Counter(name.rpartition("/")[0] for name in samples)
    assert (counts["syntax/train"], counts["stenosis/train"], counts["syntax/val"]) == (1000, 997, 200)
    assert samples["syntax/val/16"].targets == {"segments"}
    chosen = [samples[name] for name in ("stenosis/train/103", "syntax/val/16", "syntax/val/17")]
    assert near_duplicates(chosen) == [(0, 1)]


def test_dca1_has_its_standard_split_in_either_file_format(data):
    whole = load(data / "dca1")
    assert [int(sample.name) for sample in whole.samples if sample.split == "test"] == [*range(101, 135)]
    published = load(data / "formats" / "dca1_as_published")
    assert published.labels == whole.labels != "the user's"
    np.testing.assert_equal(published.samples[0].read_labels(), whole.samples[0].read_labels())


def test_cadica_gives_key_frames_with_boxes_and_normal_videos(tmp_path):
    for seed, video in enumerate(("v1", "v2")):
        folder = tmp_path / "selectedVideos" / "p7" / video
        for frame in ("00001", "00002"):
            write_picture(folder / "input" / f"p7_{video}_{frame}.png", picture(seed))
        (folder / f"p7_{video}_selectedFrames.txt").write_text(f"p7_{video}_00002\n")
    (folder / "groundtruth").mkdir()
    (folder / "groundtruth" / "p7_v2_00002.txt").write_text("10 20 5 8 p0_20\n30 30 4 4 p70_90\n")
    normal, diseased = load(tmp_path).samples
    assert (normal.patient, normal.picture_labels, normal.annotations) == (
        "p7",
        {"abnormal": 0},
        {"stenosis": ()},
    )
    assert [bounds(box) for box in diseased.annotations["stenosis"]] == [(10, 20, 5, 8), (30, 30, 4, 4)]
    (classes := tmp_path / "classes.yaml").write_text("p0_20: ignore")
    assert (
        load_set(tmp_path, first_target="vessel", classes=classes).samples[1].read_labels()["stenosis"].sum()
        == 16
    )
