"""Find and measure coronary narrowing and plaque. For research, not diagnosis."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Resolved on first use, so that `import coronaria` loads no numerical library.
_HOMES = {
    "CoronariaError": "errors",
    "Result": "results.result",
    "agree": "cohort.agreement",
    "analyze": "pipeline.analysis",
    "analyze_cohort": "cohort.run",
    "demo": "cohort.demo",
    "evaluate": "evaluation.run",
    "load_model": "models.model",
    "serve": "review.server",
    "segment": "pipeline.segmentation",
    "train": "training.run",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
