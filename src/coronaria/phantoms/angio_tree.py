"""The geometry of a simulated coronary tree, in millimetres on the picture's plane."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from coronaria.arrays import FloatArray
from coronaria.lumen.path import arc_length, normals, resample, smooth

Side = Literal["left", "right", "tube"]
"""The left or right coronary tree, or a plain tube with few branches, as in a bench phantom."""

STEP_MM = 0.15
MURRAY_EXPONENT = 3.0
"""A parent's diameter to this power is the sum of its daughters' (Murray, PNAS 12:207, 1926)."""
THINNEST_MM = 0.45

# Courses through a field whose side is 1, as seen in the usual projections, the ostium first.
_RIGHT_COURSES = (
    ((0.42, 0.2), (0.28, 0.22), (0.18, 0.42), (0.2, 0.66), (0.36, 0.8), (0.6, 0.76), (0.84, 0.62)),
    ((0.4, 0.14), (0.42, 0.28), (0.36, 0.5), (0.3, 0.7), (0.42, 0.82), (0.64, 0.84), (0.86, 0.8)),
    ((0.3, 0.16), (0.16, 0.26), (0.14, 0.5), (0.28, 0.64), (0.5, 0.56), (0.68, 0.44), (0.88, 0.5)),
)
_LEFT_COURSES = (
    ((0.2, 0.26), (0.32, 0.22), (0.5, 0.2), (0.7, 0.3), (0.84, 0.52), (0.86, 0.8)),
    ((0.24, 0.16), (0.36, 0.16), (0.48, 0.3), (0.56, 0.52), (0.66, 0.72), (0.7, 0.9)),
    ((0.36, 0.14), (0.46, 0.2), (0.42, 0.36), (0.36, 0.56), (0.38, 0.74), (0.46, 0.9)),
)
_CIRCUMFLEX_COURSES = (
    ((0, 0), (0.0, 0.14), (-0.02, 0.32), (0.08, 0.5), (0.26, 0.62)),
    ((0, 0), (-0.05, 0.12), (-0.14, 0.28), (-0.14, 0.48), (-0.04, 0.64)),
    ((0, 0), (0.14, 0.03), (0.28, 0.14), (0.36, 0.34), (0.34, 0.56)),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Tube:
    """A vessel or a catheter of circular cross-section, sampled every `STEP_MM` from its proximal end."""

    axis_mm: FloatArray
    reference_mm: FloatArray
    """The diameter that it would have in health."""
    diameter_mm: FloatArray
    parent: int | None = None
    origin: int = 0
    """The parent's point from which it starts."""
    travelled_mm: float = 0.0
    """From the ostium to its start."""


def grow_tree(rng: np.random.Generator, side: Side, field_mm: float) -> list[Tube]:
    """Return the arteries, each after its parent."""
    if side == "tube":
        return _grow_tube(rng, field_mm)
    view = rng.integers(3)
    turn = rng.normal(0, 0.16)
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    extent_mm = min(field_mm, rng.uniform(120, 165)) * rng.uniform(0.85, 1.02)
    tortuosity = rng.uniform(0.4, 2.2)

    def course(points: FloatArray) -> FloatArray:
        jittered = points + rng.normal(0, 0.018, points.shape)
        return _wind(rng, jittered @ rotation * extent_mm, tortuosity)

    main = np.array((_LEFT_COURSES if side == "left" else _RIGHT_COURSES)[view]) - 0.5
    axis = course(main) + field_mm * (0.5 + rng.normal(0, 0.02, 2))
    tubes = [_tube(axis, rng.uniform(3.8, 5.0) if side == "left" else rng.uniform(3.0, 4.4), rng)]
    if side == "left":
        circumflex = course(np.array(_CIRCUMFLEX_COURSES[view]))
        _attach(tubes, 0, round(rng.uniform(9, 17) / STEP_MM), circumflex, rng.uniform(0.68, 0.78), rng)
    for parent in range(len(tubes)):
        _sprout(tubes, parent, int(rng.integers(3, 6)), tortuosity, rng)
    for parent in range(1 + (side == "left"), len(tubes)):
        _sprout(tubes, parent, int(rng.integers(0, 3)), tortuosity, rng)
    return tubes


def lay_catheter(rng: np.random.Generator, artery: Tube, field_mm: float) -> Tube:
    """Return a catheter of 5 to 7 French that runs from the ostium round the aortic root and out."""
    tip = artery.axis_mm[0]
    back = tip - artery.axis_mm[20]
    back /= np.linalg.norm(back)
    bend = tip + back * rng.uniform(10, 24) + (0, rng.uniform(0, 14))
    outward = np.sign(back[0]) * rng.uniform(2, 14)
    rise = np.array([bend[0] + outward, tip[1] - 16])
    course = np.array(
        [tip - back, tip + back * 6, bend, rise, np.add(rise, (rng.normal(0, 25), -field_mm / 2))]
    )
    axis = resample(smooth(resample(course, STEP_MM), 3.5 / STEP_MM), STEP_MM)
    diameter = np.full(len(axis), rng.integers(5, 8) / 3)
    return Tube(axis_mm=axis, reference_mm=diameter, diameter_mm=diameter)


def _grow_tube(rng: np.random.Generator, field_mm: float) -> list[Tube]:
    """Return a straight or waving tube at any angle, which ends bluntly or leaves the picture."""
    along = np.linspace(-rng.uniform(0.3, 0.75), rng.uniform(0.3, 0.75), 200)
    wave = max(0, rng.uniform(-0.04, 0.13)) * np.sin(along * rng.uniform(2, 10) + rng.uniform(0, 7))
    turned = (along + 1j * (wave + rng.normal(0, 0.08))) * np.exp(2j * np.pi * rng.random())
    axis = resample((np.column_stack([turned.real, turned.imag]) + 0.5) * field_mm, STEP_MM)
    diameter = rng.uniform(2.2, 5) * np.linspace(1, min(1, rng.uniform(0.55, 1.2)), len(axis))
    tubes = [Tube(axis_mm=axis, reference_mm=diameter, diameter_mm=diameter)]
    _sprout(tubes, 0, max(0, int(rng.integers(-2, 4))), rng.uniform(0, 0.6), rng)
    return tubes


def _wind(rng: np.random.Generator, corners: FloatArray, tortuosity: float) -> FloatArray:
    """Round a polygon into a curve that winds more towards its end."""
    axis = smooth(resample(corners, 1.0), 6.0)
    along = arc_length(axis)
    waves = sum(
        rng.uniform(0, 0.045) * length * np.sin(2 * np.pi * along / length + rng.uniform(0, 7))
        for length in rng.uniform((13, 22), (22, 45))
    )
    swing = tortuosity * waves * np.minimum(along / 15, 1) * (0.4 + along / along[-1])
    return resample(smooth(resample(axis + normals(axis) * swing[:, None], STEP_MM), 6.0), STEP_MM)


def _tube(axis: FloatArray, diameter_mm: float, rng: np.random.Generator) -> Tube:
    share = np.linspace(0, 1, len(axis))
    fade = np.clip((share - 0.72) / 0.28, 0, 1) ** 1.5
    diameter = diameter_mm * (1 - rng.uniform(0.15, 0.35) * share) * (1 - fade) + THINNEST_MM * fade
    return Tube(axis_mm=axis, reference_mm=diameter, diameter_mm=diameter)


def _attach(
    tubes: list[Tube], parent: int, origin: int, axis: FloatArray, ratio: float, rng: np.random.Generator
) -> None:
    """Add a daughter of `ratio` times its parent's diameter, and narrow the parent beyond it."""
    mother = tubes[parent]
    daughter = _tube(axis - axis[0] + mother.axis_mm[origin], mother.reference_mm[origin] * ratio, rng)
    travelled_mm = mother.travelled_mm + origin * STEP_MM
    tubes.append(replace(daughter, parent=parent, origin=origin, travelled_mm=travelled_mm))
    beyond = np.clip((np.arange(len(mother.axis_mm)) - origin) * STEP_MM / 3, 0, 1)
    step = 1 - beyond * (1 - (1 - ratio**MURRAY_EXPONENT) ** (1 / MURRAY_EXPONENT))
    diameter = mother.reference_mm * step
    tubes[parent] = replace(mother, reference_mm=diameter, diameter_mm=diameter)


def _sprout(tubes: list[Tube], parent: int, count: int, tortuosity: float, rng: np.random.Generator) -> None:
    """Add side branches, which mostly leave to alternate sides and bend back along their parent."""
    axis = tubes[parent].axis_mm
    hand = rng.choice([-1, 1])
    for share in 0.18 + 0.62 * (np.arange(count) + rng.uniform(0.1, 0.9, count)) / max(count, 1):
        origin = int(share * len(axis))
        hand = -hand if rng.random() < 0.7 else hand
        ratio = rng.uniform(0.35, 0.68)
        length_mm = max(10, tubes[parent].reference_mm[origin] * ratio * rng.uniform(20, 36))
        dx, dy = axis[origin + 5] - axis[origin]
        headings = np.arctan2(dy, dx) + hand * (
            rng.uniform(0.65, 1.4) - rng.uniform(0, 0.7) * np.linspace(0, 1, 4)
        )
        steps = np.column_stack([np.cos(headings), np.sin(headings)]) * length_mm / 4
        course = np.vstack([(0, 0), np.cumsum(steps, axis=0)])
        _attach(tubes, parent, origin, _wind(rng, course, tortuosity), ratio, rng)
