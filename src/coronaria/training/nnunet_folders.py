"""nnU-Net's folders, plans and trainer for one of its data sets, made from our samples."""

import contextlib
import io
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from coronaria.arrays import ByteArray
from coronaria.datasets.samples import UNKNOWN, Sample
from coronaria.files import write_whole
from coronaria.models.card import Network
from coronaria.models.model import prepare
from coronaria.scans.write import write_picture
from coronaria.training.device import DEVICE

DATASET = "Dataset001_Reformats"
CONFIGURATION = "2d"
IGNORED = 4
SMALL_PATCH, SMALL_BATCH, SMALL_FEATURES = 160, 4, (16, 128)
"""For a CPU, on which the default plan would see a few hundred pictures in an hour."""


@contextlib.contextmanager
def rooted_in(folder: Path) -> Iterator[None]:
    """Point nnU-Net's environment variables into a folder, with its reporting to other services off."""
    settings = {
        name: str(folder.absolute() / name)
        for name in ("nnUNet_raw", "nnUNet_preprocessed", "nnUNet_results")
    }
    settings |= {"nnUNet_compile": "false", "nnUNet_wandb_enabled": "0"}
    with patch.dict(os.environ, settings):
        yield


def prepare_trainer(
    train: Iterable[Sample], val: Iterable[Sample], spec: Network, patch_px: int | None
) -> Any:
    """Write, plan and preprocess the data set, and return nnU-Net's trainer for it. Call it `rooted_in`."""
    from nnunetv2.experiment_planning.experiment_planners.default_experiment_planner import ExperimentPlanner
    from nnunetv2.preprocessing.preprocessors.default_preprocessor import DefaultPreprocessor
    from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer
    from nnunetv2.utilities.plans_handling.plans_handler import PlansManager

    raw, prepared = (Path(os.environ[name]) / DATASET for name in ("nnUNet_raw", "nnUNet_preprocessed"))
    plans_file, splits_file = prepared / "nnUNetPlans.json", prepared / "splits_final.json"
    small = DEVICE.type == "cpu"
    description = _description(spec)
    with contextlib.redirect_stdout(io.StringIO()):
        # The split is written last, so a run that was killed goes on with the same plans.
        if not splits_file.exists():
            shapes = {
                split: _write_cases(raw, split, each, spec)
                for split, each in (("train", train), ("val", val))
            }
            cases = shapes["train"] | shapes["val"]
            for folder in (raw, prepared):
                write_whole(folder / "dataset.json", json.dumps(description | {"numTraining": len(cases)}))
            limit = patch_px or (SMALL_PATCH if small else np.inf)
            write_whole(
                prepared / "dataset_fingerprint.json", json.dumps(_fingerprint(cases.values(), limit))
            )
            planner = ExperimentPlanner(DATASET)
            if small:
                planner.UNet_base_num_features, planner.UNet_max_features_2d = SMALL_FEATURES
            manager = PlansManager(planner.plan_experiment())
            configuration = manager.get_configuration(CONFIGURATION)
            (prepared / configuration.data_identifier).mkdir(exist_ok=True)
            for case in cases:
                files = [str(raw / "imagesTr" / f"{case}_0000.png")], str(raw / "labelsTr" / f"{case}.png")
                target = str(prepared / configuration.data_identifier / case)
                DefaultPreprocessor(verbose=False).run_case_save(
                    target, *files, manager, configuration, description
                )
            write_whole(
                splits_file, json.dumps([{"train": [*shapes["train"]], "val": [*(shapes["val"] or cases)]}])
            )
        plans = json.loads(plans_file.read_text()) | {"continue_training": False}
        if small:
            plans["configurations"][CONFIGURATION]["batch_size"] = SMALL_BATCH
        trainer = nnUNetTrainer(plans, CONFIGURATION, 0, description, DEVICE)
        trainer.initialize()
        # On a CPU, worker processes would only take cores from the training.
        with patch.dict(os.environ, {"nnUNet_n_proc_DA": "0"} if small else {}):
            trainer.dataloader_train, trainer.dataloader_val = trainer.get_dataloaders()
    return trainer


def _description(spec: Network) -> dict[str, Any]:
    """The lumen and the lesion overlap, so they are nnU-Net's regions: bit 0 and bit 1 of the label."""
    regions = dict(zip((target.name for target in spec.targets), ([1, 3], [2, 3]), strict=False))
    return {
        "channel_names": {"0": "zscore"},
        "labels": {"background": 0, **regions, "ignore": IGNORED},
        "regions_class_order": [1, 2][: len(regions)],
        "file_ending": ".png",
    }


def _write_cases(
    raw: Path, split: str, samples: Iterable[Sample], spec: Network
) -> dict[str, tuple[int, ...]]:
    shapes = {}
    for number, sample in enumerate(samples):
        layout, grid = prepare(sample.read_image(), spec)
        known = sample.read_labels()
        labels: ByteArray = np.zeros(grid.shape[1:], np.uint8)
        laid = [layout.forward(known[target.name], labels=True) for target in spec.targets]
        for bit, each in enumerate(laid):
            labels |= (each > 0).astype(np.uint8) << bit
        labels[np.any(np.equal(laid, UNKNOWN), axis=0)] = IGNORED
        case = f"{split}_{number:06}"
        # nnU-Net crops what is 0 and leaves it out of the labels, so black is stored as 1.
        write_picture(raw / "imagesTr" / f"{case}_0000.png", np.rint(1 + 254 * grid[0]).astype(np.uint8))
        write_picture(raw / "labelsTr" / f"{case}.png", labels)
        shapes[case] = labels.shape
    return shapes


def _fingerprint(shapes: Iterable[tuple[int, ...]], largest_px: float) -> dict[str, Any]:
    """What nnU-Net's own extractor would find in a pool of processes, which costs more than it saves here."""
    sizes = [[1, *(int(min(side, largest_px)) for side in shape)] for shape in shapes]
    return {
        "spacings": [[999, 1, 1]] * len(sizes),
        "shapes_after_crop": sizes,
        "foreground_intensity_properties_per_channel": {"0": {}},
        "median_relative_size_after_cropping": 1.0,
    }
