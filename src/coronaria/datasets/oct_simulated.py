"""Simulated OCT frames as samples: any anatomy, field of view and export, and pictures that are not OCT."""

from functools import lru_cache, partial
from math import nan

import cv2
import numpy as np
from numpy.random import Generator

from coronaria.arrays import Array, ByteArray
from coronaria.datasets.samples import SIMULATED, UNKNOWN, LabelledSet, Sample
from coronaria.phantoms.impostors import impostor
from coronaria.phantoms.oct_display import Display
from coronaria.phantoms.oct_section import Section, random_section
from coronaria.phantoms.oct_signal import simulate_lines
from coronaria.results.oct import CAP, LIPID, TARGETS, VASA

FRAMES, NOT_OCT = "simulated OCT", "simulated pictures that are not OCT"
CLEAR_BLOOD, SPOILING_BLOOD = 0.3, 0.5
"""Of `Section.blood`. Between the two, a reader could go either way."""


def simulated_set(count: int, seed: int = 0) -> LabelledSet:
    """Return that many frames, and a twelfth as many other pictures. Each is rendered when it is read."""
    frames = [_sample((seed, index)) for index in range(count)]
    others = [
        Sample(
            name=f"not OCT {index}",
            source=NOT_OCT,
            split="train",
            targets=frozenset(),
            read_image=partial(_not_oct, (seed, index)),
            read_labels=dict,
            picture_labels={"oct": 0},
        )
        for index in range(max(1, count // 12))
    ]
    return LabelledSet(
        name=FRAMES, samples=(*frames, *others), targets=(), labels=SIMULATED, terms="Apache-2.0"
    )


def _draw(key: tuple[int, int]) -> tuple[Section, Display, Generator]:
    rng = np.random.default_rng(key)
    display = Display(
        size=int(rng.choice([256, 384, 512, 512, 704, 750, 750])),
        field_mm=rng.choice([5, 7, 7, 10, rng.uniform(4.5, 11)]).item(),
        orange=rng.random() < 0.65,
        cut_angle=rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else None,
    )
    return random_section(rng, display.field_mm / 2), display, rng


def _sample(key: tuple[int, int]) -> Sample:
    section, display, _ = _draw(key)
    blood = 0 if section.blood < CLEAR_BLOOD else 1 if section.blood > SPOILING_BLOOD else nan
    return Sample(
        name=f"simulated {key[1]}",
        source=FRAMES,
        split="train",
        targets=frozenset(TARGETS),
        read_image=lambda: _render(key)[0],
        read_labels=lambda: _render(key)[1],
        mm_per_pixel=display.mm_per_pixel,
        picture_labels={"oct": 1, "guide_catheter": section.in_guide, "blood": blood},
    )


@lru_cache(maxsize=32)
def _render(key: tuple[int, int]) -> tuple[Array, dict[str, ByteArray]]:
    section, display, rng = _draw(key)
    lines = simulate_lines(section, display.field_mm / 2, rng)
    picture: Array = display.show(lines.signal)
    if rng.random() < 0.4:
        _, packed = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 96))])
        picture = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    hidden = lines.ambiguous | (section.blood > SPOILING_BLOOD)
    placed = display.place(
        np.where(hidden[:, None] & (lines.labels != 1), UNKNOWN, lines.labels), labels=True
    )
    labels = {target: (placed == value).astype(np.uint8) for value, target in enumerate(TARGETS, 1)}
    if hidden.any():
        for target in (CAP, LIPID, VASA):
            labels[target][placed == UNKNOWN] = UNKNOWN
    return picture, labels


def _not_oct(key: tuple[int, int]) -> Array:
    """Any other picture, raw A-lines, a negative, a frame with no signal, or one that is half lost."""
    section, display, rng = _draw(key)
    kind = rng.choice(["other", "other", "other", "raw", "negative", "empty", "cut"])
    if kind == "other":
        picture = impostor(int(rng.integers(2**32))) / 255
        return np.abs(rng.integers(2) - picture) ** rng.uniform(1, 4)
    signal = simulate_lines(section, display.field_mm / 2, rng).signal
    if kind == "raw":
        return np.ascontiguousarray(np.rot90(signal, int(rng.integers(4))))
    if kind == "negative":
        return 255 - display.show(signal)
    if kind == "cut":
        frame = display.show(signal)
        frame[int(rng.uniform(0.25, 0.5) * len(frame)) :] = rng.choice([0, 128])
        return frame
    return display.show(rng.random(signal.shape) * rng.choice([0, 0.1, 1]))
