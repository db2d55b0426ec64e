"""Simulated pictures that are not coronary angiograms, from which the network learns to say so."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from coronaria.arrays import ByteArray, FloatArray
from coronaria.phantoms.angio_background import draw_background

SIZE = 512


def impostor(seed: int) -> ByteArray:
    """Return noise, clutter with a photograph's statistics, a page of text or the arteries of a brain."""
    rng = np.random.default_rng(seed)
    draw: Callable[[Generator], FloatArray] = (noise, clutter, text, cerebral, cerebral)[seed % 5]
    return np.asarray(np.clip(draw(rng) * 255, 0, 255), np.uint8)


def noise(rng: Generator) -> FloatArray:
    grain = cv2.GaussianBlur(rng.standard_normal((SIZE, SIZE), np.float32), (0, 0), 0.2 * 40 ** rng.random())
    return np.asarray(0.5 + 0.15 * grain / grain.std())


def clutter(rng: Generator) -> FloatArray:
    """Overlapping shapes of all sizes: the dead-leaves model of natural pictures."""
    picture = np.full((SIZE, SIZE), rng.integers(256), np.uint8)
    for radius in np.sort(np.minimum(6 / rng.random(rng.integers(30, 600)) ** 0.7, 250))[::-1]:
        corners = rng.uniform(0, SIZE, 2) + radius * rng.normal(size=(rng.integers(3, 12), 2))
        cv2.fillConvexPoly(
            picture, cv2.convexHull(corners.astype(np.int32)), int(rng.integers(256)), cv2.LINE_AA
        )
    blurred = cv2.GaussianBlur(picture.astype(np.float32) / 255, (0, 0), rng.uniform(0.3, 2))
    return np.asarray(blurred + rng.uniform(0, 0.5) * (noise(rng) - 0.5))


def text(rng: Generator) -> FloatArray:
    picture, height = np.zeros((SIZE, SIZE), np.uint8), int(rng.integers(12, 40))
    for row in range(height, int(rng.integers(SIZE // 3, SIZE)), height):
        line = "".join(rng.choice([*"abcdefghiklmnoprstuABCDEGMRT0123456789.:        "], rng.integers(5, 70)))
        cv2.putText(picture, line, (int(rng.integers(60)), row), cv2.FONT_HERSHEY_SIMPLEX, height / 36, 255)
    return np.asarray(np.abs(rng.integers(2) - picture / 255))


def cerebral(rng: Generator) -> FloatArray:
    """A thick stem that fans out into dozens of thin, winding arteries inside a skull."""
    depth = np.zeros((2 * SIZE, 2 * SIZE), np.uint8)
    winding, stem = rng.uniform(0.12, 0.3), rng.uniform(9, 24)
    growing = [(np.array([rng.uniform(0.7, 1.3), rng.uniform(1.6, 2)]) * SIZE, -np.pi / 2, stem)]
    for _ in range(rng.integers(70, 320)):
        start, heading, width = growing.pop(0)
        turns = np.convolve(rng.normal(0, winding, rng.integers(25, 70)), np.ones(5) / 2, "same")
        angles = heading + turns.cumsum() * 0.5 + turns * 2
        course = start + 4 * np.stack([np.cos(angles), np.sin(angles)], axis=1).cumsum(axis=0)
        cv2.polylines(depth, [course.astype(np.int32)], False, int(min(255, 40 + 14 * width)), round(width))
        growing += [
            (course[-1], heading + side * rng.uniform(0.1, 0.8), max(2, width * rng.uniform(0.6, 0.85)))
            for side in (-1, 1)
        ]
    arteries = cv2.GaussianBlur(cv2.resize(depth, (SIZE, SIZE), interpolation=cv2.INTER_AREA), (0, 0), 0.8)
    y, x = np.mgrid[-1 : 1 : SIZE * 1j, -1 : 1 : SIZE * 1j]
    reach = np.hypot(x / rng.uniform(0.8, 1.3), (y - rng.uniform(0, 0.3)) / rng.uniform(0.9, 1.3))
    skull = np.exp(-rng.uniform(0, 1.6) * np.sqrt(np.clip(1 - reach**2, 0, 1)) - rng.uniform(0, 0.5) * y)
    picture = (
        skull * draw_background(rng, SIZE) ** rng.random() * np.exp(-rng.uniform(0.4, 1) * arteries / 255)
    )
    field = np.hypot(x, y) < rng.choice([1, 1.15, 2])
    return np.asarray(field * (picture / picture.max() + rng.normal(0, 0.008, picture.shape)))
