"""Curved and straightened reformats of a simulated patient, with their truth."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from coronaria.arrays import Array, ByteArray, FloatArray
from coronaria.ct.straightening import twistless_frames
from coronaria.lumen.lesions import MIN_STENOSIS_PERCENT
from coronaria.lumen.path import arc_length, normals, sample, smooth
from coronaria.phantoms.ct_artery import ACROSS_MM, ALONG_MM, OFFSETS_MM, Artery
from coronaria.phantoms.ct_patient import AORTA_RADIUS_MM, Patient

_COARSE_MM = 1.1
_BAND_MM = 8.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Workstation:
    """How the reformats of one artery are made."""

    curved: bool = True
    mm_per_pixel: float = 0.35
    side_mm: float = 30.0
    """How far the picture reaches on either side of the artery."""
    lead_mm: float = 10.0
    """How far it reaches into the aorta."""
    tail_mm: float = 0.0
    """How far it goes on past the artery's tip."""
    shown: float = 1.0
    """The share of the artery's length that the centreline follows."""
    follows_lumen: float = 1.0
    """1 when the centreline bends with an eccentric lumen, 0 when it keeps to the healthy axis."""
    wander_mm: float = 0.1
    """The centreline's own error."""
    aorta: bool = True
    seed: int = 0


@dataclass(frozen=True, slots=True)
class View:
    hu: FloatArray
    labels: dict[str, ByteArray]
    centreline_px: FloatArray
    """For each point of the artery that is shown."""


def draw_workstation(rng: Generator) -> Workstation:
    curved = rng.random() < 0.6
    return Workstation(
        curved=curved,
        mm_per_pixel=float(np.exp(rng.uniform(np.log(0.2), np.log(0.55)))),
        side_mm=rng.uniform(12, 60) if curved else rng.uniform(7, 28),
        lead_mm=rng.uniform(0, 30) * (rng.random() < 0.7),
        tail_mm=rng.uniform(0, 15) * (rng.random() < 0.3),
        shown=min(1, rng.uniform(0.65, 1.3)),
        follows_lumen=float(rng.choice([0, 0.5, 1])),
        wander_mm=rng.uniform(0, 0.2),
        seed=int(rng.integers(2**31)),
    )


def render_view(patient: Patient, name: str, station: Workstation, angle_rad: float) -> View:
    """Cut the artery lengthwise at that angle about its centreline."""
    artery, pixel = patient.arteries[name], station.mm_per_pixel
    fixed = np.random.default_rng(station.seed)
    rng = np.random.default_rng([station.seed, round(angle_rad * 1000) % 10**6])
    last_lesion = max((lesion.at_mm + lesion.length_mm / 2 + 12 for lesion in artery.lesions), default=0)
    count = min(
        len(artery.points_mm), round(max(station.shown * len(artery.points_mm), last_lesion / ALONG_MM))
    )
    sheet = _Sheet(artery.points_mm[:count], station, angle_rad)
    curve = sheet.curve_mm / pixel
    shape = (round(sheet.size_mm[1] / pixel) + 1, round(sheet.size_mm[0] / pixel) + 1)

    coarse = patient.surroundings(sheet.grid(_COARSE_MM))
    scale = np.array([[pixel / _COARSE_MM, 0, 0], [0, pixel / _COARSE_MM, 0]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    hu = patient.sharpened(cv2.warpAffine(coarse, scale, shape[::-1], None, flags, cv2.BORDER_REPLICATE))

    rows, columns, index, across = _band(curve, shape, _BAND_MM / pixel)
    across *= pixel
    at = np.clip(np.rint(index), 0, count - 1).astype(np.intp)
    within = np.clip(np.minimum(index + 3, count + 1 - index) / 3, 0, 1)
    if np.ptp(coarse) > 1:
        # The chest was another patient's, so the artery gets a bed of its own: fat, or in places muscle.
        side, fields = (
            (across > 0).astype(np.intp),
            smooth(rng.normal(size=(count + 200, 4)), 35)[100:-100] * 11,
        )
        bed_mm = np.clip(np.exp(fixed.normal(0.5, 0.5) + 0.5 * fields[:, :2]), 0.4, 4.5)[at, side]
        muscle = np.clip(fields[:, 2:] + fixed.normal(-0.3, 1), 0, 1)[at, side]
        bed_hu = patient.scanner.fat_hu + muscle * (90 - patient.scanner.fat_hu)
        share = np.clip((artery.outer_mm[at] + bed_mm - np.abs(across)) / 0.8 + 0.5, 0, 1) * within
        hu[rows, columns] += share * (bed_hu - hu[rows, columns])
    others = _others(patient, artery, sheet, hu, station)
    blur = patient.scanner.blur_mm / pixel
    hu, others = (np.asarray(cv2.GaussianBlur(each, (0, 0), blur), np.float32) for each in (hu, others))

    wander = smooth(fixed.normal(size=(count + 100, 2)), 12)[50:-50]
    axis = station.follows_lumen * artery.lumen[1][:count] + station.wander_mm * wander / wander.std()
    cut = axis[:, None] + sheet.direction[:, None] * OFFSETS_MM[:, None]
    strip = artery.look_up(artery.along_mm[:count, None], cut[..., 0], cut[..., 1])
    where = np.column_stack([(across - OFFSETS_MM[0]) / ACROSS_MM, index])
    padded = np.resize(where, (len(where) // 256 + 1, 256, 2))
    values, cover = (sample(each, padded).ravel()[: len(where)] * within for each in strip)
    raised = others > hu + 1
    hu[rows, columns] = hu[rows, columns] * (1 - cover) + values
    hu = np.where(raised, np.maximum(hu, others), hu)

    labels = {}
    for target, inside in _truth(artery, axis, sheet.direction, at, across, pixel).items():
        labels[target] = np.zeros(shape, np.uint8)
        labels[target][rows, columns] = inside & (within > 0.6)
    return View(hu + scanner_noise(rng, shape, blur) * patient.scanner.noise_hu, labels, curve)


def scanner_noise(rng: Generator, shape: tuple[int, ...], blur_px: float) -> FloatArray:
    """Unit noise with the grain that a reconstruction gives it."""
    noise = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), blur_px * rng.uniform(0.3, 0.9))
    return np.asarray(noise / noise.std())


class _Sheet:
    """The surface that a reformat shows. Places on it are [x, y] in millimetres from its top left."""

    def __init__(self, points: FloatArray, station: Workstation, angle_rad: float) -> None:
        _, first, second = twistless_frames(points)
        self.curved = station.curved
        if self.curved:
            _, right, up = (each[0] for each in twistless_frames(points[[0, -1]]))
            self.sideways = np.broadcast_to(np.cos(angle_rad) * right + np.sin(angle_rad) * up, points.shape)
        else:
            self.sideways = np.cos(angle_rad) * first + np.sin(angle_rad) * second
        direction = np.column_stack([(self.sideways * each).sum(axis=1) for each in (first, second)])
        self.direction = direction / np.maximum(np.hypot(*direction.T), 1e-6)[:, None]
        x = points @ self.sideways[0] * self.curved
        self.left_mm = x.min() - station.side_mm
        self.spine = points - x[:, None] * self.sideways
        self.curve_mm = np.column_stack([x - self.left_mm, arc_length(self.spine) + station.lead_mm])
        self.size_mm = (np.ptp(x) + 2 * station.side_mm, self.curve_mm[-1, 1] + station.tail_mm)
        ends = np.array([self.spine[0] - self.spine[12], self.spine[-1] - self.spine[-13]])
        self.onward = ends / np.maximum(np.linalg.norm(ends, axis=1), 1e-6)[:, None]

    def grid(self, step_mm: float) -> FloatArray:
        """Return the point in space of every place on a grid."""
        x, y = (np.arange(0, size + step_mm, step_mm) for size in self.size_mm)
        known = self.curve_mm[:, 1]
        spine, sideways = (
            np.column_stack([np.interp(y, known, axis) for axis in each.T])
            for each in (self.spine, self.sideways)
        )
        spine += np.maximum(0, np.column_stack([known[0] - y, y - known[-1]])) @ self.onward
        return np.asarray(spine[:, None] + sideways[:, None] * (x + self.left_mm)[:, None])

    def place(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the nearest place to each point in space, and the distance from it."""
        flat = points - np.outer(points @ self.sideways[0], self.sideways[0]) * self.curved
        at = 2 * KDTree(self.spine[::2]).query(flat, distance_upper_bound=4 if self.curved else 30)[1]
        beside, at = at < len(self.spine), np.minimum(at, len(self.spine) - 1)
        offset = points - self.spine[at]
        x = (offset * self.sideways[at]).sum(axis=1)
        away = np.linalg.norm(offset - x[:, None] * self.sideways[at], axis=1)
        return np.column_stack([x - self.left_mm, self.curve_mm[at, 1]]), np.where(beside, away, np.inf)


def _band(curve: FloatArray, shape: tuple[int, int], reach_px: float) -> tuple[Array, Array, Array, Array]:
    """Return the pixels near a curve: their rows and columns, their place along it and across it."""
    x, y = np.clip(np.rint(curve).astype(np.intp), 0, np.array(shape[::-1]) - 1).T
    apart = np.ones(shape, np.uint8)
    apart[y, x] = 0
    distance, labels = cv2.distanceTransformWithLabels(apart, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    seeds = labels.astype(np.intp)
    point_of = np.zeros(seeds.max() + 1, np.intp)
    point_of[seeds[y, x]] = np.arange(len(curve))
    rows, columns = np.nonzero(distance < reach_px)
    pixels, at = np.column_stack([columns, rows]), point_of[seeds[rows, columns]]
    normal, offset = normals(curve)[at], pixels - curve[at]
    step = np.linalg.norm(curve[1] - curve[0])
    forward = offset[:, 0] * normal[:, 1] - offset[:, 1] * normal[:, 0]
    return rows, columns, at + forward / step, -(offset * normal).sum(axis=1)


def _others(
    patient: Patient, artery: Artery, sheet: _Sheet, hu: FloatArray, station: Workstation
) -> FloatArray:
    """Return the picture with the aorta, the veins and the other arteries that the sheet cuts."""
    neighbours = [
        np.c_[each.points_mm, each.lumen[0]][::2] for each in patient.arteries.values() if each is not artery
    ]
    own = KDTree(artery.points_mm)
    picture, pixel = hu.copy(), station.mm_per_pixel
    for balls, value, clear in (
        (patient.tree.veins, patient.vein_hu, 1.0),
        (
            np.concatenate([np.empty((0, 4)), *patient.branches, *neighbours]),
            0.9 * patient.scanner.lumen_hu,
            -1,
        ),
    ):
        places, away = sheet.place(balls[:, :3])
        cut = np.flatnonzero(away < balls[:, 3])
        apart, at = own.query(balls[cut, :3])
        touching = artery.diseased(artery.lesions)[at] | (clear > 0)
        needed = np.where(touching, artery.outer_mm[at] + balls[cut, 3] + 0.3, 0.6 * artery.reference_mm[at])
        for ball in cut[apart > needed]:
            _disc(
                picture, places[ball] / pixel, np.sqrt(balls[ball, 3] ** 2 - away[ball] ** 2) / pixel, value
            )
    if station.aorta:
        back = sheet.curve_mm[0] - sheet.curve_mm[13]
        centre = sheet.curve_mm[0] + back / np.linalg.norm(back) * (AORTA_RADIUS_MM - 0.5)
        _disc(picture, centre / pixel, AORTA_RADIUS_MM / pixel, patient.scanner.lumen_hu)
    return picture


def _disc(picture: FloatArray, centre: FloatArray, radius: float, value: float) -> None:
    cv2.circle(
        picture,
        np.rint(centre * 16).astype(int).tolist(),
        round(max(0, radius - 0.4) * 16),
        value,
        -1,
        shift=4,
    )


def _truth(
    artery: Artery, axis: FloatArray, direction: FloatArray, at: Array, across: FloatArray, pixel: float
) -> dict[str, Array]:
    radius, centre = (each[: len(axis)] for each in artery.lumen)
    offset = centre - axis
    along_cut = (offset * direction).sum(axis=1)
    chord = np.sqrt(np.maximum(0, radius**2 - (offset**2).sum(axis=1) + along_cut**2))
    # However thin an open lumen is, its label stays in one piece.
    half_width = np.maximum(chord, 0.6 * pixel) * (radius > 0.01)
    from_axis = np.abs(across + (axis * direction).sum(axis=1)[at])
    narrow = artery.diseased([each for each in artery.lesions if each.percent >= MIN_STENOSIS_PERCENT])
    vulnerable = artery.diseased([each for each in artery.lesions if each.vulnerable])
    return {
        "lumen": np.abs(across - along_cut[at]) < half_width[at],
        "stenosis": narrow[at] & (from_axis < artery.reference_mm[at]),
        "plaque": vulnerable[at] & (from_axis < artery.outer_mm[at]),
    }
