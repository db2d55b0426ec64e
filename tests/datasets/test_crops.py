import numpy as np

from coronaria.datasets.crops import paired_crops
from coronaria.filters.crops import covering_boxes

VESSEL = np.zeros((512, 512), bool)
VESSEL[95:106, 20:490] = VESSEL[395:406, 20:490] = True
VESSEL[250:253, 20:490] = True
LESIONS = np.zeros((512, 512), np.uint8)
LESIONS[90:111, 130:170] = 26


def centre(box):
    return [(axis.start + axis.stop) / 2 for axis in box]


def test_a_lesion_is_paired_with_a_clean_stretch_of_like_calibre_and_place():
    (ill, abnormal), (clean, normal) = paired_crops(LESIONS, VESSEL, name="frame")
    assert (abnormal, normal) == (True, False)
    assert LESIONS[tuple(map(int, centre(ill)))]
    assert not LESIONS[clean].any()
    assert VESSEL[ill].shape == VESSEL[clean].shape == (128, 128)
    assert VESSEL[ill].sum() == VESSEL[clean].sum()
    assert abs(np.hypot(*np.subtract(centre(ill), 256)) - np.hypot(*np.subtract(centre(clean), 256))) < 10


def test_the_same_frame_gives_the_same_crops_and_repeats_differ():
    crops = paired_crops(LESIONS, VESSEL, name="frame", repeats=3)
    assert crops == paired_crops(LESIONS, VESSEL, name="frame", repeats=3)
    assert len({tuple(centre(box)) for box, abnormal in crops if not abnormal}) > 1


def test_a_lesion_that_the_mask_missed_is_cut_only_for_training():
    missed = VESSEL & (np.arange(512) > 200)[:, None]
    assert len(paired_crops(LESIONS, missed, name="frame", tolerance=np.inf)) == 2
    assert paired_crops(LESIONS, missed, name="frame") == []
    assert paired_crops(LESIONS, np.zeros_like(VESSEL), name="frame") == []


def test_crops_cover_every_artery():
    covered = np.zeros_like(VESSEL)
    for box in covering_boxes(VESSEL):
        covered[box] = True
    assert covered[VESSEL].all()
