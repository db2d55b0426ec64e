import pytest
import torch

from coronaria.datasets.samples import UNKNOWN
from coronaria.training.angio_augmentation import augment_angiograms
from coronaria.training.bank import Batch
from coronaria.training.geometry import Geometry, move
from coronaria.training.losses import segmentation_loss


def bar(count=8):
    """A bar in the upper left, bright on black."""
    labels = torch.zeros(count, 1, 128, 128, dtype=torch.uint8)
    labels[..., 30:50, 20:56] = 1
    return labels


def dice(one, other):
    return float(2 * (one & other).sum() / (one.sum() + other.sum()))


def test_labels_and_a_teachers_coarse_maps_move_with_the_picture():
    torch.manual_seed(0)
    labels = bar()
    coarse = torch.nn.functional.avg_pool2d(labels.float(), 2)
    moved = move(Batch(labels.float(), {"vessel": labels}, {}, {"vessel": coarse}), Geometry(turn_chance=1))
    assert dice(moved.images > 0.5, labels > 0) < 0.5
    assert dice(moved.images > 0.5, moved.labels["vessel"] == 1) > 0.98
    assert dice(torch.nn.functional.avg_pool2d(moved.images, 2) > 0.5, moved.taught["vessel"] > 0.5) > 0.96


def test_a_picture_with_named_segments_is_never_turned_or_mirrored():
    torch.manual_seed(0)
    moved = move(Batch(bar(64).float(), {"segments": bar(64)}, {}), Geometry(turn_chance=1), ("segments",))
    assert moved.labels["segments"][..., 96:, :].sum() == moved.labels["segments"][..., 96:].sum() == 0


def test_a_teachers_names_do_not_count_on_a_turned_picture():
    unknown = torch.full_like(bar(), UNKNOWN)
    trust = {"segments": torch.ones(8), "vessel": torch.ones(8)}
    moved = move(
        Batch(bar().float(), {"segments": unknown}, {}, {}, trust), Geometry(turn_chance=1), ("segments",)
    )
    assert (moved.trust["segments"].sum(), moved.trust["vessel"].sum()) == (0, 8)
    assert (moved.labels["segments"] == UNKNOWN).all()


def test_a_negative_is_labelled_as_one_and_teaches_no_outline():
    torch.manual_seed(0)
    labels = bar(200)
    picture = dict.fromkeys(("coronary", "inverted"), torch.full((200, 1), torch.nan))
    batch = augment_angiograms(Batch(labels.float(), {"vessel": labels}, picture))
    negative = batch.picture["inverted"][:, 0] == 1
    assert 0 < negative.sum() < 20
    assert (batch.labels["vessel"][negative] == UNKNOWN).all()
    assert batch.images[negative].mean() > 0.5 > batch.images[~negative].mean()


def test_unknown_pixels_add_nothing_to_the_loss():
    labels = bar()
    logits = 40 * (labels.float() - 0.5)
    logits[..., 100:, :] = 20
    wrong = segmentation_loss({"vessel": logits}, Batch(labels.float(), {"vessel": labels}, {}))
    labels[..., 100:, :] = UNKNOWN
    excused = segmentation_loss({"vessel": logits}, Batch(labels.float(), {"vessel": labels}, {}))
    assert wrong > 1
    assert excused == pytest.approx(0, abs=1e-4)


def test_the_loss_is_least_where_a_doubtful_teacher_is_matched():
    unknown = torch.full_like(bar(), UNKNOWN)
    batch = Batch(bar().float(), {"vessel": unknown}, {}, {"vessel": 0.3 * bar()}, {"vessel": torch.ones(8)})
    losses = {p: segmentation_loss({"vessel": (p * bar()).logit(1e-6)}, batch) for p in (0.2, 0.3, 0.4, 1)}
    assert min(losses, key=losses.get) == 0.3
