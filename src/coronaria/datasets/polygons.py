"""COCO polygons to masks and back, without losing the half pixel.

COCO counts from the top left pixel's outer corner, and a pixel belongs to a polygon when its centre does.
OpenCV draws through the centres of the rim pixels instead, which adds or takes a whole pixel of width:
a third of a thin vessel.
"""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from coronaria.arrays import BoolArray, ByteArray, FloatArray
from coronaria.datasets.samples import Annotation
from coronaria.models.card import Target
from coronaria.models.regions import Region


def fill(polygons: Iterable[FloatArray], shape: tuple[int, ...]) -> BoolArray:
    """Return the pixels whose centres lie in any of the polygons."""
    mask = np.zeros(shape[:2], bool)
    for polygon in polygons:
        start, end = polygon, np.roll(polygon, -1, axis=0)
        rows = np.ceil(np.stack([start[:, 1], end[:, 1]]) - 0.5).clip(0, shape[0]).astype(int)
        first, counts = rows.min(axis=0), np.ptp(rows, axis=0)
        if not counts.any():
            continue
        edge = np.repeat(np.arange(len(polygon)), counts)
        row = np.arange(len(edge)) + (first + counts - counts.cumsum())[edge]
        run, rise = (end - start)[edge].T
        crossing = start[edge, 0] + (row + 0.5 - start[edge, 1]) * run / rise
        column = np.ceil(crossing - 0.5).clip(0, shape[1]).astype(int)
        top, left, bottom, right = row.min(), column.min(), row.max() + 1, column.max()
        toggles = np.zeros((bottom - top, right - left + 1), bool)
        np.logical_xor.at(toggles, (row - top, column - left), True)
        mask[top:bottom, left:right] |= np.logical_xor.accumulate(toggles, axis=1)[:, :-1]
    return mask


def outline(mask: BoolArray) -> tuple[FloatArray, ...]:
    """Return one simple polygon for each blob, largest first, which `fill` turns back into the mask."""
    if not mask.any():
        return ()
    x, y, columns, rows = cv2.boundingRect(pixels := mask.astype(np.uint8))
    count, blobs, boxes, _ = cv2.connectedComponentsWithStats(pixels[y : y + rows, x : x + columns])
    polygons = []
    for blob in sorted(range(1, count), key=lambda blob: -boxes[blob, cv2.CC_STAT_AREA]):
        left, top, width, height, _ = boxes[blob]
        padded = np.pad(blobs[top : top + height, left : left + width] == blob, 1)
        polygons.append(np.round(_ring(padded) + np.array([x + left - 1, y + top - 1]), 2))
    return tuple(polygons)


def _ring(blob: BoolArray) -> FloatArray:
    import shapely
    from skimage.measure import find_contours

    rings = [ring[:, ::-1] + 0.5 for ring in find_contours(blob, 0.5, fully_connected="high")]
    outer, *holes = sorted(rings, key=lambda ring: ring[:, 1].min())
    shape = shapely.Polygon(outer, holes).simplify(0)
    # A COCO polygon has no holes, so a hairline that misses every pixel's centre opens each one upwards.
    slits = []
    for hole in holes:
        column, row = hole[hole[:, 1].argmin()].astype(int)
        above = np.flatnonzero(~blob[:row, column])[-1]
        slits.append(shapely.box(column + 0.24, above + 0.5, column + 0.26, row + 0.5))
    if slits:
        shape = shape.difference(shapely.union_all(slits))
    return np.asarray(shape.exterior.coords)[:-1]


def rectangle(left: float, top: float, width: float, height: float) -> FloatArray:
    right, bottom = left + width, top + height
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def bounds(annotation: Annotation) -> tuple[float, float, float, float]:
    """Return left, top, width and height, as COCO's `bbox`."""
    points = np.concatenate(annotation.polygons)
    (left, top), (width, height) = points.min(axis=0).tolist(), np.ptp(points, axis=0).tolist()
    return left, top, width, height


def geometry(polygon: FloatArray) -> Any:
    """Return a Shapely shape, mended where the labeller's line crosses itself."""
    import shapely

    return shapely.make_valid(shapely.Polygon(polygon), method="structure", keep_collapsed=False)


def annotate(regions: Iterable[Region]) -> tuple[Annotation, ...]:
    """Return a model's regions as the annotations that `segment` writes."""
    return tuple(Annotation(each.category.id, outline(each.mask), score=each.score) for each in regions)


def paint(annotations: Iterable[Annotation], target: Target, shape: tuple[int, ...]) -> ByteArray:
    """Return the label picture of one target; where two classes overlap, the later one stays."""
    labels = np.zeros(shape[:2], np.uint8)
    for annotation in annotations:
        labels[fill(annotation.polygons, shape)] = annotation.class_id if target.classes else 1
    return labels
