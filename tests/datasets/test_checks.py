import cv2
import numpy as np
import pytest
import tifffile
from labelled import picture, vessel_mask, write_coco, write_pairs

from coronaria.datasets.checks import prepare_sets, without_held_out
from coronaria.datasets.classes import NAMED_SEGMENTS
from coronaria.datasets.duplicates import MAX_IMAGES, near_duplicates
from coronaria.datasets.load import load_set
from coronaria.datasets.splits import folds
from coronaria.datasets.unlabelled import load_unlabelled
from coronaria.errors import InputError, UsageError
from coronaria.scans.scan import Scan
from coronaria.scans.write import write_dicom, write_picture


def prepared(*folders, seed=0, say=lambda line: None):
    return prepare_sets([load_set(each, first_target="vessel") for each in folders], seed=seed, say=say)


def patients_by_split(labelled):
    splits = {sample.split for sample in labelled.samples}
    return {split: {each.patient for each in labelled.samples if each.split == split} for split in splits}


@pytest.fixture
def ten_patients(tmp_path):
    return write_pairs(
        tmp_path / "lab", [f"patient{case}_view{view}" for case in range(10) for view in (1, 2)]
    )


@pytest.mark.parametrize(
    ("names", "patients"),
    [
        (["xy_4_LCA", "xy_4_RCA", "xy_5_RCA"], 2),
        (["2_002_5_0032", "2_002_8_0018", "2_006_1_0089"], 2),
        (["P01_a", "p1_b", "case-2"], 2),
        (["001/a", "001/b", "002/a"], 2),
        (["frame_1_left", "frame_2_left", "frame_3_left"], 0),
        (["2023_1", "2023_2", "2023_3"], 0),
        (["left/1", "left/2", "right/3"], 0),
    ],
)
def test_patients_come_from_names_and_folders(tmp_path, names, patients):
    found = load_set(write_pairs(tmp_path, names), first_target="vessel")
    assert len({sample.patient for sample in found.samples} - {None}) == patients


def test_a_table_overrules_the_names(tmp_path):
    write_pairs(tmp_path, ["p1", "p2", "p3"])
    (table := tmp_path / "patients.csv").write_text("File;Patient\nP1.png;A\nimages/p2.png;A\np3;B\n")
    assert [sample.patient for sample in load_set(tmp_path, first_target="vessel").samples] == ["A", "A", "B"]
    table.write_text("file,patient\np1.png,A\n")
    with pytest.raises(InputError, match=r"p2\.png.*patients\.csv"):
        load_set(tmp_path, first_target="vessel")


@pytest.mark.parametrize(("name", "column"), [("Patients.CSV", "file"), ("patients.csv", "Image name")])
@pytest.mark.parametrize("given", [".", "train"])
def test_the_table_is_found_as_people_name_and_type_it(tmp_path, name, column, given):
    write_pairs(tmp_path / "train", "abc")
    (tmp_path / name).write_text(f"{column},patient\na,P1\nb,p1\nc,P2\n")
    assert [sample.patient for sample in load_set(tmp_path / given).samples] == ["P1", "P1", "P2"]


def test_a_table_that_names_no_files_is_not_passed_over(tmp_path):
    (write_pairs(tmp_path, "a") / "patients.csv").write_text("Bild,patient\na,1\n")
    with pytest.raises(InputError, match="no column is named file"):
        load_set(tmp_path)


def test_a_labs_set_in_the_public_oct_form_takes_its_patients_and_splits_from_its_files(tmp_path):
    (tmp_path / "mask").mkdir()
    for seed, name in enumerate("ab"):
        write_picture(tmp_path / "img" / f"{name}.png", picture(seed))
        tifffile.imwrite(tmp_path / "mask" / f"{name}.tiff", np.uint8(np.dstack([vessel_mask(seed)] * 4)))
    (tmp_path / "patients.csv").write_text("File,Patient,mm per pixel\na,X,0.01\nb,Y,0.02\n")
    (tmp_path / "test.txt").write_text("b\n")
    samples = load_set(tmp_path, modality="oct").samples
    assert [each.split for each in samples] == [None, "test"]
    assert [(each.patient, each.mm_per_pixel) for each in samples] == [("X", 0.01), ("Y", 0.02)]


def test_a_labs_set_in_arcades_layout_keeps_its_negatives_and_its_credit(tmp_path):
    for number in (1, 2):
        write_picture(tmp_path / "train" / "images" / f"{number}.png", picture(number))
    objects = {"1.png": [{"bbox": [1, 2, 3, 4]}], "2.png": []}
    write_coco(tmp_path / "train" / "annotations" / "train.json", objects, ["stenosis"])
    found = load_set(tmp_path)
    assert (len(found.samples), found.labels, found.public) == (2, "the user's", False)


def test_a_set_without_splits_is_split_by_patient_and_by_seed(ten_patients):
    said = []
    first, again, other = (
        patients_by_split(*prepared(ten_patients, seed=seed, say=said.append)) for seed in (0, 0, 1)
    )
    assert first == again != other
    assert (len(first["train"]), len(first["val"]), first["train"] & first["val"]) == (8, 2, set())
    assert said[:2] == ["lab: 20 images of 10 patients: 16 train, 4 val", "  Labelled: vessel on 20"]


def test_copies_stay_on_one_side_where_patients_are_unknown(tmp_path):
    for letter in "ab":
        write_pairs(tmp_path, [f"{letter}{number}" for number in range(10)])
    splits = {sample.name: sample.split for sample in prepared(tmp_path)[0].samples}
    assert all(splits[f"a{number}"] == splits[f"b{number}"] for number in range(10))
    assert set(splits.values()) == {"train", "val"}


def test_folds_test_each_patient_once_and_never_tune_on_them(ten_patients):
    parts = [patients_by_split(labelled) for (labelled,) in folds(prepared(ten_patients), 3)]
    assert sorted(len(part["test"]) for part in parts) == [3, 3, 4]
    assert len(set.union(*(part["test"] for part in parts))) == 10
    assert all(sum(map(len, part.values())) == 10 and part["val"] for part in parts)
    with pytest.raises(UsageError, match="10 patients"):
        next(folds(prepared(ten_patients), 11))


@pytest.mark.parametrize("apart", [False, True])
def test_a_patient_in_two_splits_stops_the_run(tmp_path, apart):
    folders = write_pairs(tmp_path / "train", ["p1_a", "p2_a"]), write_pairs(tmp_path / "val", ["p2_b"], 5)
    with pytest.raises(
        InputError, match=r"p2_b\.png \(val\) and .*p2_a\.png \(train\) are of the same patient"
    ):
        prepared(*(folders if apart else [tmp_path]))


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image,
        lambda image: 255 - image,
        lambda image: (255 * (image / 255) ** 0.8).astype(np.uint8),
        lambda image: cv2.resize(image, None, fx=2, fy=2),
    ],
)
def test_a_near_duplicate_in_two_splits_stops_the_run(tmp_path, change):
    write_pairs(tmp_path / "train", ["one", "two"])
    copy = change(picture(1))
    write_picture(tmp_path / "test" / "images" / "copy.jpg", copy)
    write_picture(tmp_path / "test" / "masks" / "copy.png", np.zeros_like(copy))
    with pytest.raises(InputError, match=r"two\.png.*near-duplicate.*copy\.jpg"):
        prepared(tmp_path)


def test_more_images_than_can_be_compared_are_refused(tmp_path):
    samples = load_set(write_pairs(tmp_path / "lab", "a")).samples
    with pytest.raises(InputError, match="lab: 100,001 images in all are past the limit"):
        near_duplicates(samples * (MAX_IMAGES + 1))


def test_straightened_vessels_of_different_patients_are_no_duplicates(tmp_path):
    for seed, split in enumerate(("train", "val")):
        write_pairs(tmp_path / split, [split], seed)
        image = np.random.default_rng(seed).normal(80, 8, vessel_mask(0).shape)
        image[:, 37:43] += 120
        write_picture(tmp_path / split / "images" / f"{split}.png", image.astype(np.uint8))
    assert len(prepared(tmp_path)[0].samples) == 2


def test_frames_that_arcades_tasks_share_leave_the_training_side(tmp_path):
    seeds = {("syntax", "train"): (1, 2), ("syntax", "val"): (3,), ("stenosis", "train"): (1, 3, 4)}
    for (task, split), own in seeds.items():
        for seed in own:
            write_picture(tmp_path / task / split / "images" / f"{seed}.png", picture(seed))
        objects = {f"{seed}.png": [{"segmentation": [[1, 1, 9, 1, 9, 9]]}] * (seed != 4) for seed in own}
        write_coco(
            tmp_path / task / split / "annotations" / f"{split}.json",
            objects,
            ["9a" if task == "syntax" else task, *(each.name for each in NAMED_SEGMENTS.classes), "stenosis"],
        )
    for folders in ([tmp_path], [tmp_path / "stenosis", tmp_path / "syntax"]):
        (arcade,) = prepared(*folders)
        assert [each.name for each in arcade.samples] == [
            "stenosis/train/1",
            "syntax/train/1",
            "syntax/train/2",
            "syntax/val/3",
        ]
        assert ["Dropped 1 " in note for note in arcade.notes] == [True, True]
        assert arcade.samples[1].annotations["segments"][0].class_id == 10


def test_one_split_given_alone_is_split_anew(tmp_path):
    (labelled,) = prepared(write_pairs(tmp_path / "val", "abcde"))
    assert sorted(sample.split for sample in labelled.samples) == ["train"] * 4 + ["val"]


def test_unlabelled_cines_give_spread_frames_and_never_a_held_out_one(tmp_path):
    write_pairs(tmp_path / "lab" / "train", ["a"])
    write_pairs(tmp_path / "lab" / "val", ["b"], 1)
    write_pairs(tmp_path / "more", ["same_as_val", "new"], 1)
    write_dicom(
        tmp_path / "more" / "run", Scan(frames=[picture(seed) for seed in range(10, 50)], modality="angio")
    )
    frames = without_held_out(load_unlabelled(tmp_path / "more"), prepared(tmp_path / "lab"))
    assert [sample.name for sample in frames] == [
        "new",
        *(f"run#{frame}" for frame in (10, 15, 20, 25, 30, 34)),
    ]
    np.testing.assert_equal(frames[1].read_image(), picture(19))
