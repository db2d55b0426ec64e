"""The OCT model's accuracy: `python -m benchmarks.accuracy.oct DATA [MODEL] [--validation]`."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.accuracy.oct_splits import split_set
from coronaria.arrays import Array
from coronaria.datasets.oct_simulated import simulated_set
from coronaria.datasets.samples import Sample
from coronaria.evaluation.oct import measured, overlap, pooled
from coronaria.models.model import Model, load_model
from coronaria.models.regions import find_regions
from coronaria.oct.detect import detect
from coronaria.oct.masks import target_masks
from coronaria.oct.measure import measure
from coronaria.phantoms.oct import Pullback, artery
from coronaria.phantoms.oct_display import Display
from coronaria.results.calibration import Calibration
from coronaria.results.oct import LIPID, LUMEN, TARGETS, OctFrame
from coronaria.results.options import Options
from coronaria.scans.scan import Scan

CAPS_UM = (40, 50, 65, 80, 100, 130, 160, 200)
FIRST_UNSEEN_SEED = 900_000_000


def exported(sample: Sample, size: int, margin: int = 0) -> Sample:
    """Return the frame in grey, with a black margin, at another size."""

    def scaled(picture: Array) -> Array:
        return cv2.resize(np.pad(picture, margin), (size, size), interpolation=cv2.INTER_AREA)

    return replace(
        sample,
        read_image=lambda: scaled(cv2.cvtColor(sample.read_image(), cv2.COLOR_RGB2GRAY)),
        read_labels=lambda: {name: scaled(255 * mask) // 128 for name, mask in sample.read_labels().items()},
        mm_per_pixel=(sample.mm_per_pixel or 1) * (750 + 2 * margin) / size,
    )


def linear_grey(sample: Sample) -> Sample:
    """The orange map's red channel is the signal itself, as a console's own grey map shows it."""
    return replace(sample, read_image=lambda: np.ascontiguousarray(sample.read_image()[..., 0]))


def analysed(samples: Sequence[Sample], model: Model) -> Iterator[tuple[dict[str, Array], OctFrame]]:
    """Yield what `analyze` makes of each frame: neighbours as a pullback, and any others one by one."""
    is_pullback = len({each.patient for each in samples}) == 1
    for stack in [samples] if is_pullback else [[each] for each in samples]:
        scale = Calibration(mm_per_pixel=stack[0].mm_per_pixel)
        scan = Scan(frames=[each.read_image() for each in stack], calibration=scale)
        marks = detect(scan, model, Options())
        assert marks.oct
        masks = (target_masks(frame, marks.oct.shape) for frame in marks.oct.frames)
        yield from zip(masks, measure(scan, marks).frames, strict=True)


def segmented(sample: Sample, model: Model) -> tuple[dict[str, Array], OctFrame]:
    image = sample.read_image()
    masks = {
        name: np.logical_or.reduce(
            [np.zeros(image.shape[:2], bool), *(each.mask for each in find_regions(found))]
        )
        for name, found in model.predict(image).maps.items()
    }
    return masks, measured(masks, sample)


def real_frames(
    title: str, samples: Sequence[Sample], found: Sequence[tuple[dict[str, Array], OctFrame]]
) -> None:
    labels = [each.read_labels() for each in samples]
    cells = []
    for target in TARGETS:
        rows = np.array(
            [overlap(masks[target] > 0, true[target]) for (masks, _), true in zip(found, labels, strict=True)]
        )
        each = [pooled("Dice", row) for row in rows if row[2]]
        cells.append(
            f"{target} {np.mean(each or [np.nan]):.3f} ({len(each)}; pooled {pooled('Dice', rows):.3f})"
        )
    pairs = [(frame, true) for (_, frame), true in zip(found, labels, strict=True)]
    errors = [100 * abs((frame.lumen_area_px2 or 0) / true[LUMEN].sum() - 1) for frame, true in pairs]
    healthy = [bool(frame.lipid_arc_deg) for frame, true in pairs if not true[LIPID].any()]
    flags = [
        flag
        for frame, _ in pairs
        for flag in frame.flags
        if flag in ("unreadable", "blood", "guide_catheter")
    ]
    print(
        f"{title}: {', '.join(cells)}; area error mean {np.mean(errors):.1f} %, worst {max(errors):.1f} %; "
        f"plaque on {sum(healthy)} of {len(healthy)} frames without; flagged {flags}"
    )


def thin_caps(model: Model, repeats: int) -> None:
    """Single frames, each of another simulated scanner and artery."""
    rng = np.random.default_rng(0)
    for field_mm in (5, 7, 10):
        errors = np.full((len(CAPS_UM), repeats), np.nan)
        for row, column in np.ndindex(errors.shape):
            section = artery(rng.uniform(0.8, 1.5), cap_mm=CAPS_UM[row] / 1000, arc_deg=rng.uniform(90, 200))
            display = Display(field_mm=field_mm, orange=column % 2 == 0)
            scan = Pullback([section], display, seed=FIRST_UNSEEN_SEED + int(rng.integers(10**6))).scan()
            cap_um = measure(scan, detect(scan, model, Options())).frames[0].minimal_cap_um
            errors[row, column] = np.nan if cap_um is None else cap_um - CAPS_UM[row]
        print(
            f"caps, {field_mm} mm field: found {np.isfinite(errors).sum()} of {errors.size}, within 20 um "
            f"{(np.abs(errors) <= 20).sum()}, mean absolute error {np.nanmean(np.abs(errors)):.1f} um, "
            f"bias by cap {dict(zip(CAPS_UM, np.nanmean(errors, axis=1).round().tolist(), strict=True))}"
        )


def simulated_flags(model: Model, count: int) -> None:
    samples = simulated_set(count, FIRST_UNSEEN_SEED).samples
    said = [model.predict(each.read_image()).picture for each in samples]
    for name in ("oct", "guide_catheter", "blood"):
        truth = np.array([each.picture_labels.get(name, np.nan) for each in samples], float)
        called = np.array([each[name].item() > 0.5 for each in said])
        yes, no = called[truth == 1], called[truth == 0]
        print(
            f"simulated {name}: called on {yes.sum()} of {len(yes)} with it, {no.sum()} of {len(no)} without"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", nargs="?", default="oct")
    parser.add_argument("--validation", action="store_true", help="score no test frame, and fewer phantoms")
    given = parser.parse_args()
    model, samples = load_model(given.model), split_set(given.data).samples
    for group in (None,) if given.validation else ("left out", "same patient"):
        own = [each for each in samples if each.centre == group and each.split != "train"]
        real_frames(f"{group or 'validation'}, segment", own, [segmented(each, model) for each in own])
        forms = {
            "analyze": own,
            "grey, 384 px": [exported(each, 384) for each in own],
            "grey, 1024 px with a margin": [exported(each, 1024, 160) for each in own],
            "linear grey": [linear_grey(each) for each in own],
        }
        for form, frames in forms.items():
            real_frames(f"{group or 'validation'}, {form}", frames, list(analysed(frames, model)))
    thin_caps(model, 3 if given.validation else 8)
    simulated_flags(model, 100 if given.validation else 400)


if __name__ == "__main__":
    main()
