"""`evaluate`: a model against a labelled set, as `evaluation.json` and a page."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from coronaria import __version__
from coronaria.datasets.checks import prepare_sets
from coronaria.datasets.load import load_set
from coronaria.datasets.samples import MODEL_LABELLED, SPLITS, LabelledSet, Sample
from coronaria.errors import InputError, UsageError
from coronaria.evaluation import ascaris, ct, oct
from coronaria.evaluation.classifier import classify_samples
from coronaria.evaluation.page import estimates_table, evaluation_page
from coronaria.evaluation.scoring import Compared, compare
from coronaria.evaluation.summary import Evaluation, TargetScores, summarise
from coronaria.models.model import Model, load_model
from coronaria.models.regions import find_regions
from coronaria.outputs import OutFolder
from coronaria.pipeline.classifier import find_classifier
from coronaria.pipeline.regions import classifiable
from coronaria.reports.page import Section

JSON_NAME, PAGE_NAME = "evaluation.json", "evaluation.html"
FURTHER_STATISTICS = {"Vessel masks, further scores": ascaris, "OCT measurements": oct, "CT measurements": ct}
"""By title, modules with `applies`, `observe`, `summarise` and perhaps `sections`."""

Track = Callable[[Sequence[Sample]], Iterable[Sample]]


@dataclass(slots=True)
class _Seen:
    compared: dict[str, list[tuple[Sample, Compared]]] = field(default_factory=dict)
    observations: dict[str, list[Any]] = field(default_factory=dict)

    def scores(self, model: Model) -> dict[str, TargetScores]:
        return {
            name: summarise(model.targets[name], [pair[0] for pair in pairs], [pair[1] for pair in pairs])
            for name, pairs in self.compared.items()
        }


def evaluate(
    dataset: str | Path,
    *,
    model: Model | str | Path | Iterable[str | Path],
    out: str | Path | None = None,
    split: str | None = None,
    classes: str | Path | None = None,
    track: Track = iter,
) -> Evaluation:
    """Score a model on a set's test split, else its val split, else all of it.

    `track` wraps the list of samples, as a progress bar does. Without `out` nothing is written.
    """
    model = model if isinstance(model, Model) else load_model(model)
    if folder := OutFolder(Path(out)) if out else None:
        folder.check([JSON_NAME, PAGE_NAME])
    modality, names = model.folders[0].card.modality, Path(classes) if classes else None
    whole = load_set(Path(dataset), modality=modality, classes=names, known=model.targets.values())
    split, labelled = _choose_split(whole, split)
    segmented = [sample for sample in labelled.samples if sample.targets & model.targets.keys()]
    classifies = find_classifier(model) is not None and bool(classifiable(list(labelled.samples))[0])
    if not segmented and not classifies:
        has = ", ".join(target.name for target in labelled.targets) or "normal and abnormal"
        gives = ", ".join(model.targets) or "normal and abnormal"
        raise InputError(f"{dataset}: it labels {has}, but the model gives {gives}; map them with --classes")
    modules = {title: each for title, each in FURTHER_STATISTICS.items() if each.applies(model, labelled)}
    seen = _look(segmented, model, modules, track)
    further, sections = {}, []
    for name, observations in seen.observations.items():
        if figures := modules[name].summarise(segmented, observations):
            further[name] = figures
            sections.append(Section(name, estimates_table(figures)))
        if hasattr(modules[name], "sections"):
            sections += modules[name].sections(segmented, observations)
    if classifies and (classified := classify_samples(labelled.samples, model)):
        further[classified.title] = classified.scores()
        sections.append(classified.section())
    scored = labelled.samples if classifies else segmented
    evaluation = Evaluation(
        version=__version__,
        dataset=labelled.name,
        labels=labelled.labels,
        split=split,
        images=len(scored),
        patients=len({sample.patient for sample in scored} - {None}) or None,
        models=model.uses(),
        targets=seen.scores(model),
        further=further,
        notes=(*labelled.notes, *_cautions(labelled, split, model)),
    )
    if folder:
        folder.write_record(JSON_NAME, evaluation)
        folder.write(PAGE_NAME, evaluation_page(evaluation, seen.compared, sections))
    return evaluation


def score_samples(samples: Sequence[Sample], model: Model) -> dict[str, TargetScores]:
    """Return the scores of each target that the model has and some sample labels."""
    labelled = [each for each in samples if each.targets & model.targets.keys()]
    return _look(labelled, model, {}, iter).scores(model)


def _choose_split(labelled: LabelledSet, split: str | None) -> tuple[str, LabelledSet]:
    present = {sample.split for sample in labelled.samples}
    if split is None:
        split = next((name for name in ("test", "val") if name in present), "all")
    elif split in ("train", "val") and "val" not in present and present != {"test"}:
        (labelled,) = prepare_sets([labelled], say=lambda _: None)
        present = {sample.split for sample in labelled.samples}
    if split != "all" and split not in present:
        choices = ", ".join([*(name for name in SPLITS if name in present), "all"])
        raise UsageError(f"--split {split}: {labelled.name} has no such split; give one of {choices}")
    return split, replace(
        labelled, samples=tuple(each for each in labelled.samples if split in ("all", each.split))
    )


def _look(samples: Sequence[Sample], model: Model, modules: dict[str, ModuleType], track: Track) -> _Seen:
    seen = _Seen()
    boxed = {name for each in samples for name in each.annotations if each.has_boxes(name)}
    for sample in track(samples):
        image, labels = sample.read_image(), sample.read_labels()
        prediction = model.predict(image)
        for name in (name for name in prediction.maps if name in sample.targets):
            found, drawn = prediction.maps[name], sample.annotations.get(name)
            as_boxes = all(each.is_box for each in drawn) if drawn else name in boxed
            compared = compare(found.target, labels[name], drawn, find_regions(found), as_boxes=as_boxes)
            seen.compared.setdefault(name, []).append((sample, compared))
        for name, module in modules.items():
            seen.observations.setdefault(name, []).append(module.observe(sample, image, labels, prediction))
    return seen


def _cautions(labelled: LabelledSet, split: str, model: Model) -> Iterable[str]:
    trained_on = {data.name for folder in model.folders for data in folder.card.training_data}
    if labelled.name in trained_on and split != "test":
        use = "chosen the model's thresholds" if split == "val" else "trained the model"
        yield f"The model's card lists this set, so these images may have {use} and flatter it."
    if labelled.labels == MODEL_LABELLED:
        yield "The labels are a model's, so these scores show agreement between models, not accuracy."
    if any(sample.has_boxes(name) for sample in labelled.samples for name in sample.annotations):
        yield "Where the labels are boxes, the model's regions are scored as their bounding boxes."
    if unscored := [target.name for target in labelled.targets if target.name not in model.targets]:
        yield f"Not scored, since the model does not draw it: {', '.join(unscored)}."
