"""Pictures sorted into `normal/` and `abnormal/`, for a classifier."""

from coronaria.datasets.classes import Vocabulary
from coronaria.datasets.folder import Folder, folded, refuse_unlabelled
from coronaria.datasets.samples import LabelledSet

VERDICTS = {"normal": 0.0, "abnormal": 1.0}


def read_verdicts(folder: Folder, _: Vocabulary) -> LabelledSet | None:
    verdicts = {
        image: VERDICTS[folded(part)]
        for image in folder.images
        for part in folder.parts(image)[:-1]
        if folded(part) in VERDICTS
    }
    if not verdicts:
        return None
    refuse_unlabelled(
        (image for image in folder.images if image not in verdicts), "put it in normal/ or abnormal/"
    )
    samples = (
        folder.sample(image, picture_labels={"abnormal": verdict}) for image, verdict in verdicts.items()
    )
    return folder.labelled_set(samples, ())
