"""The anatomy of one simulated cross-section. Lengths are in millimetres and angles in radians."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from coronaria.arrays import FloatArray

ANGLES = np.arange(1024) * (2 * np.pi / 1024)
"""About the lumen's centre, clockwise on screen from three o'clock."""

CATHETER_RADIUS_MM = 0.45
"""Of a 2.7 French imaging catheter."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Plaque:
    """Lipid or calcium under a cap that is thinnest in the middle of its arc."""

    angle: float
    arc: float
    cap_mm: float
    shoulder_mm: float = 0.15
    """How much thicker the cap is at the ends of the arc."""
    depth_mm: float = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Hollow:
    """A side branch or a microvessel: an ellipse whose centre lies `depth_mm` behind the lumen's edge."""

    angle: float
    depth_mm: float
    along_mm: float
    """The half-axis along the wall."""
    across_mm: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Section:
    radius_mm: FloatArray
    """Of the lumen, at each of `ANGLES`."""
    intima_mm: FloatArray
    catheter_mm: tuple[float, float] = (0.0, 0.0)
    """From the lumen's centre."""
    wire_angle: float | None = None
    """About the catheter."""
    lipids: tuple[Plaque, ...] = ()
    calcium: tuple[Plaque, ...] = ()
    branch: Hollow | None = None
    vasa: tuple[Hollow, ...] = ()
    struts: int = 0
    strut_depth_mm: float = 0.0
    """Behind the lumen's edge; negative where a stent stands off the wall."""
    blood: float = 0.0
    """From 0, a clear lumen, to 1, a full one."""
    in_guide: bool = False
    beyond_tip: "Section | None" = None
    """The artery that shows on some A-lines of the frame in which the guide catheter begins."""

    @property
    def area_mm2(self) -> float:
        """Of the lumen without its side branch."""
        return float(np.pi * np.mean(self.radius_mm**2))


def turn_from(angles: FloatArray, angle: float) -> FloatArray:
    """Return the signed difference, from -pi to pi."""
    return (angles - angle + np.pi) % (2 * np.pi) - np.pi


def ripple(rng: Generator, angles: FloatArray, first: int, last: int) -> FloatArray:
    """Return a random periodic curve of about unit size, made of those harmonics."""
    orders = np.arange(first, last + 1)[:, None]
    weights = rng.normal(size=orders.shape) / orders
    waves = weights * np.cos(orders * angles + rng.uniform(0, 2 * np.pi, orders.shape))
    return np.asarray(waves.sum(axis=0) / np.sqrt(np.sum(0.5 / orders**2)), np.float32)


def ellipse(radius_mm: float, ratio: float = 1.0, tilt: float = 0.0) -> FloatArray:
    """Return the radii of an ellipse with the area of that circle."""
    stretch = np.sqrt(np.cos(ANGLES - tilt) ** 2 / ratio + np.sin(ANGLES - tilt) ** 2 * ratio)
    return np.asarray(radius_mm / stretch)


def bump(angle: float, arc: float) -> FloatArray:
    """Return 1 in the middle of an arc, falling smoothly beyond its ends."""
    return np.exp(-((turn_from(ANGLES, angle) / (0.7 * arc)) ** 4))


def place_catheter(radius_mm: FloatArray, angle: float, reach: float) -> tuple[float, float]:
    """Move the catheter from the centre towards `angle`, by a share of the way to touching the wall."""
    wall = radius_mm[::8] * np.exp(1j * ANGLES[::8])
    path = np.linspace(0, radius_mm.max(), 60) * np.exp(1j * angle)
    touching = np.abs(wall - path[:, None]).min(axis=1) < CATHETER_RADIUS_MM
    place = path[max(0, int(touching.argmax()) - 1)] * reach
    return float(place.real), float(place.imag)


def random_section(rng: Generator, field_radius_mm: float) -> Section:
    """Draw a healthy or diseased artery, or now and then the inside of a guide catheter."""
    wire_angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.92 else None
    blood = rng.choice([0, rng.uniform(0, 0.3), rng.uniform(0.3, 1)], p=[0.62, 0.26, 0.12])
    if rng.random() < 0.08:
        radius = ellipse(rng.uniform(0.7, 1.15), 1 + rng.exponential(0.05), rng.uniform(0, np.pi))
        artery = Section(
            radius_mm=ellipse(rng.uniform(1.7, 2.2), 1.2), intima_mm=ellipse(0.3), wire_angle=wire_angle
        )
        return Section(
            radius_mm=radius,
            intima_mm=np.zeros_like(radius),
            catheter_mm=place_catheter(radius, rng.uniform(0, 2 * np.pi), rng.uniform(0.3, 1)),
            wire_angle=wire_angle,
            blood=blood,
            in_guide=True,
            beyond_tip=artery if rng.random() < 0.3 else None,
        )

    size = rng.uniform(0.55, min(2.6, 0.68 * field_radius_mm))
    lipids = tuple(_random_lipid(rng) for _ in range(rng.choice(3, p=[0.45, 0.45, 0.1])))
    calcium = tuple(_random_calcium(rng) for _ in range(rng.choice(3, p=[0.8, 0.15, 0.05])))
    radius = ellipse(size, 1 + rng.exponential(0.16), rng.uniform(0, np.pi))
    radius = radius * np.exp(min(0.07, rng.exponential(0.02)) * ripple(rng, ANGLES, 3, 6))
    radius += min(0.025, rng.exponential(0.005)) * ripple(rng, ANGLES, 7, 30)
    intima = rng.uniform(0.05, 0.35) * np.exp(0.25 * ripple(rng, ANGLES, 1, 4))
    intima = intima + rng.choice([0, rng.uniform(0.1, 1.2)]) * bump(rng.uniform(0, 7), rng.uniform(1, 5))
    for plaque in (*lipids, *calcium):
        intima = np.maximum(intima, (plaque.cap_mm + plaque.depth_mm) * bump(plaque.angle, 1.2 * plaque.arc))
        radius *= 1 - rng.uniform(0, 0.18) * bump(plaque.angle, 0.6 * plaque.arc)
    if rng.random() < 0.08:  # A thrombus or a nodule.
        lump = bump(rng.uniform(0, 7), rng.uniform(0.15, 0.7)) * (1 + 0.25 * ripple(rng, ANGLES, 8, 30))
        radius -= rng.uniform(0.1, 0.35) * size * lump
    radius = np.maximum(radius, CATHETER_RADIUS_MM + 0.02)
    stented = rng.random() < 0.08
    return Section(
        radius_mm=radius,
        intima_mm=intima,
        catheter_mm=place_catheter(radius, rng.uniform(0, 2 * np.pi), min(1, rng.uniform(0.1, 1.35))),
        wire_angle=wire_angle,
        lipids=lipids,
        calcium=calcium,
        branch=_random_branch(rng) if rng.random() < 0.2 else None,
        vasa=_random_vasa(rng) if rng.random() < 0.3 else (),
        struts=int(rng.integers(6, 18)) if stented else 0,
        strut_depth_mm=rng.choice([rng.uniform(-0.15, 0), rng.uniform(0, 0.5)]),
        blood=blood,
    )


def _random_lipid(rng: Generator) -> Plaque:
    return Plaque(
        angle=rng.uniform(0, 2 * np.pi),
        arc=np.radians(min(340, 35 + rng.gamma(2.2, 42))),
        cap_mm=rng.choice([rng.uniform(0.035, 0.12), rng.uniform(0.1, 0.42)], p=[0.35, 0.65]),
        shoulder_mm=rng.uniform(0.03, 0.3),
        depth_mm=rng.uniform(0.7, 1.2),
    )


def _random_calcium(rng: Generator) -> Plaque:
    return Plaque(
        angle=rng.uniform(0, 2 * np.pi),
        arc=np.radians(rng.uniform(20, 150)),
        cap_mm=rng.uniform(0.03, 0.4),
        depth_mm=rng.uniform(0.2, 1.1),
    )


def _random_branch(rng: Generator) -> Hollow:
    along = rng.uniform(0.15, 0.9)
    across = along * rng.uniform(0.8, 2.5)
    depth = across * rng.uniform(0.1, 1.2)
    if rng.random() < 0.4:  # One that leaves at a right angle, so that its far wall is out of sight.
        along, across, depth = rng.uniform(0.5, 1.2), 2.0, rng.uniform(1.3, 1.9)
    return Hollow(angle=rng.uniform(0, 2 * np.pi), depth_mm=depth, along_mm=along, across_mm=across)


def _random_vasa(rng: Generator) -> tuple[Hollow, ...]:
    angle, depth = rng.uniform(0, 2 * np.pi), rng.uniform(0.18, 0.6)
    return tuple(
        Hollow(
            angle=angle + rng.normal(0, 0.5),
            depth_mm=depth * rng.uniform(0.85, 1.3),
            along_mm=across * rng.uniform(1, 2.6),
            across_mm=across,
        )
        for across in rng.uniform(0.02, 0.07, rng.integers(1, 5))
    )
