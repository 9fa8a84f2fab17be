"""A goal is a few choices that some case must make together."""

from typing import NamedTuple

from optest._base.layouts import COMMON_LAYOUTS
from optest._cases.space import VALUES, Choice, Row, Space

_VAST_VALUES = ("same_sign", "integers", "constant", "offset", "large", "nan_last", "neg_inf_block")
_VAST_ELEMENTWISE_VALUES = ("large", "nonfinite")


class Goal(NamedTuple):
    choices: Row
    alone: bool = False  # Every other choice keeps its default, so that nothing hides a fault.
    default_options: bool = False  # Attrs keep theirs: another axis would make the long one a mere batch.
    per_entry: bool = False  # Another entry's case does not meet it.


def layout_choices(space: Space, among: tuple[str, ...] = COMMON_LAYOUTS) -> list[Choice]:
    return [choice for choice in space.choices("layout") if choice[1] in among]


def all_in(space: Space, layout: str) -> Row:
    return dict(layout_choices(space, (layout,)))


def telling_values(space: Space) -> list[str]:
    """The few classes that are worth a costly size."""
    few = _VAST_ELEMENTWISE_VALUES if space.spec.elementwise else _VAST_VALUES
    return [name for name in space.offered[VALUES][1:] if name in few]
