"""A lab's names for its classes, mapped onto a model's targets."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from coronaria.datasets.folder import folded, read_text
from coronaria.errors import InputError
from coronaria.models.card import Category, Target
from coronaria.results.segments import SEGMENTS, STENOSIS_CATEGORY_ID
from coronaria.scans.spreadsheet import column_key, read_table

VESSEL = Target(name="vessel")
NAMED_SEGMENTS = Target(name="segments", classes=tuple(Category(each.id, each.name) for each in SEGMENTS))
STENOSIS = Target(name="stenosis", category_id=STENOSIS_CATEGORY_ID)
_ANGIO = (VESSEL, NAMED_SEGMENTS, STENOSIS)
_WALL = ("lumen", "fibrous_cap", "lipid_core", "vasa_vasorum", "stenosis", "plaque")
_NEW_TARGET = r"(?!(null|none|image|coronary|inverted|abnormal|\w+_classes|\w+_present)$)[a-z][a-z0-9_]{0,39}"
"""A name for a folder and a graph's output, which neither means nothing nor is an output already."""
_NOTHING = ("background", "ignore")


class Meaning(NamedTuple):
    target: Target
    class_id: int
    """As an annotation has it."""

    @property
    def label(self) -> int:
        """As a label picture has it."""
        return self.class_id if self.target.classes else 1


class Vocabulary:
    """The targets that the recipe or model knows, and what `--classes` adds."""

    def __init__(self, first_target: str, classes: Path | None = None, known: Iterable[Target] = ()) -> None:
        usual = [Target(name=name) for name in _WALL] if first_target == "lumen" else _ANGIO
        self.targets = {each.name: each for each in (Target(name=first_target), *usual, *known)}
        self.first = self.targets[first_target]
        self._mapped: dict[str, Meaning | None] = {}
        for name, meant in _read_classes(classes).items() if classes else ():
            if _key(meant) not in _NOTHING and not self._built_in(meant):
                if not re.fullmatch(_NEW_TARGET, _key(meant)) or _key(meant) in self.targets:
                    raise InputError(
                        f"{classes}: '{meant}' is no target or class; give one of {self._choices()}, "
                        "'ignore', or a new name of letters, digits and underscores"
                    )
                self.targets[_key(meant)] = Target(name=_key(meant))
            self._mapped[_key(name)] = self._built_in(meant)

    def maps(self, name: str) -> bool:
        """Tell whether `--classes` has this name."""
        return _key(name) in self._mapped

    def target(self, name: str) -> Target | None:
        return self.targets.get(_key(name))

    def knows(self, name: str) -> bool:
        return self.maps(name) or _key(name) in _NOTHING or self._built_in(name) is not None

    def meaning(self, name: str, file: Path) -> Meaning | None:
        """Return what a class stands for, or None for background."""
        if not self.knows(name):
            raise self.unknown(name, file)
        return self._mapped[_key(name)] if self.maps(name) else self._built_in(name)

    def unknown(self, name: str, file: Path) -> InputError:
        example = json.dumps({name: self.first.name}, ensure_ascii=False)
        return InputError(
            f"{file}: unknown class {name!r}; give --classes a JSON file such as "
            f'{example} that maps it onto {self._choices()}, a new target or "ignore"'
        )

    def _built_in(self, name: str) -> Meaning | None:
        if (target := self.target(name)) and not target.classes:
            return Meaning(target, target.category_id)
        for target in self.targets.values():
            for category in target.classes:
                if _key(name) in (_key(category.name), _key(f"{target.name}/{category.name}")):
                    return Meaning(target, category.id)
        return None

    def _choices(self) -> str:
        return ", ".join(
            f"{name}/{target.classes[0].name} to {name}/{target.classes[-1].name}" if target.classes else name
            for name, target in self.targets.items()
        )


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", folded(name)).strip("_")


def read_yaml(path: Path) -> Any:
    """Read YAML, or JSON, with every value as text, so that segment 10 and a class named `no` stay names."""
    import yaml

    try:
        return yaml.load(read_text(path).expandtabs(2), yaml.BaseLoader)
    except yaml.YAMLError as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{path}: cannot be read ({reason}); give JSON or YAML") from error


def _read_classes(path: Path) -> Mapping[str, str]:
    if path.suffix.lower() in (".csv", ".tsv"):
        rows = [
            {column_key(heading): cell for heading, cell in row.items()}
            for row in read_table(path, ["target"])
        ]
        if not all("class" in row for row in rows):
            raise InputError(f"{path}: no column is named class; give the columns class and target")
        return {row["class"]: row["target"] for row in rows if row["class"]}
    mapping = read_yaml(path)
    if isinstance(mapping, dict) and all(isinstance(meant, str) for meant in mapping.values()):
        return mapping
    raise InputError(
        f'{path}: not a map from your names to targets; write JSON or YAML such as {{"artery": "vessel"}}'
    )
