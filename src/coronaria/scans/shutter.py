"""The part of a frame that the display shutter leaves open (PS3.3 C.7.6.11)."""

import cv2
import numpy as np
from pydicom import Dataset

from coronaria.arrays import BoolArray
from coronaria.scans.header import lookup, number, numbers

SMALLEST_FIELD = 0.05
"""A shutter that leaves less of the frame open is a fault in the header."""


def open_field(header: Dataset) -> BoolArray | None:
    shapes = str(lookup(header, "ShutterShape") or "")
    if not shapes:
        return None
    rows, columns = np.ogrid[1 : header.Rows + 1, 1 : header.Columns + 1]
    inside = np.ones((header.Rows, header.Columns), bool)
    sides = ("LeftVertical", "RightVertical", "UpperHorizontal", "LowerHorizontal")
    edges = [edge for side in sides for edge in numbers(header, f"Shutter{side}Edge", count=1)]
    if "RECTANGULAR" in shapes and len(edges) == len(sides):
        left, right, upper, lower = edges
        inside &= (columns >= left) & (columns <= right) & (rows >= upper) & (rows <= lower)
    centre = numbers(header, "CenterOfCircularShutter", count=2)
    if "CIRCULAR" in shapes and centre and (radius := number(header, "RadiusOfCircularShutter")):
        inside &= np.hypot(rows - centre[0], columns - centre[1]) <= radius
    vertices = numbers(header, "VerticesOfThePolygonalShutter")
    if "POLYGONAL" in shapes and len(vertices) >= 6 and len(vertices) % 2 == 0:
        corners = (np.reshape(vertices, (-1, 2))[:, ::-1] - 1).clip(-(2**15), 2**15).astype(np.int32)
        inside &= cv2.fillPoly(np.zeros(inside.shape, np.uint8), [corners], 1) > 0
    return inside if SMALLEST_FIELD < inside.mean() < 1 else None
