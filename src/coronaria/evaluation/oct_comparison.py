"""The OCT paper's comparison: by architecture and series, by centre, and the cascade against one model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from msgspec.structs import replace

from coronaria.evaluation.oct import SHARES, Overlap, pooled
from coronaria.evaluation.statistics import wilcoxon_p
from coronaria.files import write_whole
from coronaria.reports import blocks
from coronaria.reports.page import Section, page
from coronaria.results.base import Record
from coronaria.results.oct import CAP, LIPID, LUMEN, TARGETS, VASA
from coronaria.results.stored import read_record, write_record

SERIES = {1: TARGETS, 2: (LUMEN, CAP, LIPID), 3: (VASA,)}
"""The first is trained on all frames, the second on those with two classes or more, the third on its own."""
_NAME = "comparison"


class Run(Record, frozen=True):
    architecture: str
    series: int

    @property
    def name(self) -> str:
        return f"{''.join(filter(str.isalnum, self.architecture.lower()))}-series-{self.series}"


CASCADE, SINGLE = (Run("DeepLabV3+", 2), Run("MA-Net", 3)), Run("DeepLabV3+", 1)
RUNS = tuple(Run(name, series) for series in SERIES for name in ("U-Net", "MA-Net", "DeepLabV3+"))


class FrameScore(Record, frozen=True):
    patient: str
    centre: str | None
    overlaps: dict[str, Overlap]


class RunScores(Record, frozen=True):
    run: Run
    steps: int
    frames: tuple[FrameScore, ...]


class Figure(Record, frozen=True):
    """Over the pixels of all frames of one centre, or of all centres; null where it is undefined."""

    model: str
    centre: str | None
    target: str
    labelled_frames: int
    dice: float | None
    precision: float | None
    recall: float | None


class Comparison(Record, frozen=True, kw_only=True):
    format_version: int = 1
    figures: tuple[Figure, ...]
    patients: int
    cascade_dice: float | None
    single_dice: float | None
    """Means over patients of the mean over each one's labelled classes."""
    wilcoxon_p: float | None
    """Paired by patient: five folds could give nothing below 0.06."""
    runs: tuple[RunScores, ...]


def compare(runs: Sequence[RunScores]) -> Comparison:
    frames = {f"{each.run.architecture}, series {each.run.series}": each.frames for each in runs}
    frames["cascade"] = cascade = tuple(
        frame for each in runs if each.run in CASCADE for frame in each.frames
    )
    single = [frame for each in runs if each.run == SINGLE for frame in each.frames]
    centres = sorted({frame.centre for frame in cascade if frame.centre})
    figures = [
        Figure(
            model, centre, target, sum(bool(row[2]) for row in rows), *(_share(each, rows) for each in SHARES)
        )
        for centre in (None, *centres)
        for model, own in frames.items()
        for target in TARGETS
        if (rows := _rows((frame for frame in own if centre in (None, frame.centre)), target))
    ]
    ours, theirs = _dice_by_patient(cascade), _dice_by_patient(single)
    pairs = np.array([(ours[each], theirs[each]) for each in ours if each in theirs])
    return Comparison(
        figures=tuple(figures),
        patients=len(pairs),
        cascade_dice=float(pairs[:, 0].mean()) if len(pairs) else None,
        single_dice=float(pairs[:, 1].mean()) if len(pairs) else None,
        wilcoxon_p=wilcoxon_p(*pairs.T) if len(pairs) else None,
        runs=tuple(runs),
    )


def write_comparison(out: Path, runs: Sequence[RunScores], name: str = _NAME) -> None:
    found = compare(_numbered(runs))
    write_record(out / f"{name}.json", found)
    test = {
        "Patients": found.patients,
        "Mean Dice, cascade": blocks.number(found.cascade_dice, 3),
        "Mean Dice, DeepLabV3+ of series 1": blocks.number(found.single_dice, 3),
        "Wilcoxon p, by patient": blocks.number(found.wilcoxon_p, 3),
        "Steps": ", ".join(f"{each.run.name} {each.steps}" for each in runs),
    }
    sections = [Section("The cascade against one model", blocks.facts(test))]
    for centre in dict.fromkeys(figure.centre for figure in found.figures):
        rows = (
            (each.model, each.target, each.labelled_frames, *(blocks.number(share, 3) for share in shares))
            for each in found.figures
            if each.centre == centre
            for shares in [(each.dice, each.precision, each.recall)]
        )
        columns = ("Model", "Class", "Frames labelled", "Dice", "Precision", "Recall")
        sections.append(Section(centre or "All held-out frames", blocks.table(columns, rows)))
    write_whole(out / f"{name}.html", page("OCT architectures and series", sections))


def pool_folds(folders: Sequence[Path], out: Path) -> None:
    """Every patient is tested in one fold, so the folds together give a test by patient."""
    files = [file for folder in folders if (file := folder / f"{_NAME}.json").is_file()]
    scored = [
        each
        for fold, file in enumerate(files)
        for each in _numbered(read_record(file, Comparison).runs, f"{fold}/")
    ]
    by_run = {run: [each for each in scored if each.run == run] for run in RUNS}
    runs = [
        RunScores(run, min(each.steps for each in own), tuple(frame for each in own for frame in each.frames))
        for run, own in by_run.items()
        if own
    ]
    if runs:
        write_comparison(out, runs, f"{_NAME}-of-folds")


def _numbered(runs: Sequence[RunScores], prefix: str = "") -> list[RunScores]:
    """Put numbers in place of the patients' names, as the file is passed on with its model."""
    patients = dict.fromkeys(frame.patient for each in runs for frame in each.frames)
    numbers = {patient: f"{prefix}{number}" for number, patient in enumerate(patients, 1)}
    return [
        replace(each, frames=tuple(replace(frame, patient=numbers[frame.patient]) for frame in each.frames))
        for each in runs
    ]


def _rows(frames: Iterable[FrameScore], target: str) -> list[Overlap]:
    return [frame.overlaps[target] for frame in frames if target in frame.overlaps]


def _share(name: str, rows: Sequence[Overlap]) -> float | None:
    value = pooled(name, np.array(rows))
    return None if np.isnan(value) else round(value, 4)


def _dice_by_patient(frames: Sequence[FrameScore]) -> dict[str, float]:
    by_patient = defaultdict(list)
    for frame in frames:
        by_patient[frame.patient].append(frame)
    dice = {}
    for patient, own in by_patient.items():
        by_target = (_rows(own, target) for target in TARGETS)
        labelled = [rows for rows in by_target if any(true for _, _, true in rows)]
        if labelled:
            dice[patient] = fmean(pooled("Dice", np.array(rows)) for rows in labelled)
    return dice
