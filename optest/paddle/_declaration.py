"""What a test declares: its op type, inputs, attrs and outputs."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np

from optest._base.errors import UsageError, unknown
from optest._base.operands import Ragged, arrays_of, map_arrays
from optest._spec.catalogue import Catalogue
from optest._spec.model import Spec
from optest.paddle._readings import Reading, by_spec, by_table, find, resolve
from optest.paddle._steps import Steps
from optest.paddle._table import entries
from optest.paddle._tensor import Tensor, given

__tracebackhide__ = True


def as_array(value: Any) -> np.ndarray:
    array = np.asarray(value)
    return array.view(ml_dtypes.bfloat16) if array.dtype == np.uint16 else array


class Declaration:
    def __init__(
        self,
        catalogue: Catalogue,
        op_type: str,
        inputs: Mapping[str, Any],
        attrs: Mapping[str, Any],
        outputs: Mapping[str, Any],
    ) -> None:
        spec, entry = catalogue.find(op_type), entries().get(op_type)
        if not (spec or entry):
            raise UsageError(unknown("op type", op_type, {*catalogue.names, *entries()}))
        self.op_type = op_type
        self._has_uint16 = bool(spec and "uint16" in _dtypes_in(spec))
        self._has_bits = False  # Whether it gives bfloat16 as uint16.
        self._items: dict[str, tuple[str, int]] = {}  # For a name such as x0, its list and its place there.
        self.inputs = {name: self._operand(name, one) for name, one in inputs.items() if one is not None}
        self.outputs = {name: self._operand(name, one) for name, one in outputs.items()}
        readers = [partial(by_table, entry)] if entry and entry.applies(self.inputs, attrs) else []
        if spec:  # Paddle's tests always state their outputs.
            is_first = spec.op in catalogue.own or not outputs
            readers.insert(0 if is_first else 1, partial(by_spec, spec, op=op_type))
        self.reading = self._first_that_fits(readers, attrs)
        self.is_paddles = self.reading.paddles_attrs is not None

    def _first_that_fits(
        self, readers: Iterable[Callable[..., Reading]], attrs: Mapping[str, Any]
    ) -> Reading:
        objections = []
        for read in readers:
            try:
                reading = read(self.inputs, attrs)
                for spelling in self.outputs:
                    resolve("output", spelling, reading.output_names)
                return reading
            except UsageError as error:
                objections.append(str(error))
        raise UsageError(f"{self.op_type}: {'. Read otherwise: '.join(dict.fromkeys(objections))}")

    def _operand(self, name: str, value: Any) -> Any:
        """`(data, [[1, 2]])` is ragged, and `[("x0", a), ("x1", b)]` is a list."""
        if isinstance(value, list | tuple) and value and all(map(_is_named, value)):
            self._items |= {item[0]: (name, place) for place, item in enumerate(value)}
            return [self._operand(name, item[1]) for item in value]
        if isinstance(value, list) and value and all(isinstance(item, np.ndarray) for item in value):
            return [self._operand(name, item) for item in value]
        if isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], np.ndarray):
            data, levels = value
            value = Ragged(data, levels[-1] if np.ndim(levels[-1]) else levels) if len(levels) else data
        if isinstance(value, Ragged):
            return given(self._array(value.data), value.lengths)
        return given(self._array(value))

    def _array(self, value: Any) -> np.ndarray:
        array = np.asarray(value) if self._has_uint16 else as_array(value)
        self._has_bits |= array.dtype != np.asarray(value).dtype
        return array

    def as_test_has_it(self, array: np.ndarray) -> np.ndarray:
        return array.view(np.uint16) if self._has_bits and array.dtype == ml_dtypes.bfloat16 else array

    def output_name(self, spelling: str) -> str:
        return resolve("output", spelling, self.reading.output_names)

    def spelling_of(self, output: str) -> str:
        """The test's own, if it states that output. An item stands for its list."""
        if output in self._items:
            return self._items[output][0]
        return find(output, self.outputs.keys()) or output

    def run(self, on: Steps, wanted: Iterable[str]) -> dict[str, Any]:
        """The outputs with these spellings, less those that are never compared."""
        results = self.reading.program(on)
        found = {spelling: results.get(self.output_name(spelling)) for spelling in wanted}
        return {name: one() if callable(one) else one for name, one in found.items() if one is not None}

    def input_labels(self, spellings: Iterable[str]) -> list[str]:
        """As `arrays_of` has them, for the names of inputs and of the items of lists."""
        names = self.reading.input_spellings | {own: own for own in self.inputs}
        return self._labels(spellings, self.inputs, lambda one: resolve("differentiable input", one, names))

    def output_labels(self, spellings: Iterable[str], outputs: Mapping[str, Any]) -> list[str]:
        return self._labels(
            spellings, outputs, lambda one: resolve("differentiable output", one, list(outputs))
        )

    def _labels(self, spellings: Iterable[str], operands: Mapping[str, Any], whole: Any) -> list[str]:
        labels = []
        for spelling in spellings:
            if spelling in self._items and self._items[spelling][0] in operands:
                labels.append("{}[{}]".format(*self._items[spelling]))
            else:
                labels += arrays_of({(name := whole(spelling)): operands[name]})
        return labels

    def host_inputs(self) -> dict[str, Any]:
        def host(tensor: Tensor) -> Any:
            return tensor.values if tensor.lengths is None else Ragged(tensor.values, tensor.lengths)

        return {name: map_arrays(host, operand) for name, operand in self.inputs.items()}


def _is_named(item: Any) -> bool:
    return isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[0], str)


def _dtypes_in(spec: Spec) -> list[str]:
    own = [one.dtype for one in spec.inputs.values() if isinstance(one.dtype, list)]
    return [*spec.all_dtypes, *(name for names in own for name in names)]
