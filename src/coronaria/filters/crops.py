"""Square crops along the axes of a vessel mask."""

import cv2
import numpy as np

from coronaria.arrays import Array, BoolArray, FloatArray, IntArray

Box = tuple[slice, slice]
"""Rows and columns."""

CROP_PX = 128
"""On a frame of up to `FRAME_PX`: room for a lesion with healthy artery on both sides."""

FRAME_PX = 512


def crop_side(shape: tuple[int, ...]) -> int:
    return min(round(CROP_PX * max(1, max(shape[:2]) / FRAME_PX)), *shape[:2])


def box_at(point: Array, shape: tuple[int, ...]) -> Box:
    """Return the crop about a row and column, moved where it would leave the picture."""
    side = crop_side(shape)
    top, left = np.clip(point - side // 2, 0, np.subtract(shape[:2], side)).tolist()
    return slice(top, top + side), slice(left, left + side)


def axis_points(mask: BoolArray) -> tuple[IntArray, FloatArray]:
    """Return the rows and columns on a mask's skeleton, and the mask's radius at each."""
    from skimage.morphology import skeletonize

    axis = skeletonize(mask)
    return np.argwhere(axis), np.asarray(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5)[axis])


def covering_boxes(mask: BoolArray) -> list[Box]:
    """Return crops whose middle halves cover the mask's skeleton, the widest stretches first."""
    points, radii = axis_points(mask)
    points, boxes = points[np.argsort(-radii, kind="stable")], []
    while len(points):
        boxes.append(box_at(points[0], mask.shape))
        points = points[np.abs(points - points[0]).max(axis=1) > crop_side(mask.shape) / 4]
    return boxes
