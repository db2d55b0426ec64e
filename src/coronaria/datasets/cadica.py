"""CADICA as published: `selectedVideos/p<patient>/v<video>/` with key frames and graded boxes."""

import re
from dataclasses import replace
from pathlib import Path

from coronaria.datasets.classes import STENOSIS, Vocabulary
from coronaria.datasets.folder import Folder, read_text
from coronaria.datasets.polygons import rectangle
from coronaria.datasets.samples import Annotation, LabelledSet
from coronaria.errors import InputError

_BOX = re.compile(r"\s*" + r"(-?[\d.]+)\s+" * 4 + r"(p\d+(?:_\d+)?)\s*")


def read_cadica(folder: Folder, vocabulary: Vocabulary) -> LabelledSet | None:
    """Every grade is a `stenosis`, unless `--classes` maps it elsewhere."""
    key_frame_lists = [path for path in folder.files if path.name.endswith("_selectedFrames.txt")]
    if not key_frame_lists:
        return None
    frames, absent = [], 0
    for listing in key_frame_lists:
        video = listing.parent
        has_lesion = (video / "groundtruth").is_dir() or video.name in _listed(
            video.parent / "lesionVideos.txt"
        )
        for name in _listed(listing):
            image, boxes = video / "input" / f"{name}.png", video / "groundtruth" / f"{name}.txt"
            if image.is_file() and (boxes.is_file() or not has_lesion):
                frames.append((image, _read_boxes(boxes, vocabulary) if has_lesion else {}, has_lesion))
            else:
                absent += 1
    names = dict.fromkeys([STENOSIS.name, *(name for _, drawn, _ in frames for name in drawn)])
    targets = [vocabulary.targets[name] for name in names]
    samples = (
        folder.drawn_sample(
            image,
            drawn,
            targets,
            name=image.stem,
            source="CADICA",
            patient=image.stem.partition("_")[0],
            picture_labels={"abnormal": float(has_lesion)},
        )
        for image, drawn, has_lesion in frames
    )
    return replace(
        folder.labelled_set(samples, targets),
        name="CADICA",
        labels="Jimenez-Partinen et al. (2024)",
        terms="see the publishers' record",
        notes=(f"Dropped {absent} key frames whose image or boxes are missing.",) if absent else (),
    )


def _listed(path: Path) -> list[str]:
    return read_text(path).split() if path.is_file() else []


def _read_boxes(path: Path, vocabulary: Vocabulary) -> dict[str, list[Annotation]]:
    drawn: dict[str, list[Annotation]] = {}
    for line in filter(str.strip, read_text(path).splitlines()):
        if not (match := _BOX.fullmatch(line)):
            raise InputError(
                f"{path}: '{line}' is not left, top, width, height and grade; download the set again"
            )
        *box, grade = match.groups()
        if meaning := vocabulary.meaning(grade if vocabulary.maps(grade) else STENOSIS.name, path):
            annotation = Annotation(meaning.class_id, (rectangle(*map(float, box)),), is_box=True)
            drawn.setdefault(meaning.target.name, []).append(annotation)
    return drawn
