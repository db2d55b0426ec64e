"""ONNX Runtime, with its usage reports off."""

import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from coronaria.arrays import Array
from coronaria.errors import InputError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

PROVIDERS = ("CUDAExecutionProvider", "CPUExecutionProvider")
"""In order of preference. Others are left out: Azure's calls a remote service."""


def run_graph(path: Path, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """Run an ONNX file, on as many threads as `OMP_NUM_THREADS` allows."""
    session = _session(path, stamp(path))
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, dict(inputs)), strict=True))


def stamp(path: Path) -> tuple[int, int]:
    """Changes whenever a model's file does, so that what was read from it can be kept."""
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; copy the whole model folder") from error
    return status.st_mtime_ns, status.st_size


@lru_cache(maxsize=8)
def _session(path: Path, _stamp: tuple[int, int]) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)
    # Spinning threads would hold the cores that the measurement needs next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers = [name for name in PROVIDERS if name in onnxruntime.get_available_providers()]
    try:
        return onnxruntime.InferenceSession(str(path), options, providers=providers)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise InputError(f"{path}: not a readable ONNX graph; copy or export the model again") from error
