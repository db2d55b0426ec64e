"""What each sample of an artery's wall scatters back and absorbs, and what it truly is.

The ranges are set by eye against console exports: logarithms of amplitude, with fibrous tissue at 0.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from coronaria.arrays import Array, BoolArray, ByteArray, FloatArray
from coronaria.phantoms.oct_beam import DEPTHS, LINES, Beam, bell, edge
from coronaria.phantoms.oct_section import ANGLES, Hollow, Plaque, Section, ripple, turn_from

LABELLED_CORE_MM = 0.9
"""Lipid has no visible far edge; labels end it this far behind the cap, about where the signal ends."""
_SEEN_THROUGH_MM = 0.7
"""Calcium thicker than this shows no far edge either, and readers may take it for lipid."""


@dataclass(slots=True)
class Wall:
    """Changed in place as each part of the wall is added."""

    depth: FloatArray
    """Behind the main lumen's edge, at right angles to it."""
    turn: Array
    """About the lumen's centre."""
    filled: FloatArray
    """1 in tissue, 0 in a lumen."""
    backscatter: FloatArray
    attenuation: FloatArray
    """For each millimetre."""
    labels: ByteArray
    """1 to 4 in the order of the targets."""
    surface: Array
    """For each A-line, the first sample of the wall."""
    ambiguous: BoolArray
    """The A-lines on which plaque cannot be told."""

    def blend(self, share: FloatArray, backscatter: Array | float, attenuation: float) -> None:
        self.backscatter += share * (backscatter - self.backscatter)
        self.attenuation += share * (attenuation - self.attenuation)

    def at_surface(self, values: FloatArray) -> FloatArray:
        return values[np.arange(LINES), self.surface]


def build_wall(section: Section, beam: Beam) -> Wall:
    distance, turn = cv2.cartToPolar(beam.x + section.catheter_mm[0], beam.y + section.catheter_mm[1])
    radius = section.radius_mm
    rounded = np.fft.irfft(np.fft.rfft(radius)[:5], len(radius))
    slant = rounded / np.hypot(rounded, np.gradient(rounded, ANGLES))
    table = np.stack([radius, rounded, slant, section.intima_mm], axis=-1, dtype=np.float32)
    looked_up = cv2.remap(
        table[None],
        turn * (len(ANGLES) / (2 * np.pi)),
        0 * turn,
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_WRAP,
    )
    rim, deep_rim, slope, intima = cv2.split(looked_up)
    depth = (distance - rim) * slope
    depth += (rim - deep_rim) * np.clip(depth - 0.25, 0, 1)  # Deeper layers ignore the surface's ripples.

    nearest = depth
    if section.branch:
        other = _distance_from(section.branch, section, beam)
        nearest = np.minimum(depth, other) - 0.04 * np.maximum(0, 1 - np.abs(depth - other) / 0.16) ** 2
        intima = np.minimum(intima, 0.15 + np.maximum(other, 0))
    solid = nearest > 0
    surface = np.where(solid.any(axis=1), solid.argmax(axis=1), DEPTHS - 1)
    wall = Wall(
        depth=depth,
        turn=turn,
        filled=edge(nearest / beam.between(0.008, 0.03)),
        backscatter=np.zeros_like(depth),
        attenuation=np.full_like(depth, beam.between(0.4, 2.1)),
        labels=(np.arange(DEPTHS) < surface[:, None]).astype(np.uint8),
        surface=surface,
        ambiguous=np.zeros(LINES, bool),
    )
    if section.in_guide:
        _add_guide(wall, beam)
        return wall
    _add_layers(wall, beam, nearest - intima)
    for plaque in section.lipids:
        _add_lipid(wall, beam, plaque)
    for plaque in section.calcium:
        _add_calcium(wall, beam, plaque)
    for vessel in section.vasa:
        outside = _distance_from(vessel, section, beam)
        wall.backscatter -= beam.between(1.8, 4) * edge(-outside / 0.025)
        wall.labels[(outside < 0) & (wall.labels == 0)] = 4
    return wall


def _distance_from(hollow: Hollow, section: Section, beam: Beam) -> FloatArray:
    cos, sin = float(np.cos(hollow.angle)), float(np.sin(hollow.angle))
    reach = float(np.interp(hollow.angle, ANGLES, section.radius_mm, period=2 * np.pi)) + hollow.depth_mm
    x, y = beam.x + section.catheter_mm[0], beam.y + section.catheter_mm[1]
    across, along = (x * cos + y * sin - reach) / hollow.across_mm, (y * cos - x * sin) / hollow.along_mm
    distance = (np.sqrt(across**2 + along**2) - 1) * min(hollow.across_mm, hollow.along_mm)
    return np.asarray(distance, np.float32)


def _add_layers(wall: Wall, beam: Beam, behind_intima: Array) -> None:
    """A mottled intima, a dark media, and an adventitia of bright sheets that loosen into fat."""
    around = wall.turn * (48 / (2 * np.pi))
    media = beam.between(0.06, 0.22)
    wall.backscatter += beam.between(0.05, 0.3) * beam.texture(wall.depth / 0.22, around / 2)
    wall.backscatter -= beam.between(0.6, 1.8) * np.clip(wall.depth - 0.3, 0, 1.5)
    wall.backscatter -= beam.between(0.2, 1.3) * bell(2 * behind_intima / media - 1)
    outer = behind_intima - media
    sheets = beam.texture(outer / beam.between(0.03, 0.07), around * int(beam.rng.integers(1, 3)))
    loose = np.clip(outer / beam.between(0.2, 0.7), 0, 1)
    gaps = np.minimum(sheets, 0.8) * (0.15 + beam.between(0.15, 0.9) * loose)
    wall.backscatter += edge(outer / 0.04) * (beam.between(-0.3, 0.4) + gaps - beam.between(0.1, 1.3) * loose)
    wall.attenuation += beam.between(0.6, 2.6) * loose
    if beam.rng.random() < 0.15:  # A vein beside the artery.
        vein = beam.sector(beam.between(0, 7), beam.between(0.1, 0.4), 4)[:, None]
        wall.backscatter -= 3 * edge(4 * (vein * bell((outer - 0.5) / beam.between(0.1, 0.3)) - 0.5))


def _add_lipid(wall: Wall, beam: Beam, plaque: Plaque) -> None:
    """Lipid dims all that lies behind it, so it is laid out by A-line."""
    across = np.abs(turn_from(wall.at_surface(wall.turn), plaque.angle)) / (plaque.arc / 2)
    facing = wall.at_surface(wall.depth) < 0.05
    uneven = np.abs(ripple(beam.rng, beam.angle, 3, 9)) * np.minimum(across, 1) ** 2
    cap = plaque.cap_mm * (1 + 0.25 * uneven) + plaque.shoulder_mm * np.minimum(across, 1.5) ** 4
    behind = wall.depth - cap[:, None].astype(np.float32)
    share = facing * edge((1 - across) * plaque.arc / beam.between(0.2, 0.9))
    border = max(0.015, min(0.2, plaque.cap_mm * beam.between(0.15, 0.9)))
    mottle = beam.between(0, 0.25) * beam.texture(beam.x / 0.15, beam.y / 0.15)
    # Without a fall in backscatter, a thin cap would have no border to find.
    fall = beam.between(0.6 if plaque.cap_mm < 0.12 else 0.15, 1.4)
    wall.backscatter += share[:, None] * beam.between(0, 0.5) * edge(-behind / border)
    wall.blend(share[:, None] * edge(behind / border), mottle - fall, 2.4 * 3 ** beam.between(0, 1))
    if beam.rng.random() < 0.25:  # Macrophages or crystals, bright at the border.
        wall.backscatter += (
            1.2 * share[:, None] * bell(behind / 0.03) * edge(beam.texture(beam.x / 0.1, beam.y / 0.1) - 1)
        )
    lines = (facing & (across < 1) & (behind[:, -1] > 0.1) & (wall.labels.max(axis=1) < 2))[:, None]
    tissue = lines & (wall.labels == 0)
    wall.labels[tissue & (behind < LABELLED_CORE_MM)] = 3
    wall.labels[tissue & (behind < 0)] = 2


def _add_calcium(wall: Wall, beam: Beam, plaque: Plaque) -> None:
    """Signal-poor, with sharp borders, and clear enough to show what lies behind."""
    across = turn_from(wall.turn, plaque.angle) / (plaque.arc / 2)
    down = (wall.depth - plaque.cap_mm) / (plaque.depth_mm / 2) - 1
    mottle = beam.texture(beam.x / 0.2, beam.y / 0.2)
    inside = (1 - np.sqrt(across**4 + down**2) + 0.1 * mottle) * plaque.depth_mm / 2
    wall.blend(edge(inside / 0.02), 0.35 * mottle - beam.between(0.9, 2.2), beam.between(0.4, 1.3))
    wall.backscatter += beam.between(0, 0.6) * bell(inside / 0.02)
    crossed = (inside > 0).any(axis=1)
    wall.ambiguous |= crossed & ((plaque.depth_mm > _SEEN_THROUGH_MM) | (wall.labels.max(axis=1) > 1))


def _add_guide(wall: Wall, beam: Beam) -> None:
    """A bright liner and an even polymer, mostly with a braid; the soft tip has none."""
    thickness = beam.between(0.13, 0.35)
    wall.backscatter += beam.between(-1.4, 0.3) + beam.between(1, 2.6) * bell(
        wall.depth / beam.between(0.02, 0.04) - 0.7
    )
    wall.attenuation[:] = beam.between(1.5, 6)
    if beam.rng.random() < 0.4:
        return
    wall.backscatter -= beam.rng.choice([0, beam.between(0, 4)]) * edge((wall.depth - thickness) / 0.03)
    for depth in beam.rng.uniform(0.05, thickness, beam.rng.integers(3)):
        wall.backscatter += beam.between(-1.5, 1.5) * bell((wall.depth - float(depth)) / 0.025)
    if beam.rng.random() < 0.85:
        wires = np.cos(int(beam.rng.choice([8, 16, 16, 32])) * wall.turn + beam.between(0, 6))
        braid = edge(4 * (wires - beam.between(-0.3, 0.7))) * bell((wall.depth - thickness / 2) / 0.025)
        wall.backscatter += 2.5 * braid
        wall.attenuation += beam.between(20, 90) * braid
