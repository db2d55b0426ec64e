"""Finding an image by the name that a label file gives it, whose folders are often another machine's."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from coronaria.datasets.folder import folded, split_named, stem
from coronaria.errors import InputError

_COMPARED_FOLDERS = 4
"""Of those above an image: enough for a split, a patient, a run and `images`."""

_Parts = tuple[str, ...]


class ImageFinder:
    def __init__(self, images: Iterable[Path]) -> None:
        self._below: dict[tuple[_Parts, _Parts], list[Path]] = defaultdict(list)
        """By each folder above an image, and each ending of its path."""
        for image in images:
            for ending in _endings([*map(folded, image.parts[:-1])], folded(stem(image))):
                for depth in range(len(image.parts)):
                    self._below[image.parts[:depth], ending].append(image)

    def find(self, file_name: str, listing: Path) -> Path | None:
        """Return the image that `listing` means, if any has that name."""
        wanted = PureWindowsPath(folded(file_name))
        split = split_named(listing.name.split(".")[0])

        def fitness(image: Path) -> tuple[bool, ...]:
            *folders, name = map(folded, image.parts[-3:])
            return (
                split is not None and split in map(split_named, folders),
                "images" in folders,
                name == wanted.name,
            )

        ranked = sorted(self._nearest(wanted, listing), key=fitness, reverse=True)
        if len(ranked) > 1 and fitness(ranked[0]) == fitness(ranked[1]):
            raise InputError(
                f"{listing}: {file_name} may be {ranked[0]} or {ranked[1]}; add the folder to its name"
            )
        return ranked[0] if ranked else None

    def _nearest(self, wanted: PureWindowsPath, listing: Path) -> list[Path]:
        """Prefer an image in the folder that is named, then one near the listing, then the longest match."""
        # What `segment` wrote beside its COCO file are masks under the images' names.
        masks = listing.with_name(listing.name.split(".coco.")[0])
        for name in dict.fromkeys((stem(Path(wanted.name)), wanted.name)):
            *with_folders, bare = _endings([*wanted.parts[:-1]], name)
            for endings in (with_folders, [bare]):
                for key in ((above.parts, ending) for above in listing.parents for ending in endings):
                    if found := [image for image in self._below.get(key, ()) if image.parent != masks]:
                        return found
        return []


def _endings(folders: list[str], name: str) -> list[_Parts]:
    """Return a path's endings, the longest first."""
    kept = folders[-_COMPARED_FOLDERS:]
    return [(*kept[start:], name) for start in range(len(kept) + 1)]
