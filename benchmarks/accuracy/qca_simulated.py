"""Lesions of known size over real empty frames, end to end.

python -m benchmarks.accuracy.qca_simulated DATA
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.accuracy.qca_cases import Case, simulated
from coronaria.evaluation.statistics import bootstrap, proportion


def sizing(title: str, cases: Iterable[Case]) -> None:
    """A miss reads 0 %."""
    points, minimal, reference = [], [], []
    for case in cases:
        found = [each for each in case.analyse().lesions if case.mark_at(each.position_px) is not None]
        points.append(abs((found[0].diameter_stenosis_percent if found else 0) - case.truth.percent))
        if found:
            minimal.append(found[0].minimal_diameter_mm - case.truth.minimal_diameter_mm)
            reference.append(found[0].reference_diameter_mm - case.truth.reference_diameter_mm)
    print(
        f"{title}: {len(minimal)} of {len(points)} found; "
        f"mean absolute error {bootstrap(points).text(1)} points; "
        f"minimal diameter {np.mean(minimal):+.3f} +- {np.std(minimal, ddof=1):.3f} mm; "
        f"reference {np.mean(reference):+.3f} +- {np.std(reference, ddof=1):.3f} mm"
    )


def main(data: Path) -> None:
    sizing("focal", simulated(data, 200))
    for kind in ("ostial", "bifurcation", "diffuse", "tandem"):
        sizing(kind, simulated(data, 25, kind=kind, first_seed=1000))
    stumps = [
        any(case.mark_at(each.position_px) is not None for each in case.analyse().possible_occlusions)
        for case in simulated(data, 25, kind="occlusion", first_seed=1000)
    ]
    print(f"occlusions flagged: {sum(stumps)} of {len(stumps)}")
    healthy = [case.analyse() for case in simulated(data, 100, kind=None, first_seed=2000)]
    called = sum(any(each.diameter_stenosis_percent >= 50 for each in result.lesions) for result in healthy)
    print(
        f"healthy trees called 50 % or more: {called} of {len(healthy)}, "
        f"{proportion(called, len(healthy)).text(2)}; "
        f"with a possible occlusion: {sum(bool(result.possible_occlusions) for result in healthy)}; "
        f"not measurable: {sum(result.status != 'measured' for result in healthy)}"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
