"""A simulated OCT pullback, from distal to proximal, whose every area and cap is known."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from coronaria.arrays import Array, ByteArray
from coronaria.phantoms.oct_display import Display
from coronaria.phantoms.oct_section import Hollow, Plaque, Section, bump, ellipse, place_catheter
from coronaria.phantoms.oct_signal import ALines, simulate_lines
from coronaria.results.calibration import Calibration
from coronaria.scans.frames import Frames
from coronaria.scans.scan import Scan

GUIDE_RADIUS_MM = 0.9
"""Inside a 6 French guide catheter."""
_PLAQUE_ANGLE = 3.6


@dataclass(frozen=True, slots=True)
class Pullback:
    sections: Sequence[Section]
    display: Display = field(default_factory=Display)
    mm_per_frame: float = 0.4
    seed: int = 0
    """Chooses the scanner and the tissue, which all frames share."""

    def lines(self, index: int) -> ALines:
        rng = np.random.default_rng(self.seed)
        return simulate_lines(self.sections[index], self.display.field_mm / 2, rng, speckle_seed=index)

    def frame(self, index: int) -> ByteArray:
        return self.display.show(self.lines(index).signal, f"{index + 1:04}")

    def labels(self, index: int) -> Array:
        """Return 0, or 1 to 4 for lumen, cap, lipid and vasa vasorum, at the frame's size."""
        return self.display.place(self.lines(index).labels, labels=True)

    def scan(self) -> Scan:
        scale = Calibration(
            mm_per_pixel=self.display.mm_per_pixel, source="phantom", mm_per_frame=self.mm_per_frame
        )
        return Scan(
            frames=Frames("phantom", len(self.sections), self.frame), modality="oct", calibration=scale
        )


def artery(radius_mm: float = 1.5, *, cap_mm: float | None = None, arc_deg: float = 140) -> Section:
    """Return a slightly oval section with the area of that circle, and with lipid if it has a cap."""
    radius, intima = ellipse(radius_mm, 1.1, 0.5), ellipse(0.18)
    arc = np.radians(arc_deg)
    lipids = () if cap_mm is None else (Plaque(angle=_PLAQUE_ANGLE, arc=arc, cap_mm=cap_mm),)
    if lipids:
        intima = np.add(intima, bump(_PLAQUE_ANGLE, 1.2 * arc))
    catheter = place_catheter(radius, 0.9, 0.45)
    return Section(radius_mm=radius, intima_mm=intima, catheter_mm=catheter, wire_angle=0.3, lipids=lipids)


def guide_catheter() -> Section:
    radius = ellipse(GUIDE_RADIUS_MM)
    return replace(artery(), radius_mm=radius, catheter_mm=place_catheter(radius, 0.9, 0.8), in_guide=True)


def demo_pullback(frames: int = 60, size: int = 512) -> Pullback:
    """Return 24 mm with a 56 % stenosis under a 50 um cap, a side branch, and the guide catheter."""
    sections = []
    for along in np.linspace(0, 1, frames).tolist():
        disease = np.exp(-(((along - 0.4) / 0.11) ** 2))
        radius = (1.55 + 0.1 * along) * (1 - 0.55 * disease)
        section = artery(radius)
        if disease > 0.1:
            section = artery(radius, cap_mm=0.05 + 0.25 * (1 - disease) ** 2, arc_deg=60 + 130 * disease)
        if 0.7 < along < 0.76:
            section = replace(section, branch=Hollow(angle=5.2, depth_mm=0.5, along_mm=0.5, across_mm=1.0))
        sections.append(guide_catheter() if along > 0.9 else section)
    return Pullback(sections, Display(size=size), mm_per_frame=24 / frames, seed=6)


def demo_scan() -> Scan:
    return demo_pullback().scan()
