"""`coronaria analyze`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class ModalityName(StrEnum):
    ANGIO = "angio"
    OCT = "oct"
    CT = "ct"


def command(
    out: Annotated[Path, Option(metavar="DIR", help="Where the reports and tables go.")],
    inputs: Annotated[
        list[Path] | None, Argument(metavar="INPUT", help="Files, folders, discs and zip files.")
    ] = None,
    modality: Annotated[ModalityName | None, Option(help="Read every image as this, and skip none.")] = None,
    pixel_size: Annotated[
        float | None, Option(metavar="MM", help="The size of a pixel at the artery.")
    ] = None,
    frame_spacing: Annotated[
        float | None, Option(metavar="MM", help="Between the frames of a pullback or cross-sections.")
    ] = None,
    frame: Annotated[int | None, Option(metavar="N", help="The frame to measure, from 1.")] = None,
    artery: Annotated[str | None, Option(metavar="NAME", help="Such as LAD, LCX or RCA.")] = None,
    stack: Annotated[bool, Option("--stack", help="Join each folder's pictures into one scan.")] = False,
    mask: Annotated[Path | None, Option(metavar="FILE", help="Another tool's mask of the scan.")] = None,
    manifest: Annotated[
        Path | None, Option(metavar="CSV", help="Subjects, visits and options by file.")
    ] = None,
    model: Annotated[
        list[str] | None, Option(metavar="NAME|DIR", help="A model to use before the shipped one; repeats.")
    ] = None,
    method: Annotated[str | None, Option(metavar="NAME", help="For CT: fit or half-maximum.")] = None,
    features: Annotated[bool, Option("--features", help="Also write features.csv.")] = False,
    dicom: Annotated[
        bool, Option("--dicom", help="Also write DICOM objects, which name the patient.")
    ] = False,
    workers: Annotated[int | None, Option(metavar="N", help="Scans at a time on this machine.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", min=1, help="For one scan; 5 minutes or more by default.")
    ] = None,
) -> None:
    """Measure angiograms, OCT pullbacks and CT reformats, and write reports and tables."""
    from coronaria.cli.outcome import watch
    from coronaria.cohort.run import analyze_cohort

    watch(
        lambda watcher: analyze_cohort(
            inputs or [],
            out,
            modality=modality.value if modality else None,
            pixel_size=pixel_size,
            frame_spacing=frame_spacing,
            frame=frame,
            artery=artery,
            stack=stack,
            mask=mask,
            manifest=manifest,
            model=model or [],
            method=method,
            features=features,
            dicom=dicom,
            workers=workers,
            scheduler=scheduler,
            time_limit=time_limit,
            watcher=watcher,
        )
    )
