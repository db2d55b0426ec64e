"""A reformat as it reaches us: windowed, turned, framed and written on by a workstation."""

import string
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from coronaria.arrays import ByteArray, FloatArray
from coronaria.phantoms.ct_views import View

_LETTERS = list(string.ascii_letters + string.digits * 2 + " :./%" * 3)


def draw_window(rng: Generator, lumen_hu: float) -> tuple[float, float]:
    """Return black and white in HU: mostly a vascular window, at times a very wide or a saturating one."""
    kind = rng.random()
    if kind < 0.2:
        return rng.uniform(-1500, -800), rng.uniform(1000, 3000)
    if kind < 0.4:
        return rng.uniform(-250, -60), lumen_hu * rng.uniform(0.55, 1.05)
    return rng.uniform(-500, -80), lumen_hu * rng.uniform(1.15, 2.6)


def windowed(hu: FloatArray, window: tuple[float, float]) -> ByteArray:
    low, high = window
    return np.asarray(np.rint(np.clip((hu - low) / (high - low), 0, 1) * 255), np.uint8)


def turned(view: View, angle_deg: float, fill: float) -> View:
    """Rotate a view with its truth, onto a canvas that holds all of it."""
    rows, columns = view.hu.shape
    matrix = cv2.getRotationMatrix2D((0, 0), angle_deg, 1)
    corners = np.array([[0, 0], [columns - 1, 0], [0, rows - 1], [columns - 1, rows - 1]]) @ matrix[:, :2].T
    matrix[:, 2] = -corners.min(axis=0)
    size = (np.rint(np.ptp(corners, axis=0)).astype(int) + 1).tolist()
    return replace(
        view,
        hu=cv2.warpAffine(view.hu, matrix, size, flags=cv2.INTER_CUBIC, borderValue=fill),  # type: ignore[arg-type]
        labels={
            name: cv2.warpAffine(label, matrix, size, flags=cv2.INTER_NEAREST)  # type: ignore[misc]
            for name, label in view.labels.items()
        },
        centreline_px=view.centreline_px @ matrix[:, :2].T + matrix[:, 2],
    )


def captured(rng: Generator, view: View, lumen_hu: float) -> ByteArray:
    """Return a screen capture of the view, pixel for pixel in the same place."""
    picture = windowed(view.hu, draw_window(rng, lumen_hu))
    if rng.random() < 0.3:
        picture = (255 * (np.arange(256) / 255) ** rng.uniform(0.7, 1.4)).astype(np.uint8)[picture]
    if rng.random() < 0.45:
        annotate(rng, picture)
    if rng.random() < 0.08:
        line = np.rint(view.centreline_px[::5]).astype(np.int32)
        cv2.polylines(picture, [line], False, int(rng.integers(60, 256)), 1, cv2.LINE_AA)
    if rng.random() < 0.2:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 95))]
        picture = np.asarray(cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], 0), np.uint8)
    return picture


def annotate(rng: Generator, picture: ByteArray) -> None:
    """Write text, rulers, frames and arrows on a picture."""
    size = np.array(picture.shape[::-1])
    for _ in range(rng.integers(1, 9)):
        grey, kind, width = int(rng.integers(150, 256)), rng.random(), int(rng.choice([1, 1, 1, 2, 3]))
        start = rng.beta(0.4, 0.4, 2) * size
        if kind < 0.6:
            text = "".join(rng.choice(_LETTERS, rng.integers(1, 18)))
            corner = (start - [15, 0]).astype(int).tolist()
            cv2.putText(picture, text, corner, 0, rng.uniform(0.25, 0.7), grey, min(width, 2), cv2.LINE_AA)
            continue
        reach = rng.normal(0, 25, 2) if kind < 0.7 else np.eye(2)[rng.integers(2)] * rng.normal(0, 0.6) * size
        ends = np.array([start, start + reach]).astype(int).tolist()
        if kind < 0.7:
            cv2.arrowedLine(picture, *ends, grey, width, cv2.LINE_AA, tipLength=0.3)  # type: ignore[call-overload]
        else:
            cv2.line(picture, *ends, grey, width)  # type: ignore[call-overload]
            for tick in np.linspace(start, start + reach, 11).astype(int)[: 11 * (kind < 0.85)]:
                cv2.line(picture, tick.tolist(), (tick + 5 * (reach == 0)).tolist(), grey)
