import numpy as np
from pytest import approx  # noqa: PT013

from coronaria.datasets.polygons import rectangle
from coronaria.datasets.samples import Annotation
from coronaria.evaluation.arcade import plain_dice, segments_f1, stenosis_f1
from coronaria.evaluation.overlap import centreline_dice, dice


def squares(class_id, *lefts):
    return Annotation(class_id, tuple(rectangle(left, 0, 10, 10) for left in lefts))


def test_a_missed_class_scores_nothing_and_an_extra_one_voids_the_image():
    true = [squares(1, 0), squares(2, 20)]
    assert segments_f1(true, [squares(1, 5)]) == plain_dice(true, [squares(1, 5)]) == approx(0.25)
    assert segments_f1(true, [*true, squares(3, 40)]) == 0
    assert plain_dice(true, [*true, squares(3, 40)]) == approx(2 / 3)


def test_only_the_first_polygon_of_a_class_counts_but_plain_dice_takes_all():
    true = [squares(1, 0), squares(1, 20)]
    assert segments_f1(true, [squares(1, 20, 0)]) == 0
    assert segments_f1(true, [squares(1, 0, 50)]) == 1
    assert plain_dice(true, [squares(1, 20, 0)]) == 1


def test_each_predicted_lesion_takes_its_best_dice_padded_to_the_true_count():
    true = [squares(26, 0), squares(26, 20), squares(26, 40)]
    assert stenosis_f1(true, [squares(26, 25)]) == approx(0.5 / 3)
    assert stenosis_f1(true[:1], [squares(26, 0), squares(26, 5), squares(26, 70)]) == approx(1.5 / 3)
    assert (stenosis_f1(true, []), stenosis_f1([], true), stenosis_f1([], [])) == (0, 0, 1)


def test_an_outline_that_crosses_itself_counts_with_both_loops():
    bow = Annotation(1, (np.array([[0, 0], [10, 10], [10, 0], [0, 10]], float),))
    assert segments_f1([bow], [squares(1, 0)]) == approx(2 * 50 / 150)


def test_centreline_dice_counts_length_and_not_width():
    thin, thick = np.zeros((2, 30, 220), bool)
    thin[14:17, 10:210], thick[11:20, 10:210] = True, True
    assert dice(thin, thick) == approx(0.5)
    assert centreline_dice(thin, thick) > 0.97
    assert centreline_dice(thin, thin & (np.arange(220) < 110)) == approx(2 / 3, abs=0.01)
