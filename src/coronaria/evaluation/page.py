"""The page of an evaluation: the scores, a table by class, and the worst cases."""

from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np
from markupsafe import Markup

from coronaria.arrays import ByteArray
from coronaria.datasets.samples import Sample
from coronaria.evaluation.scoring import Compared
from coronaria.evaluation.statistics import Estimate
from coronaria.evaluation.summary import SCORE_NAMES, Evaluation, TargetScores
from coronaria.filters.polygons import fill
from coronaria.reports import blocks
from coronaria.reports.page import Section, page
from coronaria.reports.pictures import grey_window, shrunk, to_bytes, without_margins

WORST_CASES = 6
_PICTURE_PX = 512
# Okabe and Ito's colours, which readers with any colour vision tell apart.
_AGREED, _MISSED, _ADDED, _MISNAMED = (0, 158, 115), (86, 180, 233), (213, 94, 0), (240, 228, 66)
_LEGEND = "Green: agreed. Blue: labelled but missed. Orange: drawn by the model alone. Yellow: another class."

Pairs = Sequence[tuple[Sample, Compared]]


def evaluation_page(evaluation: Evaluation, compared: Mapping[str, Pairs], further: Sequence[Section]) -> str:
    about = {
        "Labels": evaluation.labels,
        "Images": evaluation.images,
        "Patients": evaluation.patients or "unknown",
        "Model": ", ".join(dict.fromkeys(f"{use.name} ({use.sha256[:8]})" for use in evaluation.models)),
        "Intervals": f"95 %, from drawing the {'patients' if evaluation.patients else 'images'} again",
    }
    sections = [Section("", blocks.facts(about) + blocks.bullets(evaluation.notes) + _overview(evaluation))]
    for name, scores in evaluation.targets.items():
        sections += _target_sections(name, scores, compared[name])
    return page(
        f"Evaluation on {evaluation.dataset}", [*sections, *further], subtitle=f"Split: {evaluation.split}"
    )


def evaluation_lines(evaluation: Evaluation) -> Iterator[str]:
    """Yield the same scores for the terminal."""
    yield f"{evaluation.dataset}, split {evaluation.split}: {blocks.counted(evaluation.images, 'image')}"
    yield from (f"  {note}" for note in evaluation.notes)
    by_target = {
        f"{name}, {blocks.counted(len(target.images), 'image')}": {
            SCORE_NAMES[key]: estimate for key, estimate in target.scores.items()
        }
        for name, target in evaluation.targets.items()
    }
    for title, estimates in (by_target | evaluation.further).items():
        yield title
        yield from (
            f"  {name:<{max(map(len, estimates))}}  {each.text()}" for name, each in estimates.items()
        )


def estimates_table(estimates: Mapping[str, Estimate]) -> Markup:
    rows = ((name, estimate.text(), estimate.n) for name, estimate in estimates.items())
    return blocks.table(("Score", "Value (95 % interval)", "n"), rows)


def _overview(evaluation: Evaluation) -> Markup:
    targets = evaluation.targets.values()
    rows = (
        (title, *(each.scores[key].text() if key in each.scores else None for each in targets))
        for key, title in SCORE_NAMES.items()
        if any(key in each.scores for each in targets)
    )
    counts = ("images", *(len(each.images) for each in targets))
    return blocks.table(("Score", *evaluation.targets), [*rows, counts]) if targets else Markup()


def _target_sections(name: str, scores: TargetScores, pairs: Pairs) -> Iterator[Section]:
    if len(scores.classes) > 1:
        columns = ("Class", "Images labelled", "Images found", "Dice", "Precision", "Recall", "AP50")
        rows = (
            (
                each.name,
                each.true_images,
                each.found_images,
                each.dice.text(),
                *(blocks.number(value, 3) for value in (each.precision, each.recall, each.ap50)),
            )
            for each in scores.classes
        )
        yield Section(f"{name}, by class", blocks.table(columns, rows))
    worst = sorted((pair for pair in pairs if pair[1].classes), key=lambda pair: pair[1].dice)[:WORST_CASES]
    figures = (
        blocks.image(_overlay(sample, each), f"{sample.name}: Dice {each.dice:.2f}") for sample, each in worst
    )
    if worst:
        yield Section(f"{name}, the worst cases", blocks.paragraph(_LEGEND) + blocks.gallery(figures))


def _overlay(sample: Sample, compared: Compared) -> ByteArray:
    image = sample.read_image()
    shown = without_margins(to_bytes(image, grey_window(image)))
    picture = cv2.cvtColor(shown, cv2.COLOR_GRAY2RGB) if shown.ndim == 2 else shown.copy()
    true, found = np.zeros((2, *image.shape[:2]), np.uint8)
    for labels, annotations in ((true, compared.true), (found, compared.found)):
        for annotation in annotations:
            labels[fill(annotation.polygons, labels.shape)] = annotation.class_id
    kinds = np.select([true == found, found == 0, true == 0], [0, 1, 2], 3)
    marked = (true > 0) | (found > 0)
    picture[marked] = (
        0.45 * picture[marked] + 0.55 * np.array([_AGREED, _MISSED, _ADDED, _MISNAMED])[kinds[marked]]
    )
    return shrunk(np.asarray(picture, np.uint8), _PICTURE_PX)
