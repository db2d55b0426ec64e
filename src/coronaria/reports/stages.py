"""A page with the stages of ASCARIS's preprocessing side by side."""

import cv2
import numpy as np

from coronaria.arrays import Array
from coronaria.filters.stages import Stages, find_stages
from coronaria.filters.wiener import estimate_noise
from coronaria.reports import blocks
from coronaria.reports.page import Section, page
from coronaria.reports.pictures import inside_margins, to_bytes, without_margins

_PURPOSE = (
    "These steps precede the network of the recipe ascaris. No width is measured on them. "
    "The margins are blacked out, as they can hold a name."
)


def stages_page(image: Array) -> str:
    """Return the page for an angiogram with dark arteries. It leaves out the margins, as reports do."""
    stages = find_stages(image)
    enhanced = stages.curvature / (np.percentile(stages.curvature, 99.5) or 1)
    noise = f"{100 * estimate_noise(stages.original):.1f} % of the grey range"
    pictures = {
        "1. Original": stages.original,
        f"2. Wiener filter, for noise of {noise}": stages.denoised,
        "3. Maximum principal curvature": enhanced,
        "4. Adaptive Otsu threshold": stages.binary,
        "5. The original within that mask (AND)": stages.masked,
        "6. Artery angle: red is horizontal, cyan vertical": _hues(stages),
    }
    left, top, width, height = cv2.boundingRect(inside_margins(stages.original.shape).astype(np.uint8))
    inner = np.s_[top : top + height, left : left + width]
    figures = (
        blocks.image(without_margins(to_bytes(picture, (0, 1)))[inner], caption)
        for caption, picture in pictures.items()
    )
    body = blocks.paragraph(_PURPOSE) + blocks.gallery(figures, large=True)
    return page("Preprocessing stages", [Section("", body)], subtitle="ASCARIS")


def _hues(stages: Stages) -> Array:
    value = stages.binary.astype(np.float32)
    return cv2.cvtColor(cv2.merge([2 * np.degrees(stages.angle_rad), value, value]), cv2.COLOR_HSV2RGB)
