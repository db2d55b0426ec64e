"""Which frames of a run are worth measuring, judged from small copies and without a network."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from coronaria.angio.canvas import brightness, resized
from coronaria.arrays import Array, BoolArray, FloatArray
from coronaria.errors import InputError
from coronaria.scans.scan import Scan

SMALL_PX = 171
WIDEST_VESSEL_PX = 11
BACKGROUND_SHARE = 0.35
"""Ridges fainter than this share of the run's strongest are lung, bone and noise."""
EMPTY = 0.5
"""A run in which no frame falls under this share of the fullest is full from start to end."""
FILLED = 0.85
"""A frame with this share of the fullest frame's contrast is a candidate."""
STILLNESS_WEIGHT, SPREAD_WEIGHT, SHARPNESS_WEIGHT = 0.12, 0.6, 0.4


@dataclass(frozen=True, slots=True)
class Run:
    """`merit` is highest for a full, sharp and still frame in which the tree is stretched out.

    The heart is largest, and almost at rest, at end-diastole.
    """

    filling: FloatArray
    merit: FloatArray
    damaged: tuple[int, ...]
    """Frames that cannot be decoded, counted from 1."""

    @classmethod
    def of(cls, scan: Scan, *, inverted: bool) -> Self:
        ridges = np.zeros((len(scan.frames), SMALL_PX, SMALL_PX), np.uint8)
        faults: dict[int, InputError] = {}
        for index in range(len(ridges)):
            try:
                ridges[index] = _ridges(brightness(scan.frames[index], inverted=inverted))
            except InputError as fault:
                faults[index] = fault
        if len(faults) == len(ridges):
            raise faults[0]
        sound = np.setdiff1d(np.arange(len(ridges)), list(faults))
        # What is there in nearly every frame is bone, the catheter or the field's edge, unless the run
        # is full throughout.
        for steady in (True, False):
            amount, spread, sharpness, motion = _describe(ridges[sound], without_steady=steady)
            if len(sound) > 3 and amount.min() < EMPTY * amount.max():
                break
        share = amount / max(amount.max(), 1e-9)
        merit = np.full(len(ridges), -np.inf)
        full = share >= FILLED * share.max()
        merit[sound] = (
            share
            - ~full
            + full
            * (
                SPREAD_WEIGHT * _relative(spread, full)
                + SHARPNESS_WEIGHT * _relative(sharpness, full)
                - STILLNESS_WEIGHT * _relative(motion, full)
            )
        )
        filling = np.interp(np.arange(len(ridges)), sound, share)
        return cls(filling, merit, tuple(index + 1 for index in faults))

    def candidates(self, count: int) -> list[int]:
        """Return the best frames that are not neighbours, counted from 1."""
        chosen: list[int] = []
        for index in np.argsort(-self.merit, kind="stable").tolist():
            near_best = not chosen or self.merit[index] > self.merit[chosen[0]] - 0.25
            if len(chosen) < count and near_best and all(abs(index - other) > 1 for other in chosen):
                chosen.append(index)
        return [index + 1 for index in chosen]


def _ridges(grey: FloatArray) -> FloatArray:
    """Return how much darker each pixel is than what lies on both sides of it, in 400ths."""
    small = resized(grey, (SMALL_PX, SMALL_PX))
    level = np.log(np.maximum(small, 0) + 0.15 * small.mean() + 1e-20)
    kernel = cv2.getStructuringElement(cv2.MORPH_RECT, (WIDEST_VESSEL_PX, WIDEST_VESSEL_PX))
    dark = cv2.morphologyEx(cv2.GaussianBlur(level, (3, 3), 0.6), cv2.MORPH_BLACKHAT, kernel)
    return np.asarray(np.minimum(dark * 400, 255))


def _describe(ridges: Array, *, without_steady: bool) -> FloatArray:
    """Return each frame's amount of vessel, its spread, its sharpness and its motion."""
    sampled = np.sort(ridges[:: len(ridges) // 24 + 1], axis=0)
    steady = sampled[len(sampled) // 6].astype(np.float32) * without_steady
    floor = BACKGROUND_SHARE * float(np.quantile(sampled[:, ::2, ::2] - steady[::2, ::2], 0.997)) + 2
    rows, earlier = [], None
    for frame in ridges:
        fresh = np.maximum(frame - steady - np.float32(floor), 0)
        # Capped, so that one dense cloud in the aorta does not outweigh the branches.
        vessel = np.minimum(fresh, np.float32(2 * floor))
        moments = cv2.moments(vessel)
        amount = moments["m00"] + 1e-9
        change = np.nan if earlier is None else cv2.norm(vessel, earlier, cv2.NORM_L1) / amount
        edges = cv2.norm(cv2.Laplacian(fresh, cv2.CV_32F), cv2.NORM_L1) / (fresh.sum() + 1e-9)
        rows.append((amount, ((moments["mu20"] + moments["mu02"]) / amount) ** 0.5, edges, change))
        earlier = vessel
    table = np.array(rows).T
    changes = table[3, 1:] if len(ridges) > 1 else np.ones(1)
    table[3] = (np.r_[changes[0], changes] + np.r_[changes, changes[-1]])[: len(ridges)] / 2
    return table


def _relative(values: FloatArray, among: BoolArray) -> FloatArray:
    return np.asarray(np.clip(values / (np.median(values[among]) + 1e-9) - 1, -0.5, 0.5))
