"""Simulated patients with lesions of known size, from the held-out trees, end to end.

python -m benchmarks.accuracy.ct DATA [views] [healthy] [volumes] [pictures]
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from coronaria.ct.detect import detect
from coronaria.ct.measure import measure
from coronaria.ct.pictures import as_shown
from coronaria.ct.straightening import Block
from coronaria.datasets.ct import Anatomy, find_anatomy
from coronaria.evaluation.statistics import bootstrap, diagnostic
from coronaria.lumen.path import nearest
from coronaria.lumen.points import narrowest_point
from coronaria.models.model import load_model
from coronaria.phantoms.ct import as_scan, render_views
from coronaria.phantoms.ct_artery import ALONG_MM, Artery, CtLesion, draw_scanner
from coronaria.phantoms.ct_display import draw_window, windowed
from coronaria.phantoms.ct_patient import Patient, make_patient
from coronaria.phantoms.ct_views import draw_workstation
from coronaria.phantoms.ct_volume import render_volume
from coronaria.results.calibration import Calibration
from coronaria.results.ct import MAIN_ARTERIES, Plaque
from coronaria.results.options import Options
from coronaria.results.result import Result
from coronaria.scans.read import read_scan
from coronaria.scans.write import write_volume

SEED = 2025
"""No training, validation or tuning has drawn from it."""
MODEL = load_model("ct")

Reading = tuple[CtLesion, float, Plaque | None]


def patients(
    anatomy: Anatomy, part: int, count: int, lesions: int
) -> Iterator[tuple[np.random.Generator, Patient]]:
    for index in range(count):
        rng = np.random.default_rng([SEED, part, index])
        wanted = {name: rng.uniform(0, 90, lesions).tolist() for name in MAIN_ARTERIES}
        yield rng, make_patient(rng, anatomy.tree("test", index), anatomy.chest, draw_scanner(rng), wanted)


def readings(result: Result, artery: Artery, places_mm: Sequence[np.ndarray]) -> Iterator[Reading]:
    """`places_mm` has the place along the artery of each point of each vessel. A miss reads 0 %."""
    plaques = [plaque for each in result.ct.arteries for plaque in each.plaques]
    for true in artery.lesions:
        near = [np.abs(each - true.at_mm) < true.length_mm / 2 + 1 for each in places_mm]
        lesions = [
            each
            for each in result.lesions
            if near[each.vessel][narrowest_point(each, result.vessels[each.vessel])]
        ]
        own = [each for each in plaques if near[each.vessel][each.extent[0] : each.extent[1] + 1].any()]
        mild = [each.stenosis_percent for each in own if each.stenosis_percent < 25]
        yield (
            true,
            max([each.diameter_stenosis_percent for each in lesions] or mild or [0]),
            next(iter(own), None),
        )


def report(title: str, found: Sequence[Reading]) -> None:
    errors = np.array([read - true.percent for true, read, _ in found])
    groups = {
        "25 % or more": [true.percent >= 25 for true, _, _ in found],
        "without calcium": [true.calcium == "none" for true, _, _ in found],
        "with calcium": [true.calcium != "none" for true, _, _ in found],
        "eccentric": [true.eccentricity > 0 for true, _, _ in found],
    }
    parts = "; ".join(f"{name} {np.abs(errors[own]).mean():.1f} ({sum(own)})" for name, own in groups.items())
    error = bootstrap(np.abs(errors)).text(1)
    print(f"{title}: {len(found)} lesions, error {error}, bias {errors.mean():+.1f}; {parts}", flush=True)


def report_plaque(found: Sequence[Reading]) -> None:
    truths = {
        "low attenuation": lambda true: true.plaque_hu < 30,
        "positive remodelling": lambda true: true.remodelling_index > 1.1,
        "spotty calcium": lambda true: true.calcium == "spotty",
        "vulnerable": lambda true: true.vulnerable,
    }
    for name, holds in truths.items():
        called = [
            bool(each and (name in each.features or (name == "vulnerable" and each.vulnerable)))
            for *_, each in found
        ]
        figures = diagnostic([holds(true) for true, *_ in found], called)
        print(
            f"  {name}: "
            + ", ".join(f"{key} {figures[key].value:.2f}" for key in ("sensitivity", "specificity"))
        )


def views(anatomy: Anatomy) -> None:
    found = defaultdict(list)
    for rng, patient in patients(anatomy, 0, 40, 2):
        for name, artery in patient.arteries.items():
            station = draw_workstation(rng)
            rendered = render_views(patient, name, station, first_rad=rng.uniform(0, np.pi))
            scan = as_scan(rendered, name, station)
            marks = detect(scan, MODEL, Options())
            one = replace(scan, frames=scan.frames[:1])
            window = draw_window(rng, patient.scanner.lumen_hu)
            picture = replace(
                one, frames=[windowed(one.frames[0], window)], in_hounsfield=False, calibration=Calibration()
            )
            results = {
                "13 views": measure(scan, marks),
                "13 views, half-maximum": measure(
                    scan, structs.replace(marks, options=Options(method="half-maximum"))
                ),
                "one view": measure(one, detect(one, MODEL, Options())),
                "one 8-bit picture": measure(picture, detect(picture, MODEL, Options())),
            }
            for title, result in results.items():
                places = [
                    ALONG_MM
                    * np.array(
                        [nearest(rendered[each.frame - 1].centreline_px, at)[0] for at in each.centreline_px]
                    )
                    for each in result.vessels
                ]
                found[title] += readings(result, artery, places)
    for title, each in found.items():
        report(title, each)
    report_plaque(found["13 views"])


def healthy(anatomy: Anatomy) -> None:
    worst, occluded, unmeasured = [], 0, 0
    for rng, patient in patients(anatomy, 1, 20, 0):
        station = draw_workstation(rng)
        scans = [as_scan(render_views(patient, name, station), name, station) for name in patient.arteries]
        results = [measure(scan, detect(scan, MODEL, Options())) for scan in scans]
        worst.append(
            max((each.diameter_stenosis_percent for result in results for each in result.lesions), default=0)
        )
        occluded += any(result.possible_occlusions for result in results)
        unmeasured += sum(result.status != "measured" for result in results)
    called = [sum(each >= level for each in worst) for level in (50, 25)]
    print(
        f"{len(worst)} healthy patients: {called[0]} called 50 % or more, {called[1]} 25 % or more, ", end=""
    )
    print(f"{occluded} with a possible occlusion; {unmeasured} arteries not measured", flush=True)


def volumes(anatomy: Anatomy) -> None:
    found, false = [], 0
    for rng, patient in patients(anatomy, 2, 28, 3):
        scan, mask = render_volume(
            rng,
            patient,
            pixel_mm=rng.uniform(0.35, 0.5),
            slice_mm=rng.uniform(0.4, 0.75),
            mask_margin_mm=rng.uniform(0, 0.35),
            mask_follows_lumen=rng.random() < 0.5,
        )
        with tempfile.TemporaryDirectory() as folder:
            write_volume(path := Path(folder) / "mask.nii", mask.astype(np.uint8), scan.affine_mm)
            marks = detect(scan, MODEL, Options(mask=str(path)))
        result, block = as_shown(measure(scan, marks)), Block(scan, marks.ct)
        axes = [
            block.axis(course)[np.array(vessel.centreline_px)[:, 1].round().astype(int)]
            for course, vessel in zip(marks.ct.courses, result.vessels, strict=False)
        ]
        own = []
        for artery in patient.arteries.values():
            places = [np.array([nearest(artery.points_mm, point) for point in axis]).T for axis in axes]
            own += readings(
                result, artery, [np.where(away < 2, ALONG_MM * at, np.inf) for at, away in places]
            )
        matched = {read for _, read, _ in own}
        false += sum(50 <= each.diameter_stenosis_percent not in matched for each in result.lesions)
        found += own
    report("volumes", found)
    print(f"  other narrowings of 50 % or more: {false}")
    report_plaque(found)


def pictures(folder: Path) -> None:
    for file in sorted(folder.glob("*.png")):
        scan = read_scan(file)
        result = measure(scan, detect(scan, MODEL, Options()))
        ends = [
            (np.round(each.centreline_px[0]), np.round(each.centreline_px[-1])) for each in result.vessels
        ]
        print(
            file.name,
            result.cad_rads,
            [round(each.diameter_stenosis_percent) for each in result.lesions],
            ends,
        )


if __name__ == "__main__":
    root = Path(sys.argv[1]) / "ct"
    for part in sys.argv[2:] or ("pictures", "views", "healthy", "volumes"):
        if part == "pictures":
            pictures(root / "pictures")
        else:
            {"views": views, "healthy": healthy, "volumes": volumes}[part](find_anatomy(root))
