"""`analyze` on many scans: take the inventory, do what is not yet done, and publish the tables."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import TIMEOUT_MAX
from typing import Any

from msgspec.structs import replace

from coronaria.cohort.executors import run_tasks, threads_each
from coronaria.cohort.inventory import take_inventory
from coronaria.cohort.manifest import Entry, Manifest, read_manifest
from coronaria.cohort.ownership import claim, is_results_folder
from coronaria.cohort.plan import Job, plan_cases
from coronaria.cohort.publish import publish
from coronaria.cohort.store import ROSTER_NAME, Roster, current_result, read_roster, stored_cases
from coronaria.cohort.worker import Reply, Task, run_here
from coronaria.errors import CoronariaError, UsageError, require_extra
from coronaria.files import Paths, printable, several
from coronaria.models.model import SHIPPED_NAMES, Model, open_folder
from coronaria.pipeline.analysis import user_options
from coronaria.pipeline.case import analysis_of, is_whole
from coronaria.pipeline.choice import model_for
from coronaria.results.base import Modality
from coronaria.results.case import Case, Skipped
from coronaria.results.options import Options
from coronaria.results.result import Result
from coronaria.results.stored import write_record
from coronaria.scans.opening import absolute, exists


@dataclass(frozen=True, slots=True)
class Cohort:
    """What one call did."""

    out: Path
    cases: tuple[Case, ...]
    """Every scan of its inputs, failed ones too."""
    skipped: tuple[Skipped, ...]
    unchanged: int
    """How many scans already had their result."""
    set_aside: tuple[Path, ...]
    """Tables that had been edited, under their new names."""

    @property
    def failed(self) -> list[Case]:
        return [case for case in self.cases if case.error]

    def result(self, case: Case) -> Result | None:
        return current_result(self.out, case)


class Watcher:
    """Is told how a run goes."""

    def saw_file(self) -> None:
        pass

    def starting(self, scans: int) -> None:
        pass

    def finished(self, case: Case) -> None:
        pass


def analyze_cohort(
    inputs: Paths,
    out: str | Path,
    *,
    manifest: str | Path | None = None,
    model: Paths = (),
    stack: bool = False,
    dicom: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    time_limit: float | None = None,
    watcher: Watcher | None = None,
    **options: Any,
) -> Cohort:
    """Analyse files, folders, discs and zip files into `out`. Further keywords are those of `analyze`.

    Only what has changed since an earlier call is done again, and scans of other inputs stay in the tables.
    """
    out, watcher, chosen = Path(out), watcher or Watcher(), user_options(**options)
    paths = [Path(each) for each in several(inputs)]
    models = tuple(_model_name(name, chosen.modality) for name in several(model))
    _check_inputs(paths, out, manifest, chosen)
    _check_workers(workers, scheduler, time_limit)
    if chosen.mask:
        chosen = replace(chosen, mask=str(absolute(chosen.mask)))
    rows = read_manifest(Path(manifest), chosen, paths) if manifest else Manifest(Entry(options=chosen))
    paths = [path.parent if path.name.upper() == "DICOMDIR" else path for path in paths]
    roots = {absolute(path) for path in paths} or set(rows.entries)
    inventory = take_inventory(paths, rows, stack=stack, out=out, on_file=watcher.saw_file)
    if chosen.mask and len(inventory.scans) > 1:
        raise UsageError("--mask fits one scan, and there are several; name each mask in a manifest")
    claim(out)
    stored, roster = stored_cases(out), read_roster(out)
    jobs = plan_cases(inventory.scans, stored, roster.failed, models, dicom)
    cases = {job.case.name: job.case for job in jobs}
    joined = cache(lambda modality: model_for(modality, models))
    pending, unchanged = [], 0
    for job in jobs:
        if job.earlier and _is_current(out, job.case, job.earlier, joined):
            cases[job.case.name] = job.earlier
            unchanged += 1
        else:
            pending.append(job)
    watcher.starting(len(pending))
    skipped = [Skipped(printable(each.source), printable(each.reason)) for each in inventory.skipped]
    alone = len(jobs) == 1 and not (workers or scheduler or time_limit)
    with closing(_replies(pending, out, alone, workers or 1, scheduler, time_limit)) as replies:
        for reply in replies:
            if reply.fatal:
                raise CoronariaError(f"{out}: {reply.fatal}; make room, and the same command goes on")
            watcher.finished(reply.case)
            cases[reply.case.name] = reply.case
            if reply.skipped:
                skipped.append(reply.skipped)
                del cases[reply.case.name]
    skipped.sort(key=lambda each: each.source)
    write_record(out / ROSTER_NAME, _roster(roster, stored, cases, skipped, roots))
    return Cohort(out, tuple(cases.values()), tuple(skipped), unchanged, tuple(publish(out)))


def _model_name(name: str | Path, modality: Modality | None) -> str:
    folder = open_folder(name)
    if modality and folder.card.modality != modality:
        raise UsageError(f"{name}: this model reads {folder.card.modality}, not {modality}; give another")
    return str(name if name in SHIPPED_NAMES else folder.path)


def _check_inputs(paths: Sequence[Path], out: Path, manifest: str | Path | None, options: Options) -> None:
    if not paths and not manifest:
        raise UsageError("nothing to analyse; give files, folders or a manifest")
    inputs, real = set(map(absolute, paths)), out.resolve()
    holds_others = real.is_dir() and not is_results_folder(real) and any(real.glob("[!.]*"))
    if real in inputs or (holds_others and not inputs.isdisjoint(real.parents)):
        raise UsageError(f"{out}: the results would lie among the scans; choose another --out")
    if options.mask and not exists(Path(options.mask)):
        raise UsageError(f"{options.mask}: no such mask; check the path")


def _check_workers(workers: int | None, scheduler: str | None, time_limit: float | None) -> None:
    if workers is not None and scheduler:
        raise UsageError("--workers is for this machine and --scheduler for a cluster; give one of them")
    if workers is not None and workers < 1:
        raise UsageError(f"--workers is {workers}; give 1 or more")
    if time_limit is not None and not 1 <= time_limit <= TIMEOUT_MAX:
        raise UsageError(f"--time-limit is {time_limit:g}; give seconds, from 1 to {TIMEOUT_MAX:.0f}")
    if scheduler:
        require_extra("cluster", "distributed")


def _is_current(out: Path, case: Case, earlier: Case, joined: Callable[[Modality], Model]) -> bool:
    if case.error or not earlier.analysis or not is_whole(out / case.name):
        return False
    modality = earlier.analysis.modality
    try:
        analysis = analysis_of(case, modality, joined(modality))
    except CoronariaError:
        return False
    learnt = {name: getattr(earlier, name) for name in ("digest", "frames", "dicom_fault")}
    return replace(case, analysis=analysis, **learnt) == earlier


def _replies(
    jobs: Sequence[Job], out: Path, alone: bool, workers: int, scheduler: str | None, seconds: float | None
) -> Generator[Reply, None, None]:
    """A lone scan has no other to protect, and is spared the start of a second process."""
    threads = 1 if scheduler else threads_each(workers)
    tasks = (
        Task(
            folder=str(out.absolute() / job.case.name),
            case=job.case,
            earlier=job.earlier,
            may_skip=job.may_skip,
            seconds=seconds or _usual_time_limit(job.case),
            threads=threads,
        )
        for job in jobs
        if not job.case.error
    )
    yield from (Reply(case=job.case) for job in jobs if job.case.error)
    if not all(job.case.error for job in jobs):
        yield from map(run_here, tasks) if alone else run_tasks(tasks, workers, scheduler)


def _usual_time_limit(case: Case) -> float:
    """Five minutes, and a second more for each frame and each megabyte: far above any sound scan's time."""
    return 300 + (case.frames or len(case.files)) + case.size / 2**20


def _roster(
    earlier: Roster, stored: Sequence[Case], cases: dict[str, Case], skipped: list[Skipped], roots: set[Path]
) -> Roster:
    """What lies under this call's inputs is as this call found it. The rest stays as it was."""

    def is_covered(path: Path) -> bool:
        return not roots.isdisjoint((path, *path.parents))

    def is_elsewhere(location: str) -> bool:
        path = absolute(location)
        return not is_covered(path) and exists(path)

    covered = (case.name for case in stored if case.files and is_covered(Path(case.files[0])))
    retired = {*earlier.retired, *covered} - cases.keys()
    return Roster(
        failed=(
            *(case for case in earlier.failed if case.name not in cases and is_elsewhere(case.location)),
            *(case for case in cases.values() if case.error),
        ),
        skipped=(*(each for each in earlier.skipped if is_elsewhere(each.source)), *skipped),
        retired=tuple(sorted(retired)),
    )
