"""A page with the stages of ASCARIS's preprocessing side by side."""

import cv2
import numpy as np

from coronaria.arrays import Array, ByteArray
from coronaria.filters.stages import Stages, find_stages
from coronaria.filters.wiener import estimate_noise
from coronaria.reports import blocks
from coronaria.reports.page import Section, page
from coronaria.reports.pictures import without_margins


def stages_page(image: Array) -> str:
    """Return the page for an angiogram with dark arteries. It leaves out the margins, as reports do."""
    stages = find_stages(image)
    enhanced = stages.curvature / (np.percentile(stages.curvature, 99.5) or 1)
    pictures = {
        "Original": stages.original,
        f"Wiener filter, for noise of {255 * estimate_noise(stages.original):.1f} in 255": stages.denoised,
        "Maximum principal curvature": enhanced,
        "Adaptive Otsu": stages.binary,
        "Binary AND original": stages.masked,
        "Artery angle: red is level, cyan upright": _hues(stages),
    }
    figures = (
        blocks.image(without_margins(_bytes(picture)), caption) for caption, picture in pictures.items()
    )
    return page("Preprocessing stages", [Section("", blocks.gallery(figures))], subtitle="ASCARIS")


def _bytes(picture: Array) -> ByteArray:
    return np.asarray(np.rint(255 * picture.astype(np.float32).clip(0, 1)), np.uint8)


def _hues(stages: Stages) -> Array:
    value = stages.binary.astype(np.float32)
    return cv2.cvtColor(cv2.merge([2 * np.degrees(stages.angle_rad), value, value]), cv2.COLOR_HSV2RGB)
