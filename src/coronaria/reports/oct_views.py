"""The two pictures that run along a pullback: the long view and the map of cap thickness."""

from contextlib import suppress

import cv2
import numpy as np
from markupsafe import Markup

from coronaria.errors import InputError
from coronaria.reports import blocks
from coronaria.reports.charts import heat_map
from coronaria.reports.markup import joined, tag
from coronaria.reports.shown import Shown
from coronaria.results.oct import CAP_SECTORS, UNUSABLE, OctFindings
from coronaria.results.result import Result

_WIDTH, _HEIGHT, _LABEL_HEIGHT = 720, 220, 16
_MOST_COLUMNS = 270
"""Each column of the long view costs a decoded frame."""
_THICK_CAP_UM = 300


def long_view(shown: Shown, found: OctFindings) -> Markup:
    """Cut through the catheter where both walls show at the minimal lumen, clear of the wire's shadow."""
    frames, disc = shown.result.frames, found.disc
    angles = np.linspace(0, np.pi, 12, endpoint=False, dtype=np.float32)[:, None]
    reach = np.linspace(-0.95, 0.95, 2 * _HEIGHT, dtype=np.float32) * disc.radius_px
    x, y = disc.centre_px[0] + reach * np.cos(angles), disc.centre_px[1] + reach * np.sin(angles)
    cuts = cv2.remap(shown.whole_picture(found.minimal_lumen_frame), x, y, cv2.INTER_LINEAR)
    best = [cuts.reshape(len(angles), 2, -1).mean(axis=2).min(axis=1).argmax()]
    x, y = x[best], y[best]
    count = min(len(frames), _MOST_COLUMNS)
    picture = np.zeros((2 * _HEIGHT, count, 3), np.uint8)
    for column in range(count):
        index = int((column + 0.5) * len(frames) / count)
        if "unreadable" not in frames[index].flags:
            with suppress(InputError):
                line = cv2.remap(shown.whole_picture(index + 1), x, y, cv2.INTER_LINEAR)
                picture[:, column] = line.reshape(len(picture), -1)

    def place(frame: int) -> float:
        return round((frame - 0.5) * _WIDTH / len(frames), 1)

    key = [
        *((frame, "#5fd38d") for frame in found.reference_frames if frame),
        (found.minimal_lumen_frame, "#ff5d5d"),
    ]
    rules = (
        tag("path", d=f"M{place(frame)} 0V{_HEIGHT}", stroke=colour, stroke_dasharray="4 3")
        for frame, colour in key
    )
    ends = (
        tag("text", text, x=at, y=_HEIGHT + 13, text_anchor=anchor, font_size=11, fill="currentColor")
        for text, at, anchor in (
            ("frame 1, distal", 0, "start"),
            (f"frame {len(frames)}, proximal", _WIDTH, "end"),
        )
    )
    pixels = tag(
        "image", href=blocks.data_address(picture), width=_WIDTH, height=_HEIGHT, preserveAspectRatio="none"
    )
    box = f"0 0 {_WIDTH} {_HEIGHT + _LABEL_HEIGHT}"
    view = tag("svg", pixels, joined(rules), joined(ends), viewBox=box, role="img", aria_label="Long view")
    return blocks.figure(view, "Red: the minimal lumen. Green: its references.")


def cap_map(result: Result) -> Markup:
    """Show the cap's thickness by angle and position, where a pullback has any."""
    caps = np.full((CAP_SECTORS, len(result.frames)), np.nan)
    for index, frame in enumerate(result.frames):
        if frame.cap_px and UNUSABLE.isdisjoint(frame.flags):
            caps[:, index] = np.array(frame.cap_px, float)
    if np.isnan(caps).all():
        return Markup()
    um_per_pixel = result.calibration.to_mm(1000)
    drawn = heat_map(
        caps * (um_per_pixel or 1),
        x_label="frame, distal to proximal",
        y_label="degrees from three o'clock",
        x_range=(0.5, len(result.frames) + 0.5),
        y_range=(0, 360),
        value_range=(0, _THICK_CAP_UM if um_per_pixel else round(float(np.nanmax(caps))) + 1),
        unit="µm" if um_per_pixel else "px",
    )
    return blocks.figure(
        drawn, "Cap thickness, clockwise about the lumen's centre. Grey: no cap was measured."
    )
