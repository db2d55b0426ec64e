"""How a patient's false alarms grow with the number of views, on simulated angiograms.

    python -m benchmarks.accuracy.views DATA

Each view is a phantom of its own, half of them over real empty frames, so their errors are independent,
which is the worst case. A diseased patient's lesion of 60 to 85 % shows in one view only.
"""

import random
import sys
from pathlib import Path

import coronaria
from coronaria.cohort.patients import join_views
from coronaria.phantoms.angio import LesionPlan, simulate
from coronaria.reports.wording import SIGNIFICANT_PERCENT
from coronaria.results.case import Case
from coronaria.scans.read import read_scan

HEALTHY, DISEASED, PATIENTS = 160, 60, 1000
FIRST_SEED = 70_000


def main(data: Path) -> None:
    draw = random.Random(0)
    empty = read_scan(data / "cines/0002.DCM").frames[:10]

    def view(index: int, lesions: list[LesionPlan]) -> tuple[Case, coronaria.Result]:
        background = draw.choice(empty) if index % 2 else None
        scan = simulate(FIRST_SEED + index, lesions=lesions, background=background).scan()
        return Case(name="", id=str(index), source="", subject="simulated"), coronaria.analyze(scan)

    healthy = [view(index, []) for index in range(HEALTHY)]
    diseased = [view(HEALTHY + index, [LesionPlan(draw.uniform(60, 85))]) for index in range(DISEASED)]
    print("| views | healthy: any view | unflagged | corroborated | diseased: unflagged | corroborated |")
    print("| --- " * 6 + "|")
    for count in 1, 2, 4, 6, 8:
        false = [_alarms(draw.sample(healthy, count)) for _ in range(PATIENTS)]
        true = [
            _alarms([draw.choice(diseased), *draw.sample(healthy, count - 1)])[1:] for _ in range(PATIENTS)
        ]
        shares = [sum(column) / PATIENTS for rows in (false, true) for column in zip(*rows, strict=True)]
        print(f"| {count} | {' | '.join(f'{100 * share:.0f} %' for share in shares)} |")


def _alarms(views: list[tuple[Case, coronaria.Result]]) -> tuple[bool, bool, bool]:
    """Whether any view, any sound measurement, and any corroborated one reaches 50 %."""
    percents = (lesion.diameter_stenosis_percent for _, result in views for lesion in result.lesions)
    sound = [each for each in join_views(views).segments if each.highest_percent >= SIGNIFICANT_PERCENT]
    return (
        max(percents, default=0) >= SIGNIFICANT_PERCENT,
        bool(sound),
        any(each.corroborated for each in sound),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
