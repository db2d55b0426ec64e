"""Narrowings of exactly known size, cut into a simulated tree."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from coronaria.arrays import BoolArray
from coronaria.lumen.path import normals
from coronaria.phantoms.angio_tree import STEP_MM, Tube

Kind = Literal["focal", "ostial", "bifurcation", "diffuse", "tandem", "occlusion"]

KIND_SHARES: dict[Kind, float] = {
    "focal": 0.56,
    "ostial": 0.07,
    "bifurcation": 0.12,
    "diffuse": 0.1,
    "tandem": 0.1,
    "occlusion": 0.05,
}
SMALLEST_DISEASED_MM = 2.0
"""Lesions go where the healthy vessel is at least this wide."""


@dataclass(frozen=True, slots=True)
class LesionPlan:
    """A lesion to be placed. A focal one lies clear of branches and crossings, where the tree has room."""

    percent: float
    kind: Kind = "focal"
    eccentric: bool = False
    """The lumen is pushed against one wall."""


@dataclass(frozen=True, slots=True)
class Site:
    """Where a lesion went: a tube, and its first, narrowest and last point."""

    tube: int
    first: int
    narrowest: int
    last: int
    kind: Kind


def draw_plans(rng: np.random.Generator) -> list[LesionPlan]:
    kinds = list(KIND_SHARES)
    return [
        LesionPlan(
            rng.uniform(30, 95), kinds[rng.choice(len(kinds), p=list(KIND_SHARES.values()))], bool(off)
        )
        for off in rng.random(rng.choice(4, p=(0.25, 0.45, 0.2, 0.1))) < 0.4
    ]


def cut_lesions(
    rng: np.random.Generator, tubes: list[Tube], plans: list[LesionPlan], field_mm: float
) -> tuple[list[Tube], list[Site]]:
    """Return the diseased tree and its lesions; whatever lies beyond an occlusion has no diameter."""
    tubes = list(tubes)
    sites: list[Site] = []
    for plan in sorted(plans, key=lambda plan: plan.kind != "occlusion"):
        length_mm = rng.uniform(22, 34) if plan.kind == "diffuse" else rng.uniform(6, 15)
        half = round(length_mm / 2 / STEP_MM)
        index, middle = _choose_place(rng, tubes, sites, plan.kind, half, field_mm)
        if plan.kind == "occlusion":
            _occlude(tubes, index, middle)
            sites.append(Site(index, middle - 25, middle, middle, plan.kind))
            continue
        places = [(middle, plan.percent)]
        if plan.kind == "tandem":
            half = min(half, round(4.5 / STEP_MM))
            places = [(middle - half - 15, plan.percent), (middle + half + 15, plan.percent * 0.85)]
        for centre, percent in places:
            tubes[index] = _narrow(rng, tubes[index], centre, half, replace(plan, percent=percent))
            last = min(centre + half, len(tubes[index].axis_mm) - 1)
            sites.append(Site(index, max(centre - half, 0), centre, last, plan.kind))
    return tubes, sites


def _narrow(rng: np.random.Generator, tube: Tube, centre: int, half: int, plan: LesionPlan) -> Tube:
    along = np.abs(np.arange(len(tube.axis_mm)) - centre) / half
    flat = 0.6 if plan.kind == "diffuse" else rng.uniform(0, 0.35)
    depth = 0.5 + 0.5 * np.cos(np.pi * np.clip((along - flat) / (1 - flat), 0, 1))
    if plan.kind == "diffuse":
        depth *= 1 - 0.1 * np.sin(along * rng.uniform(5, 9)) ** 2
    loss = tube.diameter_mm * depth * plan.percent / 100
    shift = plan.eccentric * rng.choice([-1, 1]) * rng.uniform(0.7, 1) * loss / 2
    axis = tube.axis_mm + normals(tube.axis_mm) * shift[:, None]
    return replace(tube, axis_mm=axis, diameter_mm=tube.diameter_mm - loss)


def _occlude(tubes: list[Tube], index: int, point: int) -> None:
    diameter = tubes[index].diameter_mm.copy()
    diameter[point:] = 0
    tubes[index] = replace(tubes[index], diameter_mm=diameter)
    for child, tube in enumerate(tubes):
        if tube.parent == index and tube.origin >= point - 10:
            _occlude(tubes, child, 0)


def _choose_place(
    rng: np.random.Generator, tubes: list[Tube], sites: list[Site], kind: Kind, half: int, field_mm: float
) -> tuple[int, int]:
    reach = round(14 / STEP_MM) if kind == "tandem" else half + round(3 / STEP_MM)
    if kind in ("ostial", "bifurcation"):
        daughters = [(index, tube) for index, tube in enumerate(tubes) if tube.parent is not None]
        places = [(tube.parent or 0, tube.origin) for _, tube in daughters]
        places = places or [(0, len(tubes[0].axis_mm) // 2)]
        if kind == "ostial":
            places = [(0, half // 2 + 10)] + [(index, half // 2 + 20) for index, _ in daughters]
    else:
        places = [
            (index, point)
            for index, tube in enumerate(tubes)
            for point in range(reach + 25, int(0.7 * len(tube.axis_mm)), 10)
        ]

    def faults(place: tuple[int, int]) -> tuple[bool, ...]:
        index, point = place
        taken = any(site.tube == index and site.first - reach < point < site.last + reach for site in sites)
        x, y = tubes[index].axis_mm[point] / field_mm
        hidden = tubes[index].diameter_mm[point] == 0 or not (0.08 < x < 0.92 and 0.08 < y < 0.92)
        return hidden, taken, tubes[index].reference_mm[point] < SMALLEST_DISEASED_MM

    ranked = {place: faults(place) for place in places}
    least = min(ranked.values())
    fit = [place for place in places if ranked[place] == least]
    if kind not in ("ostial", "bifurcation"):
        clear = {index: _clear(tubes, index) for index in {index for index, _ in fit}}
        for margin in (reach, half, half // 3):
            if roomy := [
                (at, point) for at, point in fit if clear[at][point - margin : point + margin].all()
            ]:
                fit = roomy
                break
    return fit[rng.integers(len(fit))]


def _clear(tubes: list[Tube], index: int) -> BoolArray:
    """Return, for each point of a tube, whether every other keeps a millimetre from its wall."""
    tube, others = tubes[index], tubes[:index] + tubes[index + 1 :]
    if not others:
        return np.ones(len(tube.axis_mm), bool)
    points = np.concatenate([other.axis_mm[::10] for other in others]) @ (1, 1j)
    radii = np.concatenate([other.reference_mm[::10] for other in others]) / 2
    gaps = (np.abs((tube.axis_mm[::10] @ (1, 1j))[:, None] - points) - radii).min(axis=1)
    return np.asarray(np.repeat(gaps, 10)[: len(tube.axis_mm)] > tube.reference_mm / 2 + 1)
