"""A section as the catheter sees it: attenuation, shadows, blood, speckle and log compression."""

from copy import deepcopy
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from coronaria.arrays import BoolArray, ByteArray, FloatArray
from coronaria.phantoms.oct_beam import LINES, Beam, bell, edge
from coronaria.phantoms.oct_section import CATHETER_RADIUS_MM, Section, ripple
from coronaria.phantoms.oct_tissue import Wall, build_wall

_WIRE_RADIUS_MM = 0.18
"""Of a 0.014 inch guide wire."""


@dataclass(frozen=True, slots=True)
class ALines:
    signal: FloatArray
    """Log-compressed, from 0 to 1."""
    labels: ByteArray
    """1 to 4 in the order of the targets. The lumen includes the catheter."""
    ambiguous: BoolArray
    """The A-lines on which plaque cannot be told."""


def simulate_lines(section: Section, field_radius_mm: float, rng: Generator, speckle_seed: int = 0) -> ALines:
    """Tissue and scanner are drawn from `rng`; frames that share them differ by `speckle_seed`."""
    if section.beyond_tip:
        parts = (section.beyond_tip, replace(section, beyond_tip=None))
        artery, tip = (simulate_lines(part, field_radius_mm, deepcopy(rng), speckle_seed) for part in parts)
        covered = np.roll(np.arange(LINES) < rng.uniform(0.25, 0.9) * LINES, rng.integers(LINES))[:, None]
        signal, labels = (
            np.where(covered, tip.signal, artery.signal),
            np.where(covered, tip.labels, artery.labels),
        )
        return ALines(signal, labels, tip.ambiguous)
    scanner, tissue, extras = (Beam(field_radius_mm, each) for each in rng.spawn(3))
    grain = Beam(field_radius_mm, np.random.default_rng([speckle_seed, int(rng.integers(2**32))]))
    wall = build_wall(section, tissue)

    amplitude = np.exp(wall.backscatter) * wall.filled
    loss = wall.attenuation * wall.filled
    if section.blood:
        blood = _blood(section, wall, extras)
        amplitude += blood * extras.between(0.3, 1.1) * min(1, 0.25 + 1.5 * section.blood)
        loss += blood * extras.between(0.5, 6) * section.blood
    amplitude *= np.exp(-np.cumsum(loss, axis=1) * scanner.step_mm)
    # Light that has scattered many times comes back late, as a glow behind the surface.
    behind = np.maximum(scanner.reach - scanner.reach[wall.surface][:, None], 0)
    amplitude += scanner.between(0.01, 0.06) * wall.filled * np.exp(-scanner.between(1.2, 2.2) * behind)
    amplitude *= _incidence(wall, scanner)[:, None] * _focus(scanner)
    amplitude *= np.exp(scanner.between(0.02, 0.16) * ripple(scanner.rng, scanner.angle, 1, 60))[:, None]

    for _ in range(scanner.rng.poisson(0.5)):  # Blood or bubbles in the catheter cast soft shadows.
        amplitude *= 1 - scanner.between(0.2, 0.8) * _random_sector(scanner)[:, None]
    shaded = _add_metal(amplitude, section, wall, extras)
    amplitude = amplitude * edge((scanner.reach - CATHETER_RADIUS_MM) / 0.02) + _catheter(scanner)

    peak, floor = np.exp(scanner.between(3.1, 4.3)), scanner.between(0.1, 0.55)
    noisy = (float(peak) * amplitude + floor) * grain.speckle(scanner.between(0.004, 0.009))
    signal = np.log1p(noisy) * (scanner.between(0.62, 0.92) / float(np.log1p(peak)))
    signal = cv2.GaussianBlur(signal, (3, 3), scanner.between(0.4, 0.8), sigmaY=0.45)

    labels = wall.labels
    labels[shaded] *= labels[shaded] == 1
    labels[(labels == 4) & (behind > 1)] = 0
    return ALines(np.asarray(np.clip(signal, 0, 1), np.float32), labels, wall.ambiguous)


def _random_sector(beam: Beam) -> FloatArray:
    return beam.sector(beam.between(0, 2 * np.pi), beam.between(0.02, 0.25), 2)


def _focus(beam: Beam) -> FloatArray:
    return np.asarray(1 / np.hypot(1, (beam.reach - beam.between(1, 2)) / beam.between(0.9, 2.5)), np.float32)


def _incidence(wall: Wall, beam: Beam) -> FloatArray:
    """A wall that the beam grazes returns less."""
    reach = cv2.blur(beam.reach[np.pad(wall.surface, 4, mode="wrap")], (1, 7)).ravel()
    slope = np.gradient(reach)[4:-4] / (reach[4:-4] * 2 * np.pi / LINES)
    return np.asarray(np.hypot(1, np.minimum(np.abs(slope), 4)) ** -beam.between(0.3, 1.6), np.float32)


def _blood(section: Section, wall: Wall, beam: Beam) -> FloatArray:
    """Swirls that follow the wall, and fill the lumen as the flush fails."""
    spiral = wall.depth + beam.between(0, 0.3) * np.sin(wall.turn + beam.between(0, 6))
    swirls = beam.texture(spiral / beam.between(0.08, 0.4), beam.x + 0.6 * beam.y)
    swirls = 0.7 * swirls + 0.6 * beam.texture(beam.x / 0.5, beam.y / 0.5)
    density = edge((swirls - 2 + 4.2 * section.blood) / beam.between(0.5, 2)) ** 2
    return density * (1 - wall.filled) * (beam.reach > CATHETER_RADIUS_MM)


def _add_metal(amplitude: FloatArray, section: Section, wall: Wall, beam: Beam) -> BoolArray:
    """Add the guide wire and the struts in place, and return the A-lines that the wire hides."""
    surface_mm = beam.reach[wall.surface]
    for strut in range(section.struts):
        line = int(LINES * (strut + beam.between(0, 0.7)) / section.struts)
        reach = max(0.5, float(surface_mm[line]) + section.strut_depth_mm - 0.04)
        angle, wide = float(beam.angle[line]), beam.between(0.035, 0.08)
        amplitude *= 1 - np.outer(beam.sector(angle, wide / reach, 4), beam.reach > reach)
        amplitude += 3 * beam.spot(angle, reach, wide, 0.018) ** 2
    if section.struts:
        wall.ambiguous[:] = True

    shaded = np.zeros(LINES, bool)
    if section.wire_angle is None:
        return shaded
    for angle in (section.wire_angle, *beam.rng.uniform(0, 7, int(beam.rng.random() < 0.07))):
        room = float(np.interp(angle, beam.angle, surface_mm, period=2 * np.pi)) - 2 * _WIRE_RADIUS_MM
        near = CATHETER_RADIUS_MM + 0.02 + max(0, room - CATHETER_RADIUS_MM) * beam.between(0, 1) ** 3
        half_width = beam.between(0.8, 1.25) * _WIRE_RADIUS_MM / (near + _WIRE_RADIUS_MM)
        shadow = beam.sector(angle, half_width, int(beam.rng.choice([6, 12, 24])))
        across = np.minimum(np.abs(np.angle(np.exp(1j * (beam.angle - angle)))) / half_width, 1)
        face = (near + _WIRE_RADIUS_MM * (1 - np.sqrt(1 - across**2)))[:, None].astype(np.float32)
        amplitude *= 1 - shadow[:, None] * (beam.reach > face)
        glint = beam.between(0.7, 4) * np.exp(-beam.between(2, 6) * across**2) * (across < 1)
        amplitude += glint[:, None] * bell((beam.reach - face - 0.03) / beam.between(0.015, 0.035))
        shaded |= shadow > 0.5
    return shaded


def _catheter(beam: Beam) -> FloatArray:
    """The sheath's surfaces and the lens's, which wobble a little against the fibre."""
    wobble = beam.between(0, 0.03) * np.cos(beam.angle + beam.between(0, 6))
    reach = beam.reach + wobble[:, None] + beam.between(0, 0.03)
    radii = np.linspace(0, 0.6, 256, dtype=np.float32)
    inner = beam.between(0.28, 0.37)
    profile = np.exp(beam.between(-5, -1.5)) * (radii > inner) * (radii < CATHETER_RADIUS_MM)
    for radius in (CATHETER_RADIUS_MM - 0.01, inner, *beam.rng.uniform(0.1, 0.36, beam.rng.integers(1, 4))):
        profile += np.exp(beam.between(-4, 0)) * bell((radii - radius) / beam.between(0.006, 0.02))
    return np.asarray(profile[np.clip(reach * (255 / 0.6), 0, 255).astype(np.uint8)], np.float32)
