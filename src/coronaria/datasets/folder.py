"""The files of a set, and what their places say: split, name and role."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any
from unicodedata import normalize

from coronaria.arrays import Array, ByteArray
from coronaria.datasets.polygons import paint
from coronaria.datasets.samples import SPLITS, Annotation, LabelledSet, Sample, Split
from coronaria.errors import InputError
from coronaria.models.card import CARD_NAME, Target
from coronaria.scans.kinds import kind_of
from coronaria.scans.labels import picture_size
from coronaria.scans.read import read_picture, read_scan
from coronaria.scans.scan import Scan
from coronaria.scans.walk import walk

PSEUDO_LABELS = "pseudo-labels"
IMAGE_FOLDER = re.compile(r"(images?|imgs?|frames|inputs?|jpegimages)(tr|ts)?", re.IGNORECASE)
_SPLIT_WORDS = ("train|training", "val|valid|validation", "test|testing")
_ROLE = r"images?|masks?|labels?"
_BESIDE_SPLIT = rf"{_ROLE}|instances|annotations?|coco|data|set|obj|autosplit|seg|sten"
"""Words that COCO, CVAT, Ultralytics, ARCADE and labs put beside a split's name."""
_SPLIT_PATTERNS = {
    split: re.compile(rf"(({_BESIDE_SPLIT})[-_ ])*({words})(set|\d{{4}})?([-_ ]({_BESIDE_SPLIT}))*")
    for split, words in zip(SPLITS, _SPLIT_WORDS, strict=True)
}


def split_named(word: str) -> Split | None:
    return next((split for split, each in _SPLIT_PATTERNS.items() if each.fullmatch(word.casefold())), None)


@lru_cache(maxsize=1024)
def _as_nested(name: str) -> tuple[str, ...]:
    """Read a folder named `test_images`, or nnU-Net's `imagesTs`, as `test/images`."""
    if role := re.fullmatch(rf"({_ROLE})ts", name.casefold()):
        return "test", role[1]
    if (split := split_named(name)) and (role := re.search(_ROLE, name.casefold())):
        return split, role[0]
    return (name,)


def folded(text: str) -> str:
    """Return a name as it is compared: macOS and Windows keep neither its case nor its accents' form."""
    return normalize("NFC", text).casefold()


def stem(path: Path) -> str:
    return re.sub(r"(\.seg)?\.nrrd$|\.nii\.gz$|\.[a-z][a-z0-9]{1,4}$", "", path.name, flags=re.IGNORECASE)


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read ({error}); give a text file in UTF-8") from error


@dataclass(frozen=True)
class Folder:
    root: Path
    enters_zips: bool = False
    """A labelled set's zip file is the download that lies beside its unpacked files."""

    @cached_property
    def _above(self) -> tuple[str, ...]:
        """The split's name, where the folder is one split of a set. `training_data` is a whole set."""
        name = self.root.absolute().name
        return (name,) if split_named(name) and "data" not in name.casefold() else ()

    @cached_property
    def roots(self) -> tuple[Path, ...]:
        """Where files about the whole set lie: here or, for one split of a set, above."""
        return (self.root, self.root.absolute().parent) if self._above else (self.root,)

    @cached_property
    def name(self) -> str:
        return self.roots[-1].resolve().name

    @cached_property
    def files(self) -> tuple[Path, ...]:
        """All but hidden files, and what `train` wrote into a folder inside the set."""
        files = [path for path in walk([self.root]) if self.enters_zips or os.path.lexists(path)]
        models = {path.parent for path in files if path.name == CARD_NAME}
        return tuple(
            path
            for path in files
            if not any(part[0] == "." or part == PSEUDO_LABELS for part in self.parts(path))
            and not (models and models.intersection(path.parents) - {self.root})
        )

    @cached_property
    def images(self) -> tuple[Path, ...]:
        """Pictures, DICOM files, videos and volumes, whether they hold an image or its mask."""
        return tuple(
            path for path in self.files if kind_of(path) not in (None, "zip") and path.name != "DICOMDIR"
        )

    def with_suffix(self, *suffixes: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in suffixes]

    def parts(self, path: Path) -> tuple[str, ...]:
        """Return the folders between the root and a file, then its name."""
        folders = path.parts[len(self.root.parts) : -1]
        return *(part for name in folders for part in _as_nested(name)), path.name

    def in_image_folder(self, path: Path) -> bool:
        return any(map(IMAGE_FOLDER.fullmatch, self.parts(path)[:-1]))

    def split(self, path: Path) -> Split | None:
        """Return the split that the nearest folder above a file names, the set's own folder included."""
        return next(filter(None, map(split_named, reversed((*self._above, *self.parts(path)[:-1])))), None)

    def sample(self, image: Path, frame: int | None = None, **fields: Any) -> Sample:
        """Return the sample of a picture, or of one frame (from 1) of a longer file."""
        folders = [part for part in self.parts(image)[:-1] if not IMAGE_FOLDER.fullmatch(part)]
        placed: dict[str, Any] = {
            "name": "/".join([*self._above, *folders, stem(image) + (f"#{frame}" if frame else "")]),
            "source": self.name,
            "path": image,
            "frame": frame,
            "split": self.split(image),
            "read_image": partial(_read_frame, image, frame) if frame else partial(read_picture, image),
            "targets": frozenset(),
            "read_labels": dict,
        }
        return Sample(**placed | fields)

    def drawn_sample(
        self,
        image: Path,
        annotations: Mapping[str, Iterable[Annotation]],
        targets: Iterable[Target],
        **fields: Any,
    ) -> Sample:
        """Return the sample of a picture that is labelled with polygons or boxes."""
        drawn = {target: tuple(annotations.get(target.name, ())) for target in targets}
        return self.sample(
            image,
            targets=frozenset(target.name for target in drawn),
            annotations={target.name: each for target, each in drawn.items()},
            read_labels=partial(_paint_all, image, drawn),
            **fields,
        )

    def labelled_set(self, samples: Iterable[Sample], targets: Iterable[Target]) -> LabelledSet:
        return LabelledSet(name=self.name, samples=tuple(samples), targets=tuple(dict.fromkeys(targets)))


def index_by(paths: Iterable[Path], key: Callable[[Path], Hashable]) -> dict[Hashable, Path]:
    """Index images by the name under which labels refer to them, which no two may share."""
    index: dict[Hashable, Path] = {}
    for path in paths:
        if index.setdefault(key(path), path) != path:
            raise InputError(f"{path}: has the same name as {index[key(path)]}; rename or remove one")
    return index


def refuse_unlabelled(images: Iterable[Path], fix: str) -> None:
    """Stop at an image without its label, which would otherwise be taught as healthy or silently lost."""
    if missing := list(images):
        others = f" (nor have {len(missing) - 1} more)" if len(missing) > 1 else ""
        raise InputError(f"{missing[0]}: this image has no label{others}; {fix}, or move the image away")


def open_frames(path: Path) -> Scan:
    """Open a file of several frames once for all of its samples."""
    return _open_frames(path, path.stat().st_mtime_ns if path.is_file() else 0)


@lru_cache(maxsize=4)
def _open_frames(path: Path, _stamp: int) -> Scan:
    return read_scan(path)


def _read_frame(path: Path, frame: int) -> Array:
    return open_frames(path).frames[frame - 1]


def _paint_all(image: Path, drawn: Mapping[Target, tuple[Annotation, ...]]) -> dict[str, ByteArray]:
    shape = picture_size(image)
    return {target.name: paint(annotations, target, shape) for target, annotations in drawn.items()}
