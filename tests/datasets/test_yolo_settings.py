"""The splits and class names of `data.yaml`, as Ultralytics, Roboflow and CVAT write it."""

import pytest
from labelled import picture

from coronaria.datasets.load import load_set
from coronaria.errors import InputError
from coronaria.scans.write import write_picture

SITES = ("images/lyon/a", "images/bonn/b", "images/oslo/c")
ROBOFLOW = ("train/images/a", "valid/images/b", "test/images/c")
FLAT = ("images/a", "images/b", "images/c")
EACH = {"a": "train", "b": "val", "c": "test"}


def written(folder, images, settings, names="[stenosis]"):
    for seed, name in enumerate(images):
        write_picture(folder / f"{name}.png", picture(seed))
        label = folder / f"{name.replace('images', 'labels')}.txt"
        label.parent.mkdir(parents=True, exist_ok=True)
        label.write_text("0 0.5 0.5 0.2 0.2")
    for name, line in (("one", "./images/a.png"), ("two", "data/images/b.png"), ("three", "c.png")):
        (folder / f"{name}.txt").write_text(line)
    (folder / "data.yaml").write_text(f"names: {names}\n{settings}")
    return folder


def splits(found):
    return {sample.path.stem: sample.split for sample in found.samples}


@pytest.mark.parametrize(
    ("images", "settings", "expected"),
    [
        (SITES, "path: ../datasets/lab\ntrain: images/lyon\nval: images/bonn/\ntest: images/oslo", EACH),
        (SITES, "path: images\ntrain: lyon\nval: Bonn\ntest: ./oslo", EACH),
        (SITES, "path: D:\\x\\images\ntrain: lyon\nval: bonn\ntest: /content/lab/images/oslo", EACH),
        (
            SITES,
            "train: [images/lyon, images/bonn]\nval: images/oslo\ntest:",
            {"a": "train", "b": "train", "c": "val"},
        ),
        (FLAT, "path: .\nTrain: one.txt\nValidation: two.txt\nTest: three.txt", EACH),
        (FLAT, "train: images\nval: images", dict.fromkeys("abc")),
        (FLAT, "path: /content/lab\ntrain: images", dict.fromkeys("abc", "train")),
        (ROBOFLOW, "train: ../train/images\nval: ../valid/images\ntest: ../test/images", EACH),
        (ROBOFLOW, "train: train\nval: valid/images\ntest: valid/images", {"a": "train", "b": "val"}),
        (ROBOFLOW, "train: train\nval: valid", EACH),
        (ROBOFLOW, "train: train\nval: test\ntest: valid", {"a": "train", "b": "test", "c": "val"}),
    ],
)
def test_each_image_is_in_the_split_that_the_file_gives_it(tmp_path, images, settings, expected):
    found = load_set(written(tmp_path / "lab", images, settings))
    assert splits(found) == expected
    assert len(found.notes) == len(images) - len(expected)


def test_what_the_file_leaves_out_or_cannot_find_is_said(tmp_path):
    written(tmp_path / "other", SITES, "")
    settings = "train: [images/lyon, ../other/images/oslo]\nval: images/bonn\ntest: ../test/images"
    found = load_set(written(tmp_path / "lab", SITES, settings))
    assert splits(found) == {"a": "train", "b": "val"}
    assert found.notes == (
        "data.yaml has ../other/images/oslo for train, which is no labelled part of this folder.",
        "data.yaml has ../test/images for test, which is no labelled part of this folder.",
        "Left out 1 images that data.yaml puts in no split.",
    )


def test_an_image_in_two_splits_is_named(tmp_path):
    with pytest.raises(InputError, match=r"data\.yaml: .*b\.png is in train and val"):
        load_set(written(tmp_path, SITES, "train: images\nval: images/bonn"))


def test_one_split_given_alone_takes_only_the_names_from_above(tmp_path):
    found = load_set(written(tmp_path, ROBOFLOW, "train: train\nval: valid", "[vessel]") / "test")
    assert (splits(found), found.targets[0].name, found.notes) == ({"c": "test"}, "vessel", ())


def test_two_sets_in_one_folder_cannot_lend_each_other_their_names(tmp_path):
    for name in ("stenosis", "vessel"):
        written(tmp_path / name, FLAT, "", f"[{name}]")
    with pytest.raises(InputError, match="class 0 is 'vessel' here and 'stenosis' in another"):
        load_set(tmp_path)
