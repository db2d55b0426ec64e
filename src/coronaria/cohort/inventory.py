"""The scans in an archive as a hospital exported it, and why each other file was left out."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from coronaria.cohort.manifest import Entry, Manifest
from coronaria.cohort.ownership import is_results_folder
from coronaria.errors import InputError
from coronaria.results.case import Skipped
from coronaria.scans.kinds import Kind, kind_of
from coronaria.scans.opening import absolute, exists
from coronaria.scans.read import image_kind
from coronaria.scans.walk import natural_key, walk

if TYPE_CHECKING:
    from coronaria.scans.survey import Survey

_IMAGE_NAME = re.compile(r"\.(dcm|dicom|ima|png|jpe?g|tiff?|bmp|pgm|avi|mp4|mov|nii|nii\.gz|nrrd|zip)$", re.I)
"""A file with such a name that cannot be read is a failure, and is not merely skipped."""
_PROGRAM_NAME = re.compile(r"\.(exe|dll|inf|bat|cmd|jar|chm|msi|dylib|so|config|ini|ico)$", re.I)
COPIES_COMPARED = 4
"""Of the earlier files with one UID, so that an archive in which all share one takes linear time."""
SMALLEST_PICTURE_PX = 100
"""On its longer side. Smaller pictures in a folder are a viewer program's icons."""


@dataclass(slots=True, kw_only=True)
class Found:
    """The files of one scan, or a file that should have been one."""

    source: Path
    files: list[Path]
    entry: Entry
    survey: "Survey | None" = None
    may_skip: bool = False
    """Only its picture can tell whether it is a scan."""
    error: str | None = None


@dataclass(slots=True)
class Inventory:
    scans: list[Found] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def take_inventory(
    inputs: Sequence[Path], manifest: Manifest, *, stack: bool, out: Path, on_file: Callable[[], None]
) -> Inventory:
    """Read headers only. Without `inputs`, the manifest's rows say what to read."""
    sorter = _Sorter(manifest, stack, {absolute(path) for path in inputs})
    rows = list(manifest.entries)
    # A row's file may be one slice of a series, so its neighbours are looked at too.
    roots = inputs or list(dict.fromkeys(_shortened(_folder_of(path)) for path in rows if exists(path)))

    def may_enter(folder: Path) -> bool:
        if folder == out.resolve():
            return False
        if is_results := is_results_folder(folder):
            sorter.skipped.append(Skipped(str(folder), "an earlier run's results"))
        return not is_results

    for path in walk(roots, may_enter):
        sorter.add(path)
        on_file()
    inventory = Inventory(list(sorter.scans()), sorter.skipped)
    if not inputs:
        inventory.scans = [found for found in inventory.scans if found.entry.path]
        inventory.skipped = [each for each in sorter.skipped if manifest.entry_for(Path(each.source)).path]
    for path in rows:
        entry = manifest.entries[path]
        if not exists(path) and path not in sorter.given:
            fault = f"{entry.source}: no such file or folder; correct line {entry.line} of the manifest"
            inventory.scans.append(Found(source=Path(entry.source), files=[path], entry=entry, error=fault))
    return inventory


def _shortened(path: Path) -> Path:
    """A scan's `source` is shown and shared, so it leaves out the way to the working folder."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _folder_of(path: Path) -> Path:
    """The nearest folder or zip file that can be walked."""
    places = (path, *path.parents)
    return next(
        each for each in places if each.is_dir() or (each.suffix.lower() == ".zip" and each.is_file())
    )


class _Sorter:
    def __init__(self, manifest: Manifest, stack: bool, given: set[Path]) -> None:
        self.manifest, self.stack, self.given = manifest, stack, given
        self.skipped: list[Skipped] = []
        self._groups: dict[Hashable, Found] = {}
        self._instances: dict[str, list[Path]] = {}
        self._seen: set[Path] = set()
        self._listed: list[Path] = []
        entries = (manifest.default, *manifest.entries.values())
        self._masks = {Path(entry.options.mask) for entry in entries if entry.options.mask}

    def add(self, path: Path) -> None:
        place = absolute(path)
        if place in self._seen:
            return
        self._seen.add(place)
        found = Found(source=path, files=[path], entry=self.manifest.entry_for(place))
        is_named = self._is_named(place, found.entry)
        try:
            if place in self._masks and not is_named:
                reason: str | None = "a mask"
            elif is_named or _IMAGE_NAME.search(path.name) or _holds_image(path):
                reason = self._add_image(found, image_kind(path), is_named)
            else:
                reason = "part of a program" if _PROGRAM_NAME.search(path.name) else "not an image"
        except InputError as error:
            found.error, reason = str(error), None
            self._groups[path] = found
        if reason:
            self.skipped.append(Skipped(str(path), reason))

    def scans(self) -> Iterator[Found]:
        """A scan of several files is called by its folder, where it has that folder to itself."""
        groups = [part for found in self._groups.values() for part in self._split(found)]
        shares = Counter(folder for found in groups for folder in {path.parent for path in found.files})
        for found in groups:
            folder = found.source.parent
            if len(found.files) > 1:
                found.files.sort(key=natural_key)
                is_whole = shares[folder] == 1 and not self._is_named(absolute(found.source), found.entry)
                found.source = folder if is_whole else found.files[0]
            yield found
        # Discs are mounted with their names in either case.
        present = {str(path).casefold() for path in self._seen} if self._listed else set()
        for path in self._listed:
            if str(absolute(path)).casefold() not in present:
                fault = f"{path}: the DICOMDIR lists it, but it is not there; copy the disc again"
                yield Found(source=path, files=[path], entry=self.manifest.entry_for(path), error=fault)

    def _is_named(self, place: Path, entry: Entry) -> bool:
        return place in self.given or entry.path == place

    def _add_image(self, found: Found, kind: Kind, is_named: bool) -> str | None:
        """Put a file with its scan, or return why it is skipped."""
        path, entry = found.source, found.entry
        is_free = not (is_named or entry.options.modality)
        key: Hashable = path
        if kind == "dicom":
            from coronaria.scans.survey import listed_files, survey

            found.survey = facts = survey(path)
            if path.name.upper() == "DICOMDIR":
                self._listed += listed_files(path)
            elif facts.no_image and is_named:
                raise InputError(f"{path}: {facts.no_image}, not a scan; give an image")
            reason = facts.no_image or (facts.unwanted if is_free else None) or self._copy_of(found, facts)
            if reason:
                return reason
            found.may_skip = is_free and (facts.is_capture or facts.modality is None)
            key = self._series_key(found, facts) or path
        elif kind == "picture":
            from coronaria.scans.labels import picture_size

            is_folder_row = entry.path not in (None, absolute(path))
            if entry.stack or (entry.stack is None and (self.stack or is_folder_row)):
                key = ("stack", path.parent)
            elif is_free and max(picture_size(path)) < SMALLEST_PICTURE_PX:
                return "an icon or a thumbnail"
            else:
                found.may_skip = is_free
        if (first := self._groups.setdefault(key, found)) is not found:
            first.files.append(path)
        return None

    def _series_key(self, found: Found, facts: "Survey") -> Hashable:
        """CT views of one series and artery are one scan, and so are a pullback's one-frame files."""
        from coronaria.ct.names import artery_named

        modality = found.entry.options.modality or facts.modality
        is_joined = modality in ("ct", "oct") or found.entry.stack or self.stack
        if facts.frames > 1 or not is_joined or not (facts.series or self.stack):
            return None
        return "series", facts.series or found.source.parent, modality, artery_named(facts.description)

    def _copy_of(self, found: Found, facts: "Survey") -> str | None:
        from coronaria.scans.survey import same_pixels

        copies = self._instances.setdefault(facts.instance, []) if facts.instance else []
        for other in copies[-COPIES_COMPARED:]:
            first = self.manifest.entry_for(other)
            # Copies that the manifest files apart are both wanted: dropping one would empty a visit.
            is_apart = first.path and found.entry.path and _keys(first) != _keys(found.entry)
            if not is_apart and same_pixels(other, found.source):
                if found.entry.path and not first.path:
                    self._hand_over(other, found.entry)
                return f"the same image as {other}"
        copies.append(found.source)
        return None

    def _hand_over(self, kept: Path, entry: Entry) -> None:
        """The manifest may name only the copy that is skipped."""
        self.manifest.entries[absolute(kept)] = entry
        if kept in self._groups:
            self._groups[kept].entry = entry

    def _split(self, found: Found) -> list[Found]:
        """The manifest parts a series by its keys; a lone row for the first file speaks for the whole."""
        if len(found.files) == 1 or not self.manifest.entries:
            return [found]
        entries = [self.manifest.entry_for(path) for path in found.files]
        own = [
            entry for path, entry in zip(found.files, entries, strict=True) if entry.path == absolute(path)
        ]
        if len(own) == 1:
            found.entry = own[0]
            return [found]
        parts: dict[Hashable, Found] = {}
        for path, entry in zip(found.files, entries, strict=True):
            empty = Found(source=path, files=[], entry=entry, survey=found.survey, may_skip=found.may_skip)
            parts.setdefault(_keys(entry), empty).files.append(path)
        return list(parts.values())


def _keys(entry: Entry) -> Hashable:
    return entry.subject, entry.visit, entry.phase, entry.options.artery, entry.options.target_segment


def _holds_image(path: Path) -> bool:
    return kind_of(path) not in (None, "zip")
