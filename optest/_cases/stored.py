"""A case rebuilt from the files of an export. It is never drawn again."""

from pathlib import Path
from typing import Any

import numpy as np

from optest._base.errors import UsageError
from optest._base.result import CheckEnded, Outcome
from optest._cases import tensor_files as tensors
from optest._cases.case import Case
from optest._cases.manifest import Entry, dtypes_of
from optest._spec.arguments import bind
from optest._spec.model import Spec

_NOT_FINITE = ("inf", "-inf", "nan")


class StoredCase:
    recipe = None

    def __init__(self, root: Path, entry: Entry, spec: Spec, seed: int) -> None:
        self.folder, self.entry, self.spec, self.seed = root / entry.folder, entry, spec, seed
        self.id, self.dtype, self.properties = entry.id, entry.dtype, entry.properties
        self.has_gradient = bool(entry.gradients)

    def load(self) -> Case:
        spec, drawn, given = (
            self.spec,
            self.entry.drawn,
            self.read(tensors.INPUTS, dtypes_of(self.entry.inputs)),
        )
        lists = [name for name, declared in spec.inputs.items() if declared.is_list and not declared.optional]
        arguments: dict[str, Any] = {name: [] for name in lists} | tensors.gathered(given) | self._attrs()
        try:
            inputs, attrs = bind(spec, (), arguments)
        except (TypeError, ValueError) as error:
            raise self.outdated(str(error)) from None
        cotangents = tensors.gathered(given, tensors.COTANGENT)
        return Case(
            *(spec, self.id, self.dtype, self.seed, inputs, attrs),
            extents=drawn.extents,
            layouts=drawn.layouts,
            values=drawn.values,
            is_zero_mean=drawn.is_zero_mean,
            cotangents={name: cotangents.get(name, []) for name in spec.grad_outputs},
        )

    def read(self, name: str, dtypes: dict[str, np.dtype]) -> tensors.Tensors:
        """One of the files that export wrote."""
        try:
            return tensors.read_tensors(self.folder / name, dtypes)
        except UsageError as error:
            raise CheckEnded(Outcome("error", "export", str(error))) from None

    def outdated(self, cause: str) -> CheckEnded:
        message = (
            f"{self.folder} does not fit the spec at {self.spec.place}: {cause}. "
            "Give verify the --specs that export had; if the spec or the files have changed, export again."
        )
        return CheckEnded(Outcome("error", "export", message))

    def _attrs(self) -> dict[str, Any]:
        attrs = dict(self.entry.attrs)
        for name, attr in self.spec.attrs.items():
            if "float" in attr.type and attrs.get(name) in _NOT_FINITE:
                attrs[name] = float(attrs[name])
        return attrs | ({"seed": self.entry.seeds[0]} if self.entry.seeds else {})
