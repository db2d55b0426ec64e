"""Labelled pictures of one simulated patient, varied as widely as a network should expect."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from coronaria.arrays import Array, ByteArray
from coronaria.phantoms.ct_anatomy import Chest, Tree, draw_chest, draw_tree, plain_chest
from coronaria.phantoms.ct_artery import CtLesion, draw_scanner
from coronaria.phantoms.ct_display import annotate, captured, draw_window, turned, windowed
from coronaria.phantoms.ct_patient import Patient, make_patient
from coronaria.phantoms.ct_views import draw_workstation, render_view, scanner_noise
from coronaria.results.ct import MAIN_ARTERIES


class Picture(NamedTuple):
    image: Array
    labels: dict[str, ByteArray]
    stenosis_percent: float = 0.0
    """The artery's worst."""


def draw_pictures(
    rng: Generator, tree: Tree | None, chest: Chest | None, views: int, *, varied: bool
) -> Iterator[Picture]:
    """Yield `views` pictures of each main artery, then one without an artery.

    `varied` pictures are screen captures, each made its own way; the others are one workstation's, in HU.
    """
    scanner = draw_scanner(rng)
    if tree is None or not _is_whole(tree) or (varied and rng.random() < 0.15):
        tree = draw_tree(rng)
    kind = rng.random() * varied
    if kind > 0.85:
        scanner = replace(scanner, fat_hu=rng.uniform(-110, 70), noise_hu=rng.uniform(0, 40))
        chest = plain_chest(scanner.fat_hu)
        tree = replace(tree, veins=tree.veins[: len(tree.veins) * rng.integers(2)])
    elif chest is None or kind > 0.72:
        chest = draw_chest(rng)
    lesions: dict[str, list[CtLesion | float]] = {
        name: [min(100.0, rng.uniform(5, 100) + 100 * (varied and rng.random() < 0.05)) for _ in range(count)]
        for name, count in zip(MAIN_ARTERIES, rng.integers(4 if varied else 3, size=3), strict=True)
    }
    patient = make_patient(rng, tree, chest, scanner, lesions)
    for name in MAIN_ARTERIES:
        station = draw_workstation(rng)
        worst = max((lesion.percent for lesion in patient.arteries[name].lesions), default=0.0)
        for index in range(views):
            if not varied:
                view = render_view(patient, name, station, np.pi * index / views)
                yield Picture(np.rint(view.hu).astype(np.int16), view.labels, worst)
                continue
            station = draw_workstation(rng)
            alone = kind > 0.85 and rng.random() < 0.6
            shown = (
                replace(patient, branches=(), arteries={name: patient.arteries[name]}) if alone else patient
            )
            view = render_view(shown, name, replace(station, aorta=rng.random() < 0.6), rng.uniform(0, 7))
            if rng.random() < 0.2:
                view = turned(view, float(rng.choice([90, rng.uniform(0, 360)])), -1000)
            yield Picture(captured(rng, view, scanner.lumen_hu), view.labels, worst)
    picture = _without_artery(rng, patient)
    yield Picture(picture, dict.fromkeys(view.labels, np.zeros(picture.shape, np.uint8)))


def _is_whole(tree: Tree) -> bool:
    return {course.artery for course in tree.courses if not course.is_branch} >= set(MAIN_ARTERIES)


def _without_artery(rng: Generator, patient: Patient) -> ByteArray:
    """A flat cut through the chest, or plain noise."""
    axes = np.linalg.qr(rng.normal(size=(3, 2)))[0].T * rng.uniform(0.9, 2)
    places = (np.indices((128, 128)).transpose(1, 2, 0) - 64) @ axes + rng.normal(0, 15, 3)
    hu = patient.sharpened(cv2.resize(patient.chest.at(places), (320, 320), interpolation=cv2.INTER_CUBIC))
    hu = (
        hu * (rng.random() < 0.85)
        + scanner_noise(rng, hu.shape, rng.uniform(0.5, 3)) * patient.scanner.noise_hu
    )
    picture = windowed(hu, draw_window(rng, patient.scanner.lumen_hu))
    if rng.random() < 0.6:
        annotate(rng, picture)
    return picture
