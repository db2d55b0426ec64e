"""Tubes of known width, made without the package's own simulator."""

import numpy as np
from scipy import ndimage

from coronaria.results.calibration import Calibration
from coronaria.scans.scan import Scan

FINE = 3


def radius_mm(along_mm, lesions, first=1.9, taper=0.006):
    """`lesions` are pairs of a place and a percentage."""
    radius = first - taper * along_mm
    for at, percent in lesions:
        radius = radius * (1 - percent / 100 * np.exp(-(((along_mm - at) / 4) ** 2)))
    return radius


def reformat(lesions=(), *, pixel=0.35, blur=0.35, noise=15, bend=8, calcium=(), flat=False, seed=0, **shape):
    """Return a picture in HU of a tube that runs down 110 mm. A `flat` one is a band, not a cut cylinder."""
    step = pixel / FINE
    y, x = (np.arange(round(size / pixel) * FINE) * step - step * (FINE // 2) for size in (110, 50))
    along = y[:, None]
    across = (x - 25 - bend * np.sin(along / 18)) / np.hypot(1, bend / 18 * np.cos(along / 18))
    radius, healthy = radius_mm(along, lesions, **shape), radius_mm(along, (), **shape)
    depths = [0.0] if flat else np.linspace(-2.4, 2.4, 17) * blur
    weights = np.exp(-np.square(depths) / blur**2 / 2)
    hu = np.zeros(across.shape)
    for depth, weight in zip(depths, weights / weights.sum(), strict=True):
        distance = np.hypot(across, depth)
        plane = np.where(distance < radius, 430, np.where(distance < healthy, 60, -70))
        for at in calcium:
            plane[(np.hypot(across - radius - 0.5, depth) < 0.5) & (abs(along - at) < 3)] = 1200
        hu += weight * plane
    hu = ndimage.gaussian_filter(hu, blur / step)[FINE // 2 :: FINE, FINE // 2 :: FINE]
    return (hu + np.random.default_rng(seed).normal(0, noise, hu.shape)).astype(np.int16)


def scan_of(pictures, pixel=0.35, **fields):
    calibration = Calibration(mm_per_pixel=pixel, source="user") if pixel else Calibration()
    fields = {"modality": "ct", "in_hounsfield": True, "calibration": calibration} | fields
    return Scan(frames=list(pictures), **fields)


def volume(lesions=(), *, voxel=0.45, length=70, end=None, seed=0):
    """Return a straight tube along the slices, in HU, and its mask; both stop at `end`."""
    z = np.arange(round(length / voxel))[:, None, None] * voxel
    x = (np.arange(45 * FINE) - 45 * FINE // 2) * voxel / FINE
    distance, present = np.hypot(x[:, None], x), z < (end or length)
    lumen = (distance < radius_mm(z, lesions)) & present
    hu = np.where(lumen, 430, np.where(distance < radius_mm(z, ()), 60, -70)).astype(np.float32)
    coarse = (slice(None), slice(FINE // 2, None, FINE), slice(FINE // 2, None, FINE))
    hu = ndimage.gaussian_filter(hu, np.array([1, FINE, FINE]) * 0.35 / voxel)[coarse]
    return (hu + np.random.default_rng(seed).normal(0, 15, hu.shape)).astype(np.int16), lumen[coarse]
