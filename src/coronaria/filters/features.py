"""The 18 features of a region in Table 2 of the ASCARIS paper."""

import math

import cv2
import numpy as np

from coronaria.arrays import Array, BoolArray
from coronaria.errors import InputError

GROUPS = {
    "colour": ("mean", "standard_deviation", "skewness", "local_intensity", "kurtosis"),
    "texture": ("entropy_bits", "correlation", "homogeneity", "asm"),
    "shape": (
        "diameter_px",
        "area_px2",
        "angle_deg",
        "length_px",
        "eccentricity",
        "roundness",
        "dispersion",
        "convexity",
        "solidity",
    ),
}
NAMES = tuple(name for group in GROUPS.values() for name in group)

GREY_LEVELS = 32
"""Of the co-occurrence matrix, spread over the region's own range."""

SURROUND_PX = 8

Features = dict[str, float | None]
"""None where a feature is undefined, such as the skewness of a region of one grey value."""


def region_features(image: Array, mask: BoolArray) -> Features:
    """Return the features of `NAMES` for the pixels of a grey or RGB picture that `mask` selects."""
    if mask.shape != image.shape[:2]:
        raise InputError(f"the mask is {mask.shape} and the picture {image.shape[:2]}; give them one size")
    left, top, width, height = cv2.boundingRect((mask != 0).view(np.uint8))
    if not width:
        raise InputError("the mask is empty, so there is no region to describe; segment the picture first")
    box = np.s_[
        max(0, top - SURROUND_PX) : top + height + SURROUND_PX,
        max(0, left - SURROUND_PX) : left + width + SURROUND_PX,
    ]
    grey, inside = np.atleast_3d(image[box]).mean(axis=2, dtype=np.float64), mask[box] != 0
    values = (*_colour(grey, inside), *_texture(grey, inside), *_shape(inside))
    return {name: None if value is None else float(value) for name, value in zip(NAMES, values, strict=True)}


def _colour(grey: Array, inside: BoolArray) -> tuple[float | None, ...]:
    """Local intensity is the region's mean less that of its surround. A normal curve has kurtosis 3."""
    values = grey[inside]
    mean, deviation = values.mean(), values.std()
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * SURROUND_PX + 1,) * 2)
    surround = grey[(cv2.dilate(inside.view(np.uint8), disc) > 0) & ~inside]
    local = mean - surround.mean() if surround.size else None
    if not np.ptp(values):
        return mean, 0, None, local, None
    scores = (values - mean) / deviation
    return mean, deviation, np.mean(scores**3), local, np.mean(scores**4)


def _texture(grey: Array, inside: BoolArray) -> tuple[float | None, ...]:
    """Haralick's features of neighbours in four directions, counting only pairs within the region."""
    low, spread = grey[inside].min(), np.ptp(grey[inside]) or 1
    levels = np.clip((grey - low) / spread * GREY_LEVELS, 0, GREY_LEVELS - 1).astype(np.intp)
    padded = np.pad(np.where(inside, levels, -1), 1, constant_values=-1)
    rows, columns = np.nonzero(padded >= 0)
    first = np.tile(padded[rows, columns], 4)
    second = np.concatenate([padded[rows + y, columns + x] for y, x in ((0, 1), (1, 1), (1, 0), (1, -1))])
    pairs = (first * GREY_LEVELS + second)[second >= 0]
    if not pairs.size:
        return None, None, None, None
    counts = np.bincount(pairs, minlength=GREY_LEVELS**2).reshape(GREY_LEVELS, GREY_LEVELS)
    share = (counts + counts.T) / (2 * pairs.size)
    i, j = np.indices(share.shape) - np.sum(share * np.arange(GREY_LEVELS))
    variance = np.sum(share * i * i)
    return (
        np.sum(share[share > 0] * np.log2(1 / share[share > 0])),
        np.sum(share * i * j) / variance if variance > 1e-12 else None,
        np.sum(share / (1 + (i - j) ** 2)),
        np.sum(share**2),
    )


def _shape(inside: BoolArray) -> tuple[float | None, ...]:
    """Diameter and length are those of the straight band with the region's area and perimeter."""
    points = np.argwhere(inside)[:, ::-1].astype(np.float32)
    area, centred = len(points), points - points.mean(axis=0, dtype=np.float64)
    (xx, xy), (_, yy) = centred.T @ centred / area
    minor, major = np.linalg.eigvalsh([[xx, xy], [xy, yy]]).clip(0)
    outlines, _ = cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    # Outlines run through pixel centres in steps: straighten the steps, and add the outer half pixel.
    perimeter = sum(cv2.arcLength(cv2.approxPolyDP(each, 1, True), True) + math.pi for each in outlines)
    hull = cv2.convexHull(points)
    hull_perimeter = cv2.arcLength(hull, True) + math.pi
    hull_area = cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2 + 1
    length = (perimeter + math.sqrt(max(0, perimeter**2 - 16 * area))) / 4
    return (
        area / length,
        area,
        math.degrees(math.atan2(2 * xy, xx - yy) / 2) % 180 if major - minor > 1e-9 else None,
        length,
        math.sqrt(1 - minor / major) if major else None,
        min(1, 4 * math.pi * area / perimeter**2),
        math.pi * np.max(np.sum(centred**2, axis=1)) / area,
        min(1, hull_perimeter / perimeter),
        min(1, area / hull_area),
    )
