"""Which modality a scan is, and which model reads it."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace

from coronaria.arrays import Array
from coronaria.errors import InputError
from coronaria.filters.steps import window
from coronaria.models.model import Model, open_folder
from coronaria.results.base import Modality
from coronaria.results.options import Options
from coronaria.scans.read import Source, read_scan
from coronaria.scans.scan import Scan

PAGE_SHARE = 0.6
"""A page of text has one flat background that covers at least this much of it."""
FEWEST_LETTERS = 20


def model_for(modality: Modality, names: Iterable[str | Path] = ()) -> Model:
    """Join the user's models of this modality with the shipped one, which supplies what they lack."""
    folders = {folder.path: folder for folder in map(open_folder, (*names, modality))}
    return Model(tuple(folder for folder in folders.values() if folder.card.modality == modality))


def identify(scan: Scan, source: Source, options: Options) -> tuple[Scan, Modality]:
    """Tell the modality from the picture where neither the header nor the user has."""
    if scan.modality:
        return scan, scan.modality
    modality = picture_modality(typical_frame(scan))
    if scan.header is None:
        return dataclasses.replace(scan, modality=modality), modality
    # Which of a header's spacings counts depends on the modality.
    return read_scan(source, replace(options, modality=modality), name=scan.source), modality


def typical_frame(scan: Scan) -> Array:
    """Return the middle frame, or the next that can be decoded."""
    middle = len(scan.frames) // 2
    for index in (*range(middle, len(scan.frames)), *range(middle - 1, -1, -1)):
        try:
            return scan.frames[index]
        except InputError as error:
            fault = error
    raise fault


def picture_modality(picture: Array) -> Modality:
    """What is neither OCT nor CT goes to the angiogram's model, which refuses all but coronary arteries."""
    from coronaria.ct.recognise import looks_like_ct
    from coronaria.oct.recognise import looks_like_oct

    if looks_like_oct(picture):
        return "oct"
    return "ct" if looks_like_ct(picture) else "angio"


def looks_like_text(picture: Array) -> bool:
    """Tell a screenshot of a dose report or a protocol: flat areas and letters, with no image among them."""
    grey = np.rint(window.apply(picture) * 255).astype(np.uint8)
    counts = np.bincount(grey.ravel() // 8, minlength=32)
    if counts.max() < PAGE_SHARE * grey.size:
        return False
    ink = (np.abs(grey.astype(np.int16) - (8 * counts.argmax() + 4)) > 24).astype(np.uint8)
    _, _, blobs, _ = cv2.connectedComponentsWithStats(ink)
    heights, areas = blobs[1:, cv2.CC_STAT_HEIGHT], blobs[1:, cv2.CC_STAT_AREA]
    is_line = heights <= max(24, len(grey) // 14)
    is_rule = areas < 0.15 * heights * blobs[1:, cv2.CC_STAT_WIDTH]
    strong = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 64
    # Letters have hard edges, which speckle and blurred vessels lack.
    is_crisp = (strong & (ink > 0)).sum() > 0.4 * ink.sum()
    letters = (is_line & (heights >= 5)).sum()
    return bool(letters >= FEWEST_LETTERS and is_crisp and areas[is_line | is_rule].sum() > 0.9 * areas.sum())
