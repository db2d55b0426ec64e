"""A chest without contrast, as an X-ray picture."""

import cv2
import numpy as np

from coronaria.arrays import FloatArray

_DRAWN_PX = 256


def draw_background(rng: np.random.Generator, size: int) -> FloatArray:
    """Return brightness from 0 to 1, with soft tissue, ribs, a spine and a diaphragm."""
    y, x = np.mgrid[0 : 1 : _DRAWN_PX * 1j, 0 : 1 : _DRAWN_PX * 1j].astype(np.float32)

    def inside(depth: FloatArray, softness: float) -> FloatArray:
        return np.asarray(0.5 + 0.5 * np.tanh(depth / softness))

    shade = np.zeros_like(x)
    for cells, strength in ((4, 0.1), (10, 0.04), (32, 0.015), (90, 0.008)):
        grain = rng.normal(0, strength * rng.uniform(0.3, 1.3), (cells, cells)).astype(np.float32)
        shade += cv2.resize(grain, x.shape, interpolation=cv2.INTER_CUBIC)
    heart = np.hypot(x - rng.uniform(0.3, 0.6), y - rng.uniform(0.5, 0.7))
    shade += rng.uniform(0, 0.25) * inside(rng.uniform(0.4, 0.55) - heart, 0.04)
    dome = y - rng.uniform(0.65, 1.1) - rng.uniform(0.3, 1.2) * (x - rng.random()) ** 2
    shade += rng.uniform(0.1, 0.45) * inside(dome, rng.uniform(0.008, 0.04))
    for _ in range(2):
        across = y + rng.uniform(-0.8, 0.8) * x + rng.uniform(-0.5, 0.5) * x * x
        rib = np.sin(2 * np.pi * (across * rng.uniform(3, 5) + rng.random()))
        shade += rng.uniform(0, 0.09) * inside(rib - 0.3, 0.15) * (1.3 - 0.5 * rib)
    vertebra = np.sin(2 * np.pi * (y * rng.uniform(4, 6) + rng.random()))
    spine = rng.uniform(0.08, 0.13) + 0.012 * vertebra - np.abs(x - rng.random() - rng.normal(0, 0.06) * y)
    shade += rng.uniform(0, 0.22) * inside(spine, 0.008) * (1 - 0.6 * inside(vertebra - 0.85, 0.1))
    brightness = np.exp(np.median(shade[::8, ::8]) - shade) * rng.uniform(0.42, 0.68)
    compressed = np.tanh(brightness * 1.1).astype(np.float32)
    return np.asarray(cv2.resize(compressed, (size, size), interpolation=cv2.INTER_CUBIC), np.float32)


def draw_shutters(rng: np.random.Generator, size: int) -> FloatArray:
    """Return the share of the beam that passes the collimator; half of the pictures have none."""
    passed = np.ones((size, size), np.float32)
    if rng.random() < 0.5:
        top, bottom, left, right = (rng.uniform(0.005, 0.05, 4) * size).astype(int)
        passed[:] = rng.uniform(0.02, 0.25)
        passed[top : size - bottom, left : size - right] = 1
    return np.asarray(cv2.GaussianBlur(passed, (0, 0), rng.uniform(0.5, 2)), np.float32)
