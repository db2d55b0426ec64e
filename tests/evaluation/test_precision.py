import msgspec
import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from coronaria.datasets.coco_writing import CocoFile
from coronaria.datasets.polygons import annotate, paint, rectangle
from coronaria.datasets.samples import UNKNOWN, Annotation, Sample
from coronaria.evaluation.scoring import compare
from coronaria.evaluation.summary import summarise
from coronaria.filters.polygons import fill
from coronaria.models.card import Category, Target
from coronaria.models.regions import Region

SHAPE = (48, 48)
TARGET = Target(name="shapes", classes=tuple(Category(number, str(number)) for number in (1, 2, 3, 4)))


def as_coco(file):
    coco = COCO()
    coco.dataset = msgspec.json.decode(file.content())
    coco.createIndex()
    return coco


def test_map50_is_that_of_pycocotools():
    rng = np.random.default_rng(0)
    truth, guesses, compared = CocoFile(TARGET, ""), CocoFile(TARGET, ""), []
    for image in range(25):
        boxes = [(int(rng.integers(1, 4)), rng.integers(6, 24, 4)) for _ in range(rng.integers(0, 5))]
        true = [Annotation(class_id, (rectangle(*box),)) for class_id, box in boxes]
        regions = [
            Region(
                TARGET.classes[class_id - (rng.random() < 0.8)],
                fill([rectangle(*(box + rng.integers(-3, 4, 4)))], SHAPE),
                round(rng.random(), 1),
            )
            for class_id, box in boxes
            for _ in range(rng.integers(0, 3))
        ]
        truth.add(str(image), SHAPE, true)
        guesses.add(str(image), SHAPE, annotate(regions))
        compared.append(compare(TARGET, paint(true, TARGET, SHAPE), true, regions))
    oracle = COCOeval(as_coco(truth), as_coco(guesses), "segm")
    oracle.evaluate()
    oracle.accumulate()
    oracle.summarize()
    samples = [Sample(name="", source="", targets=frozenset(), read_image=list, read_labels=dict)] * 25
    assert 0.1 < oracle.stats[1] < 0.9
    assert summarise(TARGET, samples, compared).scores["map50"].value == pytest.approx(oracle.stats[1])


def test_unknown_pixels_count_for_nothing():
    labels = np.zeros(SHAPE, np.uint8)
    labels[:10], labels[30:] = 1, UNKNOWN
    region = Region(Category(1, "vessel"), labels > 0, 1.0)
    assert compare(Target(name="vessel"), labels, None, [region]).dice == 1


def test_against_boxes_a_region_is_its_bounding_box():
    box = Annotation(26, (rectangle(0, 0, 48, 48),), is_box=True)
    target, diagonal = Target(name="stenosis", category_id=26), np.eye(48, dtype=bool)
    found = compare(
        target, np.ones(SHAPE, np.uint8), [box], [Region(Category(26, ""), diagonal, 1.0)], as_boxes=True
    )
    assert found.arcade_f1 == found.dice == 1
