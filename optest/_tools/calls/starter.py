"""A spec, a reference and a backend that check what a call of `optest.assert_matches` does."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from optest._base.errors import UsageError
from optest._base.parameters import RESERVED
from optest._libraries.trees import by_path, mapped, with_leaves
from optest._tools.authoring.starters import check_op_name, filled
from optest._tools.calls.capture import Captured
from optest._tools.calls.example import distinct
from optest._tools.calls.paste import Code
from optest._tools.calls.subject import Subject

_PLAIN = r"True|False|[-+.\de]+|'.*'|torch\.\w+"  # What the new files can spell.
_MOST_LISTED = 4096  # Elements of an input that is kept as it is.


def op_files(name: str, call: Captured, folder: Path) -> dict[str, str]:
    """They import the kernel and the reference from where they are."""
    check_op_name(name)
    subject, example = call.subject, call.subject.example
    _refuse_what_no_spec_holds(subject, call.file)
    attrs, arguments = _arguments(subject)
    shared = {
        "name": name,
        "module": call.file.stem,
        "home": repr(os.path.relpath(call.file.parent, folder)),
        "parameters": ", ".join([*(one.name for one in subject.inputs), *(["*", *attrs] if attrs else [])]),
        "arguments": arguments,
        "returned": _returned(subject),
    }
    options = {"dtypes": [subject.dtype.name], "strided": True, "where": subject.condition} | subject.options
    backend: dict[str, Any] = {"device": repr(str(getattr(example.library, "device", "cpu")))}
    backend |= {
        "is_torch": example.library.name == "torch",
        "function": _name_in(call, example.kernel, "kernel"),
    }
    backend["options"] = ", ".join(f"{key}={value!r}" for key, value in options.items() if value is not None)
    reference = _name_in(call, example.reference, "reference")
    return {
        f"{name}.yaml": yaml.safe_dump(
            _document(name, subject, attrs), sort_keys=False, default_flow_style=None
        ),
        f"{name}_reference.py": filled("call.py", **shared, function=reference),
        f"{name}_backend.py": filled("call.py", **shared, **backend),
    }


def _refuse_what_no_spec_holds(subject: Subject, file: Path) -> None:
    kept = [tensor.value for tensor in subject.spec.cases[0].inputs.values() if tensor]
    causes = {
        "its tensors are JAX's, and a spec's are NumPy's or PyTorch's": subject.library.name == "jax",
        "it has a module's parameters: pass them in args": not all(one.path for one in subject.inputs),
        "its gradient is no derivative, which takes a grad_reference": subject.spec.grad_reference,
        "it keeps a large input as it is: give its shape": max(map(np.size, kept)) > _MOST_LISTED,
        f"{file.name} is no name that Python can import": not file.stem.isidentifier(),
    }
    for cause in (cause for cause, holds in causes.items() if holds):
        raise UsageError(f"no spec can be written from this call: {cause}")


def _name_in(call: Captured, function: Any, role: str) -> str:
    for name in (name for name, value in call.names.items() if value is function):
        return name
    raise UsageError(
        f"the {role} needs a name at the top of {call.file}, so that the new files can import it"
    )


def _arguments(subject: Subject) -> tuple[dict[str, Any], str]:
    """The attrs with their values, and the call in terms of those and the inputs."""
    example, attrs, words = subject.example, dict[str, Any](), []
    inputs = {one.path: one.name for one in subject.inputs}
    for path, value in [*by_path(example.args), *by_path(example.kwargs)]:
        if len(path) == 1 and type(value) in (bool, int, float, str):
            word = example.argument_names[path[0]] if isinstance(path[0], int) else path[0]
            (name,) = distinct([word], [*inputs.values(), *attrs, *subject.shapes.names, *RESERVED])
            attrs[name], inputs[path] = value, name
        elif path not in inputs and value is not None and not re.fullmatch(_PLAIN, repr(value)):
            raise UsageError(f"no spec can be written from this call: {value!r} is no number, text or dtype")
        words.append(Code(inputs.get(path, repr(value))))
    args, kwargs = with_leaves((example.args, example.kwargs), words)
    return attrs, ", ".join([*map(repr, args), *(f"{key}={value!r}" for key, value in kwargs.items())])


def _returned(subject: Subject) -> str:
    if overwritten := [output.overwrites for output in subject.results.outputs if output.overwrites]:
        return ", ".join(overwritten)
    return ", ".join("returned" + "".join(f"[{key!r}]" for key in path) for path in subject.results.paths)


def _document(name: str, subject: Subject, attrs: dict[str, Any]) -> dict[str, Any]:
    document = subject.document()
    for output in document["outputs"].values():
        output["dtype"] = None if output["dtype"] == subject.dtype.name else output["dtype"]
        output["grad"] = None if output["grad"] else False
    for declared in document["inputs"].values():
        declared |= {key: None for key, value in declared.items() if not value}
    document["cases"][0]["attrs"] = {key: value for key, value in attrs.items() if type(value) is bool}
    head = {"op": name, "arrays": subject.library.name, "reference": f"{name}_reference.py:reference"}
    declared = {key: {"type": type(value).__name__, "default": value} for key, value in attrs.items()}
    whole = head | document | head | {"attrs": declared, "where": subject.written["where"]}
    whole["cases"] = whole.pop("cases")
    return _pruned(mapped(lambda one: one.tolist() if isinstance(one, np.ndarray) else one, whole), 0)


def _pruned(value: Any, depth: int) -> Any:
    """Without the keys that say nothing. An input or an output stays, though it has none."""
    if not isinstance(value, dict):
        return [_pruned(item, depth + 1) for item in value] if isinstance(value, list) else value
    kept = {key: _pruned(item, depth + 1) for key, item in value.items() if item is not None}
    return {key: item for key, item in kept.items() if item != {} or depth == 1}
