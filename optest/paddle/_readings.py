"""Matching a test's names to an entry of the table of op types, or to a spec."""

from collections.abc import Callable, Collection, Mapping
from inspect import Parameter, signature
from typing import Any, NamedTuple

import numpy as np

from optest._base.errors import UsageError, unknown
from optest._base.operands import arrays_of
from optest._spec.arguments import spellings
from optest._spec.model import Spec
from optest.paddle._steps import Steps
from optest.paddle._table import Entry, converted, dtype_of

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


class Reading(NamedTuple):
    program: Callable[[Steps], Mapping[str, Any]]  # Gives the outputs by name.
    input_spellings: dict[str, str]  # The test's, by any of the op's names for that input.
    output_names: list[str]
    paddles_attrs: dict[str, Any] | None = None  # As the operator takes them, if the table read the test.


def by_table(entry: Entry, inputs: Mapping[str, Any], attrs: Mapping[str, Any]) -> Reading:
    _, *parameters = signature(entry.function).parameters.values()
    attr_types = {one.name: one.annotation for one in parameters if one.kind is Parameter.KEYWORD_ONLY}
    input_names, attr_names = [one.name for one in parameters if one.name not in attr_types], list(attr_types)
    arguments, typed, spelt = {}, dict(attrs), {}
    for spelling, value in attrs.items():
        if value is not None and (name := _attr_name(spelling, value, attr_names)):
            typed[spelling] = arguments[name] = _converted(spelling, attr_types[name], value)
    for spelling, operand in inputs.items():
        stem = _key(spelling).removesuffix("list").removesuffix("tensor")
        if name := find(spelling, input_names):
            arguments[name], spelt[name] = operand, spelling
        elif name := find(spelling, attr_names) or find(stem, attr_names):  # An attr, given as tensors.
            values = np.concatenate([one.values.ravel() for one in arrays_of({name: operand}).values()])
            arguments[name] = _converted(spelling, attr_types[name], values, is_tensor=True)
        else:
            raise UsageError(unknown("input", spelling, input_names))
    for one in parameters:
        if one.default is Parameter.empty and one.name not in arguments:
            raise UsageError(f"it needs the {'attr' if one.name in attr_types else 'input'} {one.name!r}")

    def program(on: Steps) -> dict[str, Any]:
        results = entry.function(on, **arguments)
        return dict(zip(entry.outputs, results if isinstance(results, tuple) else [results], strict=False))

    return Reading(program, spelt, entry.outputs, typed)


def by_spec(spec: Spec, inputs: Mapping[str, Any], attrs: Mapping[str, Any], op: str) -> Reading:
    """`op` may be an alias, under which a backend may have a kernel of its own."""
    spelt = {resolve("input", spelling, spec.input_names): spelling for spelling in inputs}
    attr_names = {word: name for word, name in spellings(spec).items() if name not in spec.inputs}
    operands, own = [inputs[spelt[name]] if name in spelt else None for name in spec.inputs], {}
    for spelling, value in attrs.items():
        if name := _attr_name(spelling, value, attr_names):
            is_dtype = value is not None and name in spec.attrs and spec.attrs[name].type == ["dtype"]
            own[name] = dtype_of(value) if is_dtype else value
    by_any_name = {word: spelt[name] for word, name in spec.input_names.items() if name in spelt}
    return Reading(lambda on: on.step(op, *operands, **own).results, by_any_name, list(spec.outputs))


def _key(name: str) -> str:
    return name.lower().replace("_", "")


def find(spelling: str, names: Mapping[str, str] | Collection[str]) -> str | None:
    names = names if isinstance(names, Mapping) else {name: name for name in names}
    return names.get(spelling) or {_key(word): name for word, name in names.items()}.get(_key(spelling))


def resolve(kind: str, spelling: str, names: Mapping[str, str] | Collection[str]) -> str:
    """Whatever its case and underscores."""
    if found := find(spelling, names):
        return found
    raise UsageError(unknown(kind, spelling, names))


def _attr_name(spelling: str, value: Any, names: Mapping[str, str] | Collection[str]) -> str | None:
    """None for one that makes no difference."""
    is_idle = spelling in _IDLE_ATTRS and np.array_equal(value, _IDLE_ATTRS[spelling])
    if not find(spelling, names) and (is_idle or spelling in _MODE_ATTRS):
        return None
    return resolve("attr", spelling, names)


def _converted(spelling: str, annotation: Any, value: Any, is_tensor: bool = False) -> Any:
    try:
        return converted(annotation, value, is_tensor)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{spelling} cannot be {value!r}: {error}") from None
