"""What a test declares, read by the table of Paddle's op types or else by a spec's own names."""

from collections.abc import Callable, Collection, Iterable, Mapping
from inspect import Parameter, signature
from typing import Any

import ml_dtypes
import numpy as np

from optest._base.errors import UsageError, unknown
from optest._base.operands import Ragged, arrays_of, map_arrays
from optest._spec.arguments import spellings
from optest._spec.catalogue import Catalogue
from optest._spec.model import Spec
from optest.paddle._steps import Steps
from optest.paddle._table import Entry, converted, dtype_of, entries
from optest.paddle._tensor import Tensor, given

# These choose a kernel, a device or a way to store things, and change no value.
_MODE_ATTRS = """
    use_mkldnn use_onednn use_cudnn mkldnn_data_type onednn_data_type use_quantizer use_xpu use_npu use_mlu
    use_custom_device force_cpu place_type op_device exhaustive_search workspace_size_MB is_test fix_seed
    infer_flags is_sparse is_distributed remote_prefetch lazy_mode min_row_size_to_use_multithread
    numeric_stable_mode multi_precision
""".split()  # noqa: SIM905
# And these change nothing while they have this value.
_IDLE_ATTRS: dict[str, Any] = {"data_format": "AnyLayout", "fuse_activation": "", "amsgrad": False}
_IDLE_ATTRS |= dict.fromkeys(["use_addto", "force_fp32_output", "fuse_relu", "fuse_with_relu"], False)
_IDLE_ATTRS |= dict.fromkeys(["fuse_relu_before_depthwise_conv", "fuse_residual_connection"], False)

Program = Callable[[Steps], Mapping[str, Any]]  # Gives the outputs by name.


def _key(name: str) -> str:
    return name.lower().replace("_", "")


def _find(spelling: str, names: Mapping[str, str] | Collection[str]) -> str | None:
    names = names if isinstance(names, Mapping) else {name: name for name in names}
    return names.get(spelling) or {_key(word): name for word, name in names.items()}.get(_key(spelling))


def resolve(kind: str, spelling: str, names: Mapping[str, str] | Collection[str]) -> str:
    """Whatever its case and underscores."""
    if found := _find(spelling, names):
        return found
    raise UsageError(unknown(kind, spelling, names))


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
        self.op_type, self.attrs = op_type, dict(attrs)
        spec, entry = catalogue.find(op_type), entries().get(op_type)
        if not (spec or entry):
            raise UsageError(unknown("op type", op_type, {*catalogue.names, *entries()}))
        self._has_uint16 = bool(spec and "uint16" in _dtypes_in(spec))
        self._has_bits = False  # Whether it gives bfloat16 as uint16.
        self.items: dict[
            str, tuple[str, int]
        ] = {}  # The list and the place in it that a name such as x0 means.
        self.inputs = {
            name: self._operand(name, value) for name, value in inputs.items() if value is not None
        }
        self.outputs = {name: self._operand(name, value) for name, value in outputs.items()}
        self.is_paddles = False  # Whether the table read it.
        self.input_names: dict[str, str] = {}  # The test's spelling of each input, by the reading's names.
        self.output_names: list[str] = []  # The reading's.
        readings = [lambda: self._read_by_table(entry)] if entry and entry.applies(self.inputs) else []
        if spec:  # Paddle's tests always state their outputs.
            is_first = spec.op in catalogue.own or not outputs
            readings.insert(0 if is_first else 1, lambda: self._read_by_spec(spec))
        self.program = self._first_of(readings)

    def _first_of(self, readings: list[Callable[[], Program]]) -> Program:
        objections = []
        for reading in readings:
            try:
                return reading()
            except UsageError as error:
                objections.append(str(error))
        raise UsageError(f"{self.op_type}: {'. Read otherwise: '.join(dict.fromkeys(objections))}")

    def _operand(self, name: str, value: Any) -> Any:
        """`(data, [[1, 2]])` is ragged, and `[("x0", a), ("x1", b)]` is a list."""
        if isinstance(value, list | tuple) and value and all(map(_is_named, value)):
            self.items |= {item[0]: (name, place) for place, item in enumerate(value)}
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

    def _read_by_table(self, entry: Entry) -> Program:
        _, *parameters = signature(entry.function).parameters.values()
        attr_types = {one.name: one.annotation for one in parameters if one.kind is Parameter.KEYWORD_ONLY}
        input_names = [one.name for one in parameters if one.name not in attr_types]
        attr_names = list(attr_types)
        arguments, attrs, spelt = {}, dict(self.attrs), {}
        for spelling, value in self.attrs.items():
            if value is not None and (name := _attr_name(spelling, value, attr_names)):
                attrs[spelling] = arguments[name] = _converted(spelling, attr_types[name], value)
        for spelling, operand in self.inputs.items():
            stem = _key(spelling).removesuffix("list").removesuffix("tensor")
            if name := _find(spelling, input_names):
                arguments[name], spelt[name] = operand, spelling
            elif name := _find(spelling, attr_names) or _find(stem, attr_names):  # An attr, given as tensors.
                values = np.concatenate([one.values.ravel() for one in arrays_of({name: operand}).values()])
                arguments[name] = _converted(spelling, attr_types[name], values, is_tensor=True)
            else:
                raise UsageError(unknown("input", spelling, input_names))
        for one in parameters:
            if one.default is Parameter.empty and one.name not in arguments:
                raise UsageError(f"it needs the {'attr' if one.name in attr_types else 'input'} {one.name!r}")
        self._settle(spelt, entry.outputs)
        self.is_paddles, self.attrs = True, attrs

        def program(on: Steps) -> dict[str, Any]:
            results = entry.function(on, **arguments)
            return dict(
                zip(entry.outputs, results if isinstance(results, tuple) else [results], strict=False)
            )

        return program

    def _read_by_spec(self, spec: Spec) -> Program:
        attr_names = {word: name for word, name in spellings(spec).items() if name not in spec.inputs}
        spelt = {resolve("input", spelling, spec.input_names): spelling for spelling in self.inputs}
        inputs = [self.inputs.get(spelt.get(name, "")) for name in spec.inputs]
        attrs = {}
        for spelling, value in self.attrs.items():
            if name := _attr_name(spelling, value, attr_names):
                is_dtype = value is not None and name in spec.attrs and spec.attrs[name].type == ["dtype"]
                attrs[name] = dtype_of(value) if is_dtype else value
        self._settle(
            {word: spelt[name] for word, name in spec.input_names.items() if name in spelt}, spec.outputs
        )
        return lambda on: on.step(self.op_type, *inputs, **attrs).results

    def _settle(self, input_names: dict[str, str], output_names: Iterable[str]) -> None:
        self.input_names, self.output_names = input_names, list(output_names)
        for spelling in self.outputs:
            self.output_name(spelling)

    def output_name(self, spelling: str) -> str:
        return resolve("output", spelling, self.output_names)

    def spelling_of(self, output: str) -> str:
        """The test's own, if it states that output. An item stands for its list."""
        if output in self.items:
            return self.items[output][0]
        return _find(output, self.outputs.keys()) or output

    def run(self, on: Steps, wanted: Iterable[str]) -> dict[str, Any]:
        """The outputs with these spellings, less those that are never compared."""
        __tracebackhide__ = True
        results = self.program(on)
        found = {spelling: results.get(self.output_name(spelling)) for spelling in wanted}
        return {name: one() if callable(one) else one for name, one in found.items() if one is not None}

    def input_labels(self, spellings: Iterable[str]) -> list[str]:
        """As `arrays_of` has them, for the names of inputs and of the items of lists."""
        names = self.input_names | {own: own for own in self.inputs}
        return self._labels(spellings, self.inputs, lambda one: resolve("differentiable input", one, names))

    def output_labels(self, spellings: Iterable[str], outputs: Mapping[str, Any]) -> list[str]:
        return self._labels(
            spellings, outputs, lambda one: resolve("differentiable output", one, list(outputs))
        )

    def _labels(self, spellings: Iterable[str], operands: Mapping[str, Any], whole: Any) -> list[str]:
        labels = []
        for spelling in spellings:
            if spelling in self.items and self.items[spelling][0] in operands:
                labels.append("{}[{}]".format(*self.items[spelling]))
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


def _attr_name(spelling: str, value: Any, names: Mapping[str, str] | Collection[str]) -> str | None:
    """None for one that makes no difference."""
    is_idle = spelling in _IDLE_ATTRS and np.array_equal(value, _IDLE_ATTRS[spelling])
    if not _find(spelling, names) and (is_idle or spelling in _MODE_ATTRS):
        return None
    return resolve("attr", spelling, names)


def _converted(spelling: str, annotation: Any, value: Any, is_tensor: bool = False) -> Any:
    try:
        return converted(annotation, value, is_tensor)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{spelling} cannot be {value!r}: {error}") from None
