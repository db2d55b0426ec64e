"""What `analyze` reports on real frames with marked lesions.

python -m benchmarks.accuracy.qca_real DATA
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.accuracy.qca_cases import Case, arcade_val, boxes, lesion_free
from coronaria.evaluation.statistics import bootstrap, proportion
from coronaria.lumen.path import point_labels
from coronaria.results.result import Result

Analysed = list[tuple[Case, Result]]


def share(flags: list[bool]) -> str:
    return f"{sum(flags)} of {len(flags)}, {proportion(sum(flags), len(flags)).text(2)}"


def worst_two(analysed: Analysed) -> str:
    return share(
        [
            any(case.mark_at(each.position_px) is not None for each in result.lesions[:2])
            for case, result in analysed
        ]
    )


def unmarked_segments(analysed: Analysed) -> str:
    """A segment is unmarked when no marked lesion touches it."""
    called, measured, frames = [], [], []
    for case, result in analysed:
        pieces: dict[str, list[tuple[bool, bool]]] = {}
        for vessel in result.vessels:
            clear = point_labels(vessel.unmeasured, len(vessel.diameter_px)) == ""
            for stretch in vessel.segments:
                pieces.setdefault(stretch.label, []).extend(
                    (case.mark_at(vessel.centreline_px[point]) is not None, clear[point])
                    for point in range(stretch.first, stretch.last + 1, 3)
                )
        tight = {each.segment for each in result.lesions if each.diameter_stenosis_percent >= 50}
        for name, points in pieces.items():
            marked, clear = np.array(points).T
            if not marked.any():
                called.append(name in tight)
                measured.append(clear.mean())
                frames.append(case.name)
    return (
        f"{sum(called)} of {len(called)}, {bootstrap(called, frames).text(3)}; "
        f"{np.mean(measured):.0%} of their length measured, "
        f"{np.mean(np.array(measured) > 0):.0%} of them at all"
    )


def operating_points(title: str, analysed: Analysed) -> None:
    total = sum(len(case.marked) for case, _ in analysed)
    found = [
        (lesion, (case.name, case.mark_at(lesion.position_px)))
        for case, result in analysed
        for lesion in result.lesions
    ]
    print(f"{title}: {total} marked lesions in {len(analysed)} frames")
    for percent, score in ((25, 0), (50, 0), (25, 0.1), (25, 0.3), (25, 0.5), (25, 0.7)):
        kept = [
            mark
            for lesion, mark in found
            if lesion.diameter_stenosis_percent >= percent and lesion.score >= score
        ]
        hits, false = {mark for mark in kept if mark[1] is not None}, sum(mark[1] is None for mark in kept)
        print(
            f"  from {percent} % and score {score}: sensitivity {len(hits) / total:.2f}, "
            f"{false / len(analysed):.2f} unmarked a frame"
        )
    for low, high in ((0, 0.2), (0.2, 0.5), (0.5, 0.8), (0.8, 1.01)):
        rows = [(lesion.score, mark[1] is not None) for lesion, mark in found if low <= lesion.score < high]
        if rows:
            score, marked = np.mean(rows, axis=0)
            print(f"  {len(rows)} lesions of mean score {score:.2f}: {marked:.2f} marked")
    print(f"  a possible occlusion: {share([bool(result.possible_occlusions) for _, result in analysed])}")
    print(f"  not measurable: {sum(result.status != 'measured' for _, result in analysed)}")


def main(data: Path) -> None:
    val, tuned, unseen, free = (
        [(case, case.analyse()) for case in cases]
        for cases in (
            arcade_val(data),
            boxes(data, tuning=True),
            boxes(data, tuning=False),
            lesion_free(data),
        )
    )
    print(
        f"boxed lesion among the worst two, unseen cases: {worst_two(unseen)}; tuned on: {worst_two(tuned)}"
    )
    print(f"unmarked named segments of stenosis/val (tuned on) called 50 % or more: {unmarked_segments(val)}")
    tight = [any(each.diameter_stenosis_percent >= 50 for each in result.lesions) for _, result in free]
    print(f"CADICA's frames without a lesion called 50 % or more: {share(tight)}")
    operating_points("stenosis/val (tuned on)", val)
    operating_points("stenosis_boxes, unseen cases", unseen)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
