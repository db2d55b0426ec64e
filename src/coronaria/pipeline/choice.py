"""Which modality a scan is, and which model reads it."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace

from coronaria.arrays import Array
from coronaria.errors import InputError
from coronaria.filters.disc import brightness, find_catheter
from coronaria.filters.steps import window
from coronaria.models.model import Model, open_folder
from coronaria.results.base import Modality
from coronaria.results.options import Options
from coronaria.scans.read import Source, read_scan
from coronaria.scans.scan import Scan

DARK_VESSELS = -0.55
"""Most filled angiograms are below this, and are spared a run of the network; CT and OCT are well above."""
SMALLEST_DISC = 0.15
"""The radius of an OCT disc on a wide console screen, as a share of the screen's width."""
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
    """Return the middle frame, or the nearest that can be decoded."""
    middle = len(scan.frames) // 2
    for index in sorted(range(len(scan.frames)), key=lambda index: abs(index - middle)):
        try:
            return scan.frames[index]
        except InputError as error:
            fault = error
    raise fault


def picture_modality(picture: Array) -> Modality:
    """What is none of the three goes to the angiogram's model, which refuses it with a reason."""
    from coronaria.angio.detect import MIN_CORONARY
    from coronaria.ct.recognise import looks_like_ct
    from coronaria.oct.recognise import looks_like_oct

    if _brightness_of_detail(picture) < DARK_VESSELS:
        return "angio"
    seen = model_for("angio").predict(picture, ["coronary"])
    is_coronary = seen.picture["coronary"].item() >= MIN_CORONARY
    if not is_coronary and looks_like_oct(picture) and _has_room_for_disc(picture):
        return "oct"
    # A bright tube may be a CT reformat as well as an angiogram's negative.
    return "ct" if (seen.inverted or not is_coronary) and looks_like_ct(picture) else "angio"


def _has_room_for_disc(picture: Array) -> bool:
    """A spot of calcium has rings too, but lies anywhere, and often in a narrow strip."""
    grey = brightness(picture)
    centre, _ = find_catheter(grey)
    return bool(min(*centre, *(grey.shape[::-1] - centre)) >= SMALLEST_DISC * max(grey.shape))


def _brightness_of_detail(picture: Array) -> float:
    """From -1, where all that is thin is darker than its surroundings, to 1. The margins are left out."""
    grey = window.apply(picture)
    rows, columns = (max(8, side * 256 // max(grey.shape)) for side in grey.shape)
    small = cv2.resize(grey * 255, (columns, rows), interpolation=cv2.INTER_AREA).astype(np.uint8)
    inner = cv2.GaussianBlur(small[rows // 8 : -rows // 8, columns // 8 : -columns // 8], (0, 0), 1)
    detail = (inner.astype(np.float32) - cv2.medianBlur(inner, 21)) ** 3
    return float(detail.sum() / (np.abs(detail).sum() or 1))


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
