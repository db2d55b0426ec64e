from types import SimpleNamespace

import numpy as np
import pytest
from skimage import metrics
from sklearn import metrics as learn

from coronaria.datasets.samples import UNKNOWN
from coronaria.errors import InputError
from coronaria.evaluation import ascaris
from coronaria.evaluation.classifier import Classified, require_both_classes
from coronaria.evaluation.fidelity import hausdorff_px, jaccard, mse, psnr_db, rcnr
from coronaria.evaluation.roc import roc_curve
from coronaria.filters.layouts.square import Square
from coronaria.models.card import Target
from coronaria.models.prediction import Prediction, TargetMap

RANDOM = np.random.default_rng(0)
FIRST, SECOND = RANDOM.integers(0, 256, (2, 40, 50), np.uint8)
TRUTH = np.zeros((40, 50), bool)
TRUTH[10:20] = True
SAMPLE = SimpleNamespace(patient=None)


def observed(probability, labels):
    found = TargetMap(Target(name="vessel"), Square(TRUTH.shape, TRUTH.shape), probability.astype(np.float32))
    image = (FIRST // 8 + np.where(TRUTH, 60, 160)).astype(np.uint8)
    return ascaris.observe(
        SAMPLE, image, {"vessel": labels.astype(np.uint8)}, Prediction({"vessel": found}, {})
    )


def test_errors_and_distances_agree_with_other_libraries():
    one, other = FIRST > 250, SECOND > 100
    assert mse(FIRST, SECOND) == pytest.approx(metrics.mean_squared_error(FIRST, SECOND))
    assert psnr_db(FIRST, SECOND, peak=255) == pytest.approx(metrics.peak_signal_noise_ratio(FIRST, SECOND))
    assert hausdorff_px(one, other) == pytest.approx(metrics.hausdorff_distance(one, other))
    assert jaccard(one, other) == pytest.approx(learn.jaccard_score(one.ravel(), other.ravel()))


def test_rcnr_is_the_step_over_the_spread_of_the_background():
    assert rcnr(np.array([40, 60, 90, 110], np.uint8), np.array([True, True, False, False])) == 5


def test_what_is_undefined_is_none():
    empty = np.zeros_like(TRUTH)
    assert psnr_db(FIRST, FIRST, peak=255) is None
    assert [rcnr(FIRST, empty), rcnr(FIRST * 0, TRUTH), rcnr(FIRST, ~empty)] == [None] * 3
    assert [jaccard(empty, empty), hausdorff_px(TRUTH, empty)] == [None] * 2


def test_the_roc_agrees_with_scikit_learn_despite_ties():
    truth = RANDOM.random(200) < 0.4
    scores = (truth + RANDOM.normal(size=200)).round(1)
    false_positive_rate, sensitivity, _ = learn.roc_curve(truth, scores, drop_intermediate=False)
    curve = roc_curve(truth, scores)
    np.testing.assert_allclose(curve.false_positive_rate, false_positive_rate)
    np.testing.assert_allclose(curve.sensitivity, sensitivity)
    assert curve.area == pytest.approx(learn.roc_auc_score(truth, scores))


def test_a_mask_two_rows_too_low_scores_as_worked_out_on_paper():
    seen = [observed(np.where(np.roll(TRUTH, 2, axis=0), 0.9, 0.1), TRUTH)]
    scores = {name: each.value for name, each in ascaris.summarise([SAMPLE], seen).items()}
    expected = {
        "Jaccard": 8 / 12,
        "Hausdorff distance, px": 2,
        "segmentation accuracy": 36 / 40,
        "pixel sensitivity": 8 / 10,
        "pixel specificity": 28 / 30,
        "pixel AUC": (8 / 10 + 28 / 30) / 2,
        "MSE of the probability": 0.09,
        "PSNR of the probability, dB": 10 * np.log10(1 / 0.09),
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    assert "AUC 0.867" in ascaris.sections([SAMPLE], seen)[0].body


def test_unknown_pixels_count_in_no_score():
    labels = TRUTH.astype(np.uint8)
    labels[20:] = UNKNOWN
    scores = observed(np.ones(TRUTH.shape), labels).scores
    assert (scores["segmentation accuracy"], scores["Jaccard"], scores["pixel specificity"]) == (0.5, 0.5, 0)


def test_empty_masks_give_no_nan_and_a_sentence_in_place_of_the_roc():
    seen = [observed(np.zeros(TRUTH.shape), np.zeros_like(TRUTH))]
    scores = ascaris.summarise([SAMPLE], seen)
    assert {scores[name].text() for name in ("Jaccard", "pixel AUC", "rCNR of the picture")} == {"undefined"}
    assert "one class only" in ascaris.sections([SAMPLE], seen)[0].body


def test_a_classifier_scores_as_worked_out_on_paper():
    truth, probability = np.array([1, 1, 1, 0, 0], bool), np.array([0.9, 0.8, 0.3, 0.6, 0.1])
    found = Classified(
        names=(*"abcde",), groups=(*"abcde",), truth=truth, probability=probability, crop_level=True
    )
    assert [each.value for each in found.scores().values()] == pytest.approx(
        [5 / 6, 3 / 5, 2 / 3, 1 / 2, 0.91 / 5]
    )
    assert "crop-level" in found.section().title


def test_one_class_gets_a_message():
    with pytest.raises(InputError, match="only normal pictures"):
        require_both_classes([False, False], "the set")
    with pytest.raises(InputError, match="only one class"):
        roc_curve(np.ones(3, bool), np.arange(3.0))
