"""Which mask belongs to which image: `masks/`, one folder for each class, or names such as `7_gt.png`."""

import re
from pathlib import Path

from coronaria.datasets.folder import IMAGE_FOLDER, Folder, folded, index_by, refuse_unlabelled, stem
from coronaria.errors import InputError

_MASK_WORD = r"gt|ground_?truth|masks?|labels?|labelmaps?|seg|segs|segmentations?|annotations?"
_MASK_FOLDER = re.compile(rf"({_MASK_WORD})(tr|ts)?")
_MASK_SUFFIX = re.compile(rf"([-_. ]({_MASK_WORD}))+$")


def without_masks(folder: Folder) -> list[Path]:
    """Return the files that neither their name nor their folder marks as masks."""

    def is_mask(path: Path) -> bool:
        in_masks = any(_MASK_FOLDER.fullmatch(folded(part)) for part in folder.parts(path)[:-1])
        return bool(
            in_masks or _MASK_SUFFIX.search(folded(stem(path))) or path.name.lower().endswith(".seg.nrrd")
        )

    return [path for path in folder.images if not is_mask(path)]


def pair_masks(folder: Folder) -> dict[Path, list[tuple[Path, str]]]:
    """Give each image its masks, each with the class that its folder names."""

    def key(path: Path) -> tuple[str, ...]:
        folders = (folded(part) for part in folder.parts(path)[:-1] if not IMAGE_FOLDER.fullmatch(part))
        return *folders, folded(stem(path))

    def image_key(path: Path) -> tuple[str, ...]:
        """nnU-Net ends an image's name, but not its mask's, with the channel."""
        *folders, name = key(path)
        return *folders, name.removesuffix("_0000") if path.parent.name.startswith("imagesT") else name

    plain = without_masks(folder)
    # Beside an images folder, any other holds the masks of a class.
    images = index_by([path for path in plain if folder.in_image_folder(path)] or plain, image_key)
    pairs: dict[Path, list[tuple[Path, str]]] = {image: [] for image in images.values()}
    strays = []
    for path in (path for path in folder.images if path not in pairs):
        folders = [part for part in key(path)[:-1] if not _MASK_FOLDER.fullmatch(part)]
        places = [
            (folders, ""),
            *((folders[:at] + folders[at + 1 :], part) for at, part in enumerate(folders)),
        ]
        names = (key(path)[-1], _MASK_SUFFIX.sub("", key(path)[-1]))
        for image, layer in (
            (images.get((*place, name)), layer) for place, layer in places for name in names
        ):
            if image:
                if twin := next((other for other, its in pairs[image] if its == layer), None):
                    raise InputError(f"{path}: {twin} is a mask of {image.name} too; keep one")
                pairs[image].append((path, layer))
                break
        else:
            strays.append(path)
    if not any(pairs.values()):
        return {}
    refuse_unlabelled((image for image, found in pairs.items() if not found), "add a mask of the same name")
    places_of_masks = {path.parent for found in pairs.values() for path, _ in found}
    if orphan := next((path for path in strays if path.parent in places_of_masks), None):
        raise InputError(
            f"{orphan}: this mask has no image; add an image of the same name, or move the mask away"
        )
    return pairs
