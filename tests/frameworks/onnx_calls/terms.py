"""What the translators share."""

from functools import partial
from typing import Any, NamedTuple


class Call(NamedTuple):
    op: str
    inputs: list
    attrs: dict
    expected: Any


class NoCounterpart(Exception):
    """The node asks for something that no op of the catalogue does."""


def needs(condition):
    if not condition:
        raise NoCounterpart


def each(translator, **ops):
    return {op_type: partial(translator, op) for op_type, op in ops.items()}
