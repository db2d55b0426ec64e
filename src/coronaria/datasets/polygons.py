"""Masks to COCO polygons, exactly, and polygons to label pictures."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from coronaria.arrays import BoolArray, ByteArray, FloatArray
from coronaria.datasets.samples import Annotation
from coronaria.filters.polygons import fill
from coronaria.models.card import Target
from coronaria.models.regions import Region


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
