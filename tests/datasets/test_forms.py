"""Each label form of one small set loads to the same masks."""

import json

import cv2
import highdicom
import nrrd
import numpy as np
import pydicom
import pytest
from labelled import SHAPE, picture, vessel_mask, write_coco, write_pairs
from PIL import Image
from pycocotools import mask as coco_mask
from pydicom.sr.codedict import codes

from coronaria.datasets.load import load_set
from coronaria.datasets.polygons import outline
from coronaria.errors import InputError
from coronaria.scans.scan import Scan
from coronaria.scans.write import write_dicom, write_picture, write_volume

NAMES = ("a", "b", "Müller c")
MASKS = {name: vessel_mask(seed) for seed, name in enumerate(NAMES)}


def load(folder, classes=None, first_target="vessel"):
    file = folder.parent / "classes.json"
    file.write_text(json.dumps(classes))
    return load_set(folder, first_target=first_target, classes=file if classes else None)


def labels_of(found, target="vessel"):
    return {sample.name.rpartition("/")[2]: sample.read_labels()[target] for sample in found.samples}


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(NAMES):
        write_picture(tmp_path / "set" / "images" / f"{name}.png", picture(seed))
    return tmp_path / "set"


def as_pictures(draw, where="masks/{}.png"):
    def write(folder):
        for name, mask in MASKS.items():
            path = folder / where.format(name)
            path.parent.mkdir(exist_ok=True, parents=True)
            drawn = draw(mask.astype(np.uint8))
            (drawn if isinstance(drawn, Image.Image) else Image.fromarray(drawn)).save(path, quality=90)

    return write


def palette(mask):
    image = Image.fromarray(mask).convert("P")
    image.putpalette([255, 255, 255, 128, 0, 0])
    return image


def grey_edges(mask):
    return np.maximum(mask * 150, cv2.blur(mask * 255, (3, 3)) * mask) + cv2.blur(mask * 90, (3, 3)) * (
        1 - mask
    )


def as_coco(encode):
    return lambda folder: write_coco(
        folder / "annotations" / "labels.json",
        {f"C:\\export\\{name.upper()}.PNG": [{"segmentation": encode(mask)}] for name, mask in MASKS.items()},
    )


def compressed_runs(mask):
    runs = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    return {**runs, "counts": runs["counts"].decode()}


def plain_runs(mask):
    changes = np.flatnonzero(np.diff(mask.ravel("F"))) + 1
    return {"size": SHAPE, "counts": np.diff([0, *changes, mask.size]).tolist()}


def as_yolo(folder):
    (folder / "labels").mkdir()
    (folder / "data.yaml").write_text("names:\n  0: catheter\n  1: vessel\n")
    for name, mask in MASKS.items():
        lines = (" ".join(map(str, [1, *(each / SHAPE[::-1]).ravel().round(6)])) for each in outline(mask))
        (folder / "labels" / f"{name}.txt").write_text("\r\n".join(lines), encoding="utf-8-sig")


def as_nifti(folder):
    for name, mask in MASKS.items():
        write_volume(folder / "labels" / f"{name}.nii.gz", mask[None].astype(np.int16), np.eye(4))


def as_slicer(folder):
    for name, mask in MASKS.items():
        header = {"Segment0_Name": "Vessel", "Segment0_LabelValue": "3", "Segment0_Layer": "0"}
        nrrd.write(
            str(folder / "images" / f"{name}.seg.nrrd"), 3 * mask.T[..., None].astype(np.uint8), header
        )


def as_dicom_seg(folder):
    for seed, (name, mask) in enumerate(MASKS.items()):
        (folder / "images" / f"{name}.png").unlink()
        write_dicom(
            path := folder / "images" / f"{name}.dcm",
            Scan(frames=[picture(seed)], modality="angio"),
            SOPClassUID=pydicom.uid.SecondaryCaptureImageStorage,
            SOPInstanceUID=pydicom.uid.generate_uid(),
            PatientID=f"ID{seed}7",
            NumberOfFrames=None,
        )
        write_seg(path, mask, folder / f"SEG{seed}")


def write_seg(path, mask, out):
    source = pydicom.dcmread(path)
    for keyword in (
        "PatientBirthDate",
        "PatientSex",
        "StudyID",
        "StudyDate",
        "StudyTime",
        "AccessionNumber",
    ):
        source.setdefault(keyword, "")
    segment = highdicom.seg.SegmentDescription(1, "vessel", codes.SCT.Tissue, codes.SCT.Artery, "MANUAL")
    uids = {"series_instance_uid": highdicom.UID(), "sop_instance_uid": highdicom.UID()}
    made_by = dict.fromkeys(("manufacturer", "manufacturer_model_name", "software_versions"), "test")
    highdicom.seg.Segmentation(
        [source], mask, "BINARY", [segment], series_number=2, instance_number=1, device_serial_number="1",
        **uids, **made_by,
    ).save_as(out)  # fmt: skip


FORMS = {
    "0/1": as_pictures(lambda mask: mask),
    "0/255": as_pictures(lambda mask: mask * 255),
    "1 bit": as_pictures(lambda mask: mask > 0),
    "16 bit": as_pictures(lambda mask: mask * np.uint16(65535)),
    "float TIFF": as_pictures(lambda mask: mask.astype(np.float32), "masks/{}.tif"),
    "JPEG": as_pictures(lambda mask: mask * 255, "masks/{}.jpg"),
    "grey edges": as_pictures(grey_edges),
    "palette": as_pictures(palette),
    "palette with white first": as_pictures(
        lambda mask: Image.fromarray(mask * 255).convert("RGB").quantize()
    ),
    "red": as_pictures(lambda mask: mask[..., None] * np.uint8([255, 0, 0])),
    "white RGBA": as_pictures(lambda mask: np.dstack([mask * 255] * 3 + [np.full_like(mask, 255)])),
    "alpha alone": as_pictures(lambda mask: np.dstack([0 * mask] * 3 + [mask * 255])),
    "class folder": as_pictures(lambda mask: mask * 255, "Vessel/{}.png"),
    "class folder in masks": as_pictures(lambda mask: mask * 255, "masks/vessel/{}.png"),
    "suffix": as_pictures(lambda mask: mask * 255, "images/{}_GT.PNG"),
    "COCO polygons": as_coco(lambda mask: [each.ravel().tolist() for each in outline(mask)]),
    "COCO compressed RLE": as_coco(compressed_runs),
    "COCO plain RLE": as_coco(plain_runs),
    "YOLO": as_yolo,
    "NIfTI": as_nifti,
    "Slicer": as_slicer,
    "DICOM SEG": as_dicom_seg,
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_masks(folder, form):
    FORMS[form](folder)
    found = load(folder)
    assert [target.name for target in found.targets] == ["vessel"]
    np.testing.assert_equal(labels_of(found), MASKS)
    np.testing.assert_equal(found.samples[0].read_image(), picture(0))


@pytest.mark.parametrize("form", ["0/255", "COCO polygons", "YOLO", "Slicer", "DICOM SEG"])
def test_an_image_without_its_label_is_named(folder, form):
    FORMS[form](folder)
    if form == "DICOM SEG":
        write_dicom(folder / "images" / "forgotten.dcm", Scan(frames=[picture(9)], modality="angio"))
    else:
        write_picture(folder / "images" / "forgotten.png", picture(9))
    with pytest.raises(InputError, match=r"forgotten\..*no label"):
        load(folder)


@pytest.mark.parametrize("form", ["0/255", "COCO polygons", "NIfTI"])
def test_a_size_mismatch_is_named(folder, form):
    FORMS[form](folder)
    write_picture(folder / "images" / "b.png", picture(1)[:, :70])
    with pytest.raises(InputError, match=r"b\.png.*70x64"):
        load(folder)


@pytest.mark.parametrize(
    ("paints", "names"),
    [
        ((1, 2), ("1", "2")),
        ((128, 255), ("128", "255")),
        (([0, 255, 0], [255, 0, 0]), ("#00FF00", "#ff0000")),
    ],
)
def test_several_values_need_classes_and_may_add_a_target(folder, paints, names):
    right = np.arange(SHAPE[1]) > 48
    colours = np.uint8([0 * np.array(paints[0]), *paints])
    as_pictures(lambda mask: colours[mask * (1 + right)])(folder)
    with pytest.raises(InputError, match=r"a\.png: unknown class .*--classes"):
        load(folder)
    found = load(folder, {names[0]: "segments/9a", names[1]: "Stent"})
    np.testing.assert_equal(labels_of(found, "segments")["a"], 10 * (MASKS["a"] & ~right))
    np.testing.assert_equal(labels_of(found, "stent")["a"], MASKS["a"] & right)
    assert load(folder, {names[0]: "vessel", names[1]: "ignore"}).samples[0].targets == {"vessel"}


@pytest.mark.parametrize(
    ("name", "text"), [("c.yaml", "Artery: vessel"), ("c.csv", "Class;Target\r\nartery;vessel\r\n")]
)
def test_a_labs_own_name_is_refused_until_it_is_mapped(folder, name, text):
    write_coco(folder / "a.json", {f"{name}.png": [{"bbox": [1, 2, 3, 4]}] for name in NAMES}, ["artery"])
    with pytest.raises(InputError, match=r"a\.json: unknown class 'artery'"):
        load(folder)
    (classes := folder.parent / name).write_text(text)
    assert labels_of(load_set(folder, first_target="vessel", classes=classes))["a"].sum() == 12


def test_masks_drawn_in_black_are_not_learnt_as_they_are(folder):
    as_pictures(lambda mask: 255 - 255 * mask)(folder)
    with pytest.raises(InputError, match="drawn in black"):
        load(folder)
    np.testing.assert_equal(labels_of(load(folder, {"0": "vessel", "255": "background"})), MASKS)


def test_one_inverted_mask_among_many_is_named(folder):
    FORMS["0/255"](folder)
    write_picture(folder / "masks" / "b.png", ~MASKS["b"] * np.uint8(255))
    with pytest.raises(InputError, match=r"b\.png.*drawn in black"):
        load(folder)


def test_swapped_folders_are_refused(folder):
    as_pictures(lambda mask: mask * 255)(folder)
    for old, new in (("images", "spare"), ("masks", "images"), ("spare", "masks")):
        (folder / old).rename(folder / new)
    with pytest.raises(InputError, match="swapped"):
        load(folder)


def test_a_class_folder_that_lacks_an_image_leaves_that_target_unknown_there(folder):
    FORMS["class folder"](folder)
    write_picture(folder / "stenosis" / "b.png", np.zeros(SHAPE, np.uint8))
    assert [sample.targets for sample in load(folder).samples] == [
        {"vessel"},
        {"vessel", "stenosis"},
        {"vessel"},
    ]


def test_unnamed_yolo_boxes_are_lesions_and_an_empty_file_is_a_negative(folder):
    (folder / "labels").mkdir()
    for name, text in zip(NAMES, ("0 0.5 0.25 0.1 0.125\n", "", ""), strict=True):
        (folder / "labels" / f"{name}.txt").write_text(text)
    found = load(folder)
    expected = np.zeros(SHAPE)
    expected[12:20, 36:44] = 1
    np.testing.assert_equal(labels_of(found, "stenosis")["a"], expected)
    assert [[each.is_box for each in sample.annotations["stenosis"]] for sample in found.samples] == [
        [True],
        [],
        [],
    ]
    (folder / "labels" / "b.txt").write_text("0 40 16 8 8")
    with pytest.raises(InputError, match=r"b\.txt: line 1 .*fractions"):
        load(folder)


def test_a_cropped_and_turned_volume_mask_returns_to_its_images_grid(tmp_path):
    voxels = np.random.default_rng(0).integers(-200, 600, (5, 12, 14)).astype(np.int16)
    mask = np.zeros(voxels.shape, np.uint8)
    mask[1:4, 2:9, 3:8] = voxels[1:4, 2:9, 3:8] > 200
    affine = np.diag([2, 0.5, 0.4, 1])
    to_image = np.array([[0, 0, 1, 1], [-1, 0, 0, 8], [0, 1, 0, 3], [0, 0, 0, 1]])
    folder = tmp_path / "set"
    write_volume(folder / "imagesTr" / "heart_0000.nii.gz", voxels, affine)
    write_volume(
        path := folder / "labelsTr" / "heart.nii.gz",
        mask[1:4, 8:1:-1, 3:8].transpose(1, 2, 0),
        affine @ to_image,
    )
    found = load(folder, first_target="lumen")
    np.testing.assert_equal([sample.read_labels()["lumen"] for sample in found.samples], mask)
    assert len({sample.patient for sample in found.samples} - {None}) == 1
    write_volume(path, mask, affine * [1, 1.3, 1, 1])
    with pytest.raises(InputError, match=r"heart\.nii\.gz.*grid"):
        load(folder, first_target="lumen")


def test_only_the_drawn_frames_of_a_cine_are_samples(tmp_path):
    folder = tmp_path / "set"
    write_dicom(
        folder / "images" / "run.dcm", Scan(frames=[picture(seed) for seed in range(4)], modality="angio")
    )
    write_volume(
        folder / "masks" / "run.nii", np.uint8([vessel_mask(2) * (at == 2) for at in range(4)]), np.eye(4)
    )
    (sample,) = load(folder).samples
    assert sample.frame == 3
    np.testing.assert_equal(sample.read_image(), picture(2))


@pytest.mark.parametrize(
    "layout", ["{split}/{role}", "{role}/{split}", "{split}_{role}", "{split}_data/{role}"]
)
def test_splits_come_from_folders(tmp_path, layout):
    for seed, split in enumerate(("Training", "valid", "test")):
        for role, pixels in (("images", picture(seed)), ("masks", vessel_mask(seed) * np.uint8(255))):
            write_picture(tmp_path / "set" / layout.format(split=split, role=role) / "1.png", pixels)
    found = {sample.split: sample.read_labels()["vessel"] for sample in load(tmp_path / "set").samples}
    np.testing.assert_equal(
        found, {split: vessel_mask(seed) for seed, split in enumerate(("train", "val", "test"))}
    )


def test_nnunets_test_images_stay_out_of_training(tmp_path):
    for seed, part in enumerate(("Tr", "Ts")):
        write_picture(tmp_path / f"images{part}" / "a_0000.png", picture(seed))
        write_picture(tmp_path / f"labels{part}" / "a.png", vessel_mask(seed) * np.uint8(255))
    found = {sample.split: sample.read_labels()["vessel"] for sample in load_set(tmp_path).samples}
    np.testing.assert_equal(found, {None: vessel_mask(0), "test": vessel_mask(1)})


def test_splits_come_from_lists_of_names(tmp_path):
    write_pairs(tmp_path, ["a", "b.lao", "c"])
    (tmp_path / "val.txt").write_text("b.lao\n")
    (tmp_path / "test.txt").write_text("D:\\export\\images\\C.png\n")
    assert [sample.split for sample in load_set(tmp_path).samples] == [None, "val", "test"]
    (tmp_path / "train.txt").write_text("a\nmisspelt\n")
    assert load_set(tmp_path).notes == ("1 of the 2 lines in train.txt name no labelled image.",)
    (tmp_path / "train.txt").write_text("c\n")
    with pytest.raises(InputError, match=r"train\.txt: c is listed for test too"):
        load_set(tmp_path)


@pytest.mark.parametrize("name", ["{}_coco.json", "coco-{}.json", "{}_annotations.json"])
def test_splits_come_from_the_names_of_coco_files(tmp_path, name):
    for seed, split in enumerate(("test", "train")):
        write_picture(tmp_path / "images" / f"{seed}.png", picture(seed))
        write_coco(tmp_path / name.format(split), {f"{seed}.png": [{"bbox": [1, 2, 3, 4]}]})
    assert [sample.split for sample in load_set(tmp_path).samples] == ["test", "train"]


def test_one_task_says_nothing_of_the_other_beside_it(tmp_path):
    for seed, (task, category) in enumerate((("seg_train", "9a"), ("sten_train", "stenosis"))):
        write_picture(tmp_path / task / "images" / "1.png", picture(seed))
        write_coco(tmp_path / task / f"{task}.json", {"1.png": [{"bbox": [1, 2, 3, 4]}]}, [category])
    assert [sample.targets for sample in load_set(tmp_path).samples] == [{"segments"}, {"stenosis"}]


def test_coco_files_find_the_images_of_their_own_split(tmp_path):
    for seed, split in enumerate(("train", "val")):
        write_picture(tmp_path / "set" / f"{split}2017" / "1.png", picture(seed))
        objects = {"1.png": [{"segmentation": plain_runs(vessel_mask(seed))}] * (split == "train")}
        write_coco(
            tmp_path / "set" / "annotations" / f"instances_{split}2017.json", objects, ["vessel", "unused"]
        )
    train, val = load(tmp_path / "set").samples
    assert (train.split, val.split, val.path.parent.name) == ("train", "val", "val2017")
    assert not val.read_labels()["vessel"].any()


def test_two_class_folders_label_whole_pictures(tmp_path):
    for seed, place in enumerate(("train/Normal", "train/abnormal")):
        write_picture(tmp_path / "set" / place / "1.png", picture(seed))
    assert [sample.picture_labels["abnormal"] for sample in load(tmp_path / "set").samples] == [1, 0]


def test_a_cut_coco_file_and_a_folder_without_labels_say_what_is_wrong(folder):
    with pytest.raises(InputError, match="no labelled images"):
        load(folder)
    FORMS["COCO polygons"](folder)
    path = folder / "annotations" / "labels.json"
    path.write_text(path.read_text()[:-200])
    with pytest.raises(InputError, match=r"labels\.json: not a valid COCO"):
        load(folder)


def test_a_model_written_inside_the_set_is_not_taken_for_labels(tmp_path):
    folder = write_pairs(tmp_path / "set", NAMES)
    write_coco(folder / "model" / "pseudo-labels" / "vessel.coco.json", {"a.png": []})
    assert len(load(folder).samples) == 3


def test_two_readers_seg_objects_are_not_joined(folder):
    as_dicom_seg(folder)
    write_seg(folder / "images/a.dcm", np.roll(MASKS["a"], 1, axis=0), folder / "SEG second read")
    with pytest.raises(InputError, match="outlines the same vessel; keep one"):
        load(folder)
