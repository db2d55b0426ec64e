"""The corrections that only CT has: those made on another view, the left main's end, marks on plaque."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from coronaria.ct.joining import Lumen
from coronaria.errors import InputError
from coronaria.lumen.edits import locate
from coronaria.lumen.path import nearest, point_labels, stretches
from coronaria.lumen.profile import Profile
from coronaria.results.corrections import (
    CalibrateOnCatheter,
    CalibrateOnLength,
    Correction,
    MarkPoint,
    MoveContour,
)

LEFT_MAIN = "5"
_FIRST_SEGMENT = {"LAD": "6", "LCX": "11"}


def onto_main_views(
    corrections: Sequence[Correction], lumens: Sequence[Lumen], aspect: float
) -> list[Correction]:
    """Carry each click on any view of an artery to the same place on the view that holds its outline."""
    views = {view.frame: (view, lumen.main) for lumen in lumens for view in lumen.views}
    moved: list[Correction] = []
    for correction in corrections:
        if isinstance(correction, CalibrateOnLength | CalibrateOnCatheter):
            continue
        if correction.frame not in views:
            raise InputError(f"no artery was measured in view {correction.frame}; correct it in another view")
        view, main = views[correction.frame]
        if view is not main and isinstance(correction, MoveContour):
            raise InputError(f"the joined outline lies on view {main.frame}; drag it there")
        places = {}
        for name, point in structs.asdict(correction).items():
            if name.endswith("_px") and view is not main:
                index, distance = nearest(view.strip.points, np.multiply(point, [1, aspect]))
                if distance > 3 * view.strip.healthy_px.max() + 3:
                    raise InputError("no measured artery passes there; click nearer to its centreline")
                x, y = main.strip.points[np.abs(main.place - view.place[index]).argmin()].tolist()
                places[name] = (x, y / aspect)
        moved.append(structs.replace(correction, frame=main.frame, **places))
    return moved


def marked_points(
    profiles: Sequence[Profile], corrections: Sequence[Correction], what: str
) -> list[tuple[int, int]]:
    """Return the vessel and the point of each such mark."""
    marks = (each for each in corrections if isinstance(each, MarkPoint) and each.what == what)
    return [
        (number, point)
        for mark in marks
        for number, (point,) in [locate(profiles, mark.frame, mark.position_px)]
    ]


def with_left_main(profiles: Sequence[Profile], corrections: Sequence[Correction]) -> list[Profile]:
    """Name all before a reader's last mark the left main."""
    named = list(profiles)
    for number, point in dict(marked_points(profiles, corrections, "left_main_end")).items():
        profile = profiles[number]
        if profile.artery == "RCA" or profile.parent is not None:
            raise InputError("this vessel does not start with the left main; mark its end on the LAD's view")
        names = point_labels(profile.segments, len(profile.diameter_px))
        names[names == LEFT_MAIN] = _FIRST_SEGMENT.get(profile.artery or "", "")
        names[: point + 1] = LEFT_MAIN
        named[number] = replace(profile, segments=stretches(names), forks=(*profile.forks, point))
    return named
