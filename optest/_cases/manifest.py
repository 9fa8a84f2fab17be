"""manifest.json: what each exported case is, and what the other program must write for it."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from optest._base.dtypes import as_dtype, dtype_name
from optest._base.errors import UsageError
from optest._base.files import write_file
from optest._base.json_files import listing, read_json
from optest._base.result import Property

FORMAT = 1
MANIFEST = "manifest.json"


@dataclass
class Form:
    dtype: str
    shape: list[int] | None  # None where the spec has no reference to tell it.


@dataclass
class Drawn:
    """What a budget needs to know of how the data came about."""

    values: str
    is_zero_mean: bool
    layouts: dict[str, str]
    extents: dict[str, int | tuple[int, ...]]


@dataclass
class Entry:
    folder: Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]  # A plain name, so never one outside the export.
    id: str
    op: str
    dtype: Annotated[str, AfterValidator(dtype_name)]
    attrs: dict[str, Any]
    seeds: list[int]  # One for each call of a random op.
    inputs: dict[str, Form]
    outputs: dict[str, Form]
    gradients: dict[str, Form]
    properties: dict[str, Property]
    drawn: Drawn

    @property
    def dtypes(self) -> dict[str, np.dtype]:
        """Of the tensors that the other program writes."""
        return dtypes_of(self.outputs | self.gradients)


def dtypes_of(forms: dict[str, Form]) -> dict[str, np.dtype]:
    return {name: as_dtype(form.dtype) for name, form in forms.items()}


@dataclass(kw_only=True)
class Manifest:
    format: int = FORMAT
    optest: str
    seed: int
    effort: str
    specs: list[str]  # As they were given. They only serve as a hint: a manifest never makes code run.
    cases: list[Entry] = field(default_factory=list)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """One case to a line, so that a small C program needs no JSON parser."""
    lines = (json.dumps(asdict(entry), allow_nan=False, ensure_ascii=False) for entry in manifest.cases)
    write_file(folder / MANIFEST, listing(asdict(replace(manifest, cases=[])), lines))


def read_manifest(folder: Path) -> Manifest:
    refusal = f"{folder} is no folder that optest export wrote"
    if not (folder / MANIFEST).exists():
        raise UsageError(f"{refusal}: it has no {MANIFEST}")
    return read_json(folder / MANIFEST, Manifest, FORMAT, refusal)
