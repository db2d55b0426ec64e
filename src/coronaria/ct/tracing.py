"""The artery in one reformat: the model's masks, and the centreline through them."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from msgspec.structs import replace

from coronaria.arrays import Array, BoolArray, ByteArray, FloatArray
from coronaria.ct.ridge import onward
from coronaria.ct.strips import darkest_sides, grey_values
from coronaria.lumen.edges import half_maximum
from coronaria.lumen.path import arc_length, resample, sample, smooth, straighten
from coronaria.lumen.tree import trace_tree
from coronaria.models.card import Target
from coronaria.models.model import Model
from coronaria.results.ct import ViewMarks
from coronaria.results.mask import Mask

TARGETS = ("lumen", "stenosis", "plaque")
SMALLEST_CLUSTER_PX = 100
"""The paper's: clusters of this size or less are dropped."""
NETWORK_WINDOW_HU = (-500, 1300)
MIN_LENGTH_RADII = 14
MAX_GAP_RADII = 14
GOOD_RADIUS_PX = (3.0, 11.0)
"""On the network's grid. An artery outside this range gets a second look at a better scale."""
MIN_CONFIDENCE = 0.75
MIN_HEIGHT = 0.12
"""Of an artery above its surroundings, as a share of the picture's range."""
MAX_UNEVENNESS = 0.145
STRAIGHT = 0.97
"""The distance between a trace's ends, as a share of its length."""


def find_masks(picture: FloatArray, model: Model, *, in_hounsfield: bool) -> dict[str, BoolArray]:
    """Return each target's mask."""
    shown = np.clip(picture, *NETWORK_WINDOW_HU) if in_hounsfield else picture
    found, zoom = _probabilities(shown, model)
    vessel = (found["lumen"] > 0.3).astype(np.uint8)
    radius, least = _typical_radius(vessel), GOOD_RADIUS_PX[0] * (1.3 if zoom < 0.6 else 1)
    if radius and not least < radius * zoom < GOOD_RADIUS_PX[1]:
        left, top, width, height = cv2.boundingRect(vessel)
        margin = max(width, height) // 3
        crop = (
            slice(max(0, top - margin), top + height + margin),
            slice(max(0, left - margin), left + width + margin),
        )
        scale = float(np.clip(5 / radius, 0.1, 2))
        size = np.maximum(8, np.array(shown[crop].shape[::-1]) * scale).astype(int).tolist()
        again, _ = _probabilities(cv2.resize(shown[crop], size, interpolation=cv2.INTER_AREA), model)
        for name, probability in again.items():
            found[name][:] = 0
            found[name][crop] = cv2.resize(probability, shown[crop].shape[::-1])
    return cleaned_masks(found, model.targets)


def cleaned_masks(found: Mapping[str, FloatArray], targets: Mapping[str, Target]) -> dict[str, BoolArray]:
    """Cut probabilities into masks, without small clusters and without what lies away from the artery."""
    masks = {name: found[name] >= targets[name].threshold for name in found}
    # A stenosis is part of the artery, so a short piece of lumen that it links to the rest is kept.
    artery = _large(masks["lumen"] | masks.get("stenosis", False), SMALLEST_CLUSTER_PX)
    if (
        not artery.any()
        or np.maximum(found["lumen"], found.get("stenosis", 0))[artery].mean() < MIN_CONFIDENCE
    ):
        artery[:] = False
    # The paper's views are 512 pixels wide, in which an artery's radius is about 7.
    least = SMALLEST_CLUSTER_PX * min(1, (_typical_radius(artery.astype(np.uint8)) / 7) ** 2)
    return {
        name: mask & artery if name == "lumen" else _large(mask, least, artery)
        for name, mask in masks.items()
    }


def _typical_radius(mask: ByteArray) -> float:
    """Return the radius of a mask's wider vessels, or 0 when it holds next to nothing."""
    left, top, width, height = cv2.boundingRect(mask)
    depth = cv2.distanceTransform(np.pad(mask[top : top + height, left : left + width], 1), cv2.DIST_L2, 3)
    inside = depth[depth > 0]
    return float(np.quantile(inside, 0.9)) if len(inside) > 30 else 0.0


def _probabilities(picture: Array, model: Model) -> tuple[dict[str, FloatArray], float]:
    """Return the maps, and the scale at which the network saw the picture."""
    maps = model.predict(picture, TARGETS).maps
    zoom = min(np.divide(maps["lumen"].grid.shape, picture.shape))
    return {name: maps[name].probability() for name in TARGETS if name in maps}, float(zoom)


def _large(mask: BoolArray, least_px: float, touching: BoolArray | None = None) -> BoolArray:
    if not mask.any():
        return mask
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    box, large = (slice(top, top + height), slice(left, left + width)), np.zeros_like(mask)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask[box].astype(np.uint8))
    kept = stats[:, cv2.CC_STAT_AREA] > least_px
    if touching is not None:
        kept &= np.bincount(labels[touching[box]], minlength=count) > 0
    kept[0] = False
    large[box] = kept[labels.astype(np.intp)]
    return large


def trace_view(frame: int, picture: Array, masks: dict[str, BoolArray]) -> ViewMarks:
    """Follow the longest vessel in the masks; the centreline stays empty unless it is long and bright."""
    marks = ViewMarks(frame=frame, masks={name: Mask.of(mask) for name, mask in masks.items()})
    artery = (masks["lumen"] | masks.get("stenosis", False)).astype(np.uint8)
    if not (typical := _typical_radius(artery)):
        return marks
    left, top, width, height = cv2.boundingRect(artery)
    crop = slice(top, top + height), slice(left, left + width)
    closed = cv2.morphologyEx(np.pad(artery[crop], 2), cv2.MORPH_CLOSE, np.ones((3, 3)))[2:-2, 2:-2]
    branches = trace_tree(closed > 0, max_gap_px=MAX_GAP_RADII * typical)
    branch = max(branches, key=lambda each: len(each.points), default=None)
    if branch is None or len(branch.points) < MIN_LENGTH_RADII * typical:
        return marks
    points = resample(branch.points + np.array([left, top]), max(1.0, typical / 4))
    grey, offsets = grey_values(picture), np.linspace(-2.5, 2.5, 21) * typical
    if np.median(sample(grey, points) - straighten(grey, points, offsets).min(axis=1)) <= 0:
        return marks
    masked = (
        straighten(masks["lumen"], points, offsets).clip(0, 1).sum(axis=1) * (offsets[1] - offsets[0]) / 2
    )
    for _ in range(2):
        if len(more := onward(grey, points, masked)):
            beyond = resample(smooth(resample(np.vstack([points[-1], more])), 2), max(1.0, typical / 4))[1:]
            last = np.quantile(masked[-len(masked) // 8 :], 0.6)
            points, masked = np.vstack([points, beyond]), np.r_[masked, np.full(len(beyond), last)]
        points, masked = points[::-1], masked[::-1]
    # A mask may take in the tissue around a thin artery, which would turn its taper round.
    strip = smooth(straighten(grey, points, offsets), 1.5)
    floor = np.quantile(darkest_sides(strip).max(axis=1), 0.5)
    one, other = half_maximum(np.maximum(strip, floor), offsets, np.maximum(masked / 2, 1))
    radius = smooth(np.minimum(masked, 0.55 * (other - one)), 1.0).clip(0)
    return replace(
        marks,
        centreline_px=tuple(map(tuple, points.round(2).tolist())),
        radius_px=tuple(radius.round(2).tolist()),
    )


def looks_like_artery(view: ViewMarks, grey: FloatArray) -> bool:
    """Whether a trace is long, stands out, and is as even in brightness and width as an artery in CT.

    The model also marks bright streaks in photographs and angiograms, which are none of these.
    """
    if not view.centreline_px:
        return False
    points, radius = np.array(view.centreline_px), np.array(view.radius_px)
    typical, length = max(0.5, float(np.quantile(radius, 0.75))), arc_length(points)[-1]
    strip = smooth(straighten(grey, points, np.linspace(-2.5, 2.5, 21) * typical), 1.5)
    middle = strip[:, 9:12].max(axis=1)
    height = middle - darkest_sides(strip).max(axis=1)
    stands_out = np.median(height) > MIN_HEIGHT * np.ptp(np.quantile(grey[::4, ::4], [0.02, 0.98]))
    if not stands_out or length < min(36 * typical, max(grey.shape) / 2):
        return False
    # A straightened artery crosses its picture; a short, straight streak is something like a tripod's leg.
    if np.hypot(*(points[-1] - points[0])) > STRAIGHT * length and length < min(grey.shape) / 2:
        return False
    flicker = np.median(np.abs(middle - smooth(middle, len(middle) / 8))) / np.quantile(height, 0.75)
    return bool(flicker + np.median(np.abs(radius - smooth(radius, 3 * typical))) / typical < MAX_UNEVENNESS)


def shows_another_artery(view: ViewMarks) -> bool:
    """Whether the model marks a long lumen that the centreline does not pass through."""
    if not view.centreline_px:
        return False
    lumen, traced = view.masks["lumen"].array(), np.zeros(view.masks["lumen"].shape, np.uint8)
    line = np.rint(view.centreline_px[::4]).astype(np.int32)
    cv2.polylines(traced, [line], False, 1, round(4 * max(view.radius_px)) + 1)
    boxes = cv2.connectedComponentsWithStats((lumen > traced).astype(np.uint8))[2][1:, 2:4]
    return bool((np.hypot(*boxes.T) > 0.45 * np.hypot(*np.ptp(line, axis=0))).any())


def from_proximal(views: Sequence[ViewMarks]) -> tuple[ViewMarks, ...]:
    """Turn all centrelines the same way: from the wider end, or else from the top or the left."""
    traced = [view for view in views if view.centreline_px]
    if not traced:
        return tuple(views)
    chords = np.array([np.subtract(view.centreline_px[-1], view.centreline_px[0]) for view in traced])
    chords /= np.maximum(np.linalg.norm(chords, axis=1), 1e-6)[:, None]
    common = np.linalg.svd(chords, full_matrices=False)[2][0]
    common *= np.sign(common[np.abs(common).argmax()])
    tapers = np.array([_taper(np.array(view.radius_px)) for view in traced])
    ways = np.where(chords @ common < 0, -1, 1)
    if (tapers * ways).mean() < -0.08:
        ways = -ways
    # A view that plainly tapers the other way was saved upside down.
    ways = np.where(tapers * ways < -0.3, -ways, ways)
    way = {view.frame: int(each) for view, each in zip(traced, ways, strict=True)}
    return tuple(
        replace(view, centreline_px=view.centreline_px[::-1], radius_px=view.radius_px[::-1])
        if way.get(view.frame) == -1
        else view
        for view in views
    )


def _taper(radius: FloatArray) -> float:
    third = max(1, len(radius) // 3)
    return float(np.log((np.quantile(radius[:third], 0.8) + 0.1) / (np.quantile(radius[-third:], 0.8) + 0.1)))
