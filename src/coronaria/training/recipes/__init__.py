"""One module for each `--recipe`, with a function `train(job)`."""

from coronaria.results.base import Modality

RECIPES: dict[str, Modality] = {
    "angio": "angio",
    "pseudo-label": "angio",
    "yolo-pseudo": "angio",
    "ascaris": "angio",
    "ascaris-classifier": "angio",
    "oct": "oct",
    "oct-cascade": "oct",
    "ct": "ct",
    "ct-nnunet": "ct",
}
EXTRAS = {"yolo-pseudo": ("yolo", "ultralytics"), "ct-nnunet": ("nnunet", "nnunetv2")}
"""The extra, and a module of it, for recipes that need more than `train`."""
