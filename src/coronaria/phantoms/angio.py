"""Simulated coronary angiograms: a beating tree with a catheter, and its exact truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from coronaria.arrays import Array, BoolArray, ByteArray, FloatArray
from coronaria.phantoms.angio_background import draw_background, draw_shutters
from coronaria.phantoms.angio_lesions import Kind, LesionPlan, Site, cut_lesions, draw_plans
from coronaria.phantoms.angio_projection import Hits, cast_rays
from coronaria.phantoms.angio_tree import STEP_MM, Side, Tube, grow_tree, lay_catheter
from coronaria.results.base import Point
from coronaria.results.calibration import Calibration
from coronaria.scans.scan import Scan

__all__ = ["AngioPhantom", "LesionPlan", "TrueLesion", "Truth", "demo_scan", "simulate"]

FRAME_RATE_HZ = 15
FRAMES_PER_BEAT = 12
_RAYS_PER_PIXEL = 2
_JUNCTION_MM = 6.0
"""This near its origin, a branch shares its parent's lumen instead of lying over it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class TrueLesion:
    kind: Kind
    percent: float
    minimal_diameter_mm: float
    reference_diameter_mm: float
    position_px: Point
    start_px: Point
    end_px: Point


@dataclass(frozen=True, slots=True, kw_only=True)
class Truth:
    lumen: BoolArray
    """Without the catheter, and never thinner than a pixel."""
    stenosis: BoolArray
    """The stretches narrowed by half or more, at their healthy width, as ARCADE outlines a lesion."""
    catheter: BoolArray
    lesions: tuple[TrueLesion, ...]
    """Worst first."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Imaging:
    """The X-ray chain. Its blur is a core with a wide halo, which no single Gaussian describes."""

    attenuation_per_mm: float
    catheter_density: float
    blur_mm: float
    halo: float
    sharpening: float
    noise: float


@dataclass(frozen=True, slots=True, kw_only=True)
class AngioPhantom:
    """`phase` runs through one heartbeat from 0 to 1, and 0 is end-diastole."""

    seed: int
    side: Side
    mm_per_pixel: float
    tubes: tuple[Tube, ...]
    sites: tuple[Site, ...]
    catheter: Tube
    background: FloatArray
    imaging: Imaging

    @property
    def size(self) -> int:
        return len(self.background)

    def frame(self, phase: float = 0.0, filling: float = 1.0) -> ByteArray:
        """Take a picture; as `filling` goes from 0 to 1, contrast advances from the ostium."""
        imaging, fine = self.imaging, self.size * _RAYS_PER_PIXEL
        depth = np.zeros(fine * fine, np.float32)
        front_mm = 260 * filling**1.5
        for number, tube in enumerate(self.tubes):
            hits = self._hits(tube, tube.diameter_mm, phase, _RAYS_PER_PIXEL)
            along_mm = np.arange(len(tube.axis_mm)) * STEP_MM
            # A vessel that tilts out of the plane puts more contrast in a ray's way.
            tilt = 1.08 + 0.1 * np.sin(along_mm / 17 + self.seed + number)
            arrived = np.clip((front_mm - tube.travelled_mm - along_mm) / 40, 0, 1)
            added = hits.chords() * (tilt * arrived)[hits.point.astype(int)]
            before = depth[hits.pixel]
            joined = hits.point < _JUNCTION_MM / STEP_MM
            depth[hits.pixel] = np.where(joined, np.maximum(before, added), before + added)
        hits = self._hits(self.catheter, self.catheter.diameter_mm, phase, _RAYS_PER_PIXEL)
        depth[hits.pixel] = np.maximum(depth[hits.pixel], hits.chords() * imaging.catheter_density)
        depth *= -imaging.attenuation_per_mm * self.mm_per_pixel / _RAYS_PER_PIXEL
        blur_px = imaging.blur_mm / self.mm_per_pixel
        passed = cv2.GaussianBlur(cv2.exp(depth.reshape(fine, fine)), (0, 0), blur_px * _RAYS_PER_PIXEL)
        passed = cv2.resize(passed, self.background.shape, interpolation=cv2.INTER_AREA)
        passed += imaging.halo * (cv2.GaussianBlur(passed, (0, 0), 3 * blur_px) - passed)
        rng = np.random.default_rng([self.seed, round(phase * 1000) % 2**32, round(filling * 1000)])
        grain = cv2.GaussianBlur(rng.standard_normal((self.size, self.size), np.float32), (3, 3), 0.6)
        picture = self.background * passed
        picture += 2 * imaging.noise * np.sqrt(picture) * grain
        picture += imaging.sharpening * (picture - cv2.GaussianBlur(picture, (0, 0), 2.5))
        return np.asarray(np.clip(picture * 255 + 0.5, 0, 255), np.uint8)

    def truth(self, phase: float = 0.0) -> Truth:
        lumen, stenosis, catheter = np.zeros((3, self.size**2), bool)
        for mask, tube in (*((lumen, tube) for tube in self.tubes), (catheter, self.catheter)):
            hits = self._hits(tube, tube.diameter_mm, phase)
            mask[hits.pixel[hits.across <= np.maximum(hits.radius, 0.55)]] = True
        lesions = [self._true_lesion(site, phase) for site in self.sites]
        for site, lesion in zip(self.sites, lesions, strict=True):
            if lesion.percent >= 50:
                hits = self._hits(self.tubes[site.tube], self.tubes[site.tube].reference_mm, phase)
                inside = (hits.across <= hits.radius) & (hits.point >= site.first) & (hits.point <= site.last)
                stenosis[hits.pixel[inside]] = True
        return Truth(
            lumen=lumen.reshape(self.size, -1),
            stenosis=stenosis.reshape(self.size, -1),
            catheter=(catheter & ~lumen).reshape(self.size, -1),
            lesions=tuple(sorted(lesions, key=lambda lesion: -lesion.percent)),
        )

    def scan(self, frames: int = 1) -> Scan:
        """Return one filled frame at end-diastole, or a run that starts empty and is full by its middle."""
        fillings = np.clip(np.linspace(-0.25, 2.25, frames), 0, 1) if frames > 1 else [1.0]
        return Scan(
            frames=[self.frame(index / FRAMES_PER_BEAT, filling) for index, filling in enumerate(fillings)],
            source=f"phantom-{self.seed}",
            modality="angio",
            calibration=Calibration(mm_per_pixel=self.mm_per_pixel, source="user"),
            frame_times_s=tuple(index / FRAME_RATE_HZ for index in range(frames)),
        )

    def axis_px(self, tube: Tube, phase: float = 0.0) -> FloatArray:
        """Return a tube's axis in the picture. In systole the tree shrinks and twists about the ostium."""
        ostium = self.tubes[0].axis_mm[0]
        squeeze = np.sin(np.pi * min(phase % 1 / 0.8, 1)) ** 2
        motion = np.eye(2) + squeeze * np.array([[-0.07, 0.05], [-0.04, -0.09]])
        moved = ostium + (tube.axis_mm - ostium) @ motion + squeeze * np.array([1.0, 3.0])
        return np.asarray(moved / self.mm_per_pixel - 0.5)

    def _hits(self, tube: Tube, diameter_mm: FloatArray, phase: float, rays: int = 1) -> Hits:
        axis = (self.axis_px(tube, phase) + 0.5) * rays - 0.5
        return cast_rays(axis, diameter_mm / self.mm_per_pixel * rays, self.size * rays)

    def _true_lesion(self, site: Site, phase: float) -> TrueLesion:
        tube = self.tubes[site.tube]
        start, position, end = self.axis_px(tube, phase)[[site.first, site.narrowest, site.last]].tolist()
        minimal, reference = float(tube.diameter_mm[site.narrowest]), float(tube.reference_mm[site.narrowest])
        return TrueLesion(
            kind=site.kind,
            percent=100 * (1 - minimal / reference),
            minimal_diameter_mm=minimal,
            reference_diameter_mm=reference,
            position_px=tuple(position),
            start_px=tuple(start),
            end_px=tuple(end),
        )


def simulate(
    seed: int,
    *,
    size: int = 512,
    mm_per_pixel: float | None = None,
    side: Side | None = None,
    lesions: Sequence[LesionPlan] | None = None,
    background: Array | None = None,
) -> AngioPhantom:
    """Return the phantom of that seed, which also draws whatever is not given.

    `lesions=[]` gives a healthy tree. `background` is a real grey frame without contrast.
    """
    scene, anatomy, disease = np.random.default_rng(seed).spawn(3)
    field_mm = scene.uniform(102, 180)
    field_mm = field_mm if mm_per_pixel is None else mm_per_pixel * size
    drawn_side: Side = "left" if scene.random() < 0.6 else "right"
    tubes = grow_tree(anatomy, side or drawn_side, field_mm)
    catheter = lay_catheter(anatomy, tubes[0], field_mm)
    if side == "tube" and anatomy.random() < 0.7:
        catheter = replace(catheter, diameter_mm=catheter.diameter_mm * 0)
    tubes, sites = cut_lesions(
        disease, tubes, draw_plans(disease) if lesions is None else [*lesions], field_mm
    )
    imaging = Imaging(
        attenuation_per_mm=scene.uniform(0.08, 0.22),
        catheter_density=scene.uniform(0.6, 1.6),
        blur_mm=scene.uniform(0.13, 0.27),
        halo=scene.uniform(0.05, 0.25),
        sharpening=max(0, scene.uniform(-0.4, 0.5)),
        noise=scene.uniform(0.01, 0.035) if background is None else scene.uniform(0.004, 0.015),
    )
    if background is None and side == "tube" and scene.random() < 0.5:
        empty: FloatArray = np.full((size, size), scene.uniform(0.45, 0.9), np.float32)
        imaging = replace(imaging, noise=imaging.noise * scene.random())
    elif background is None:
        empty = draw_background(scene, size) * draw_shutters(scene, size)
    else:
        scaled = cv2.resize(background.astype(np.float32), (size, size), interpolation=cv2.INTER_AREA)
        empty = np.asarray(scaled / max(255, scaled.max()), np.float32)
    return AngioPhantom(
        seed=seed,
        side=side or drawn_side,
        mm_per_pixel=field_mm / size,
        tubes=tuple(tubes),
        sites=tuple(sites),
        catheter=catheter,
        background=empty,
        imaging=imaging,
    )


def demo_scan() -> Scan:
    """Return a short run of a left tree with one severe and one mild lesion."""
    plans = [LesionPlan(72, eccentric=True), LesionPlan(40)]
    return simulate(2, mm_per_pixel=0.27, side="left", lesions=plans).scan(frames=24)
