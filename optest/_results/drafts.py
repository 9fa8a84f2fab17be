"""Drafting waivers that cover a run's failures and none of its passes."""

import glob
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from optest._base.dtypes import in_dtype_order
from optest._base.result import FAILURES, Result
from optest._base.text import counted, printable
from optest._results.findings import by_symptom
from optest._results.waivers import Waiver

_MOST_CONDITIONS, _MOST_ALTERNATIVES = 3, 3
_LEAST_FOR_A_RULE = 3  # Failures. Fewer are named one by one.
_HEADROOM = 2  # Over the worst error seen, for other seeds.


def draft(results: Iterable[Result], reason: str | None) -> list[str]:
    """The text of each entry."""
    groups = by_symptom(results, FAILURES)
    return [_entry(own, keys, reason) for failed, passed in groups for own, keys in _scopes(failed, passed)]


def _scopes(failed: list[Result], passed: list[Result]) -> Iterator[tuple[list[Result], dict[str, Any]]]:
    """One rule for all the failures if there is one, else one for each dtype, else their ids."""
    dtypes = in_dtype_order({result.dtype for result in failed})
    rule = _rule(failed, [result for result in passed if result.dtype in dtypes])
    if rule is not None:
        yield failed, {"dtype": dtypes, "properties": rule}
    elif len(dtypes) > 1:
        for dtype in dtypes:
            yield from _scopes([result for result in failed if result.dtype == dtype], passed)
    else:
        yield failed, {"case": list(dict.fromkeys(_exactly(result.case) for result in failed))}


def _rule(failed: list[Result], passed: list[Result]) -> dict[str, Any] | None:
    """Properties that every failure has and that between them shut out every pass."""
    if len(failed) < _LEAST_FOR_A_RULE:
        return None
    conditions = list(_conditions(failed))
    rule: dict[str, Any] = {}
    while passed and conditions and len(rule) < _MOST_CONDITIONS:
        left = [_selected(condition, passed) for condition in conditions]
        best = min(range(len(left)), key=lambda position: len(left[position]))
        rule, passed = rule | conditions[best], left[best]
        conditions = [condition for condition in conditions if not condition.keys() & rule.keys()]
    return None if passed else rule


def _conditions(failed: list[Result]) -> Iterator[dict[str, Any]]:
    """Simplest first."""
    keys = [key for key in failed[0].properties if all(key in result.properties for result in failed)]
    seen: dict[str, list[Any]] = {key: list(dict.fromkeys(r.properties[key] for r in failed)) for key in keys}
    for key, values in sorted(seen.items(), key=lambda item: (len(item[1]), item[0] == "case_name")):
        if len(values) <= _MOST_ALTERNATIVES:
            yield {key: [_exactly(value) if isinstance(value, str) else value for value in values]}
        elif all(type(value) in (int, float) for value in values):
            low, high = f">={min(values)}", f"<={max(values)}"
            yield from ({key: [bounds]} for bounds in (low, high, f"{low}, {high}"))


def _selected(condition: dict[str, Any], results: list[Result]) -> list[Result]:
    waiver = Waiver.model_validate({"properties": condition, "reason": "draft"})
    return [result for result in results if waiver.selects(result)]


def _entry(failed: list[Result], scope: dict[str, Any], reason: str | None) -> str:
    example = failed[0]
    names = {key: getattr(example, key) for key in ("backend", "op", "check", "symptom")}
    keys = {key: [_exactly(name)] for key, name in names.items() if name} | scope
    lines = [f"{key}: {_yaml(value)}" for key, value in keys.items() if value]
    budgets = [result.budget_used for result in failed if result.budget_used is not None]
    # Further out than this, the size of an error is chance.
    if len(budgets) == len(failed) and 1 < max(budgets) < 1e3:
        lines.append(f"max_budget: {float(f'{_HEADROOM * max(budgets):.2g}'):g}")
    lines.append(f"reason: {_yaml(reason)}" if reason else "reason:")
    headline = " ".join(printable(example.headline).split())[:200]
    return f"# {counted(len(failed), 'case')}, such as: {headline}\n- " + "\n  ".join(lines) + "\n"


def _exactly(text: str) -> str:
    """A glob for this text alone. YAML cannot spell a lone surrogate."""
    return re.sub("[\ud800-\udfff]", "?", glob.escape(text))


def _yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(own)}" for key, own in value.items()) + "}"
    if isinstance(value, list):
        items = [_yaml(item) for item in value]
        separator = ", " if sum(map(len, items)) < 80 else ",\n    "
        return items[0] if len(items) == 1 else f"[{separator.join(items)}]"
    is_word = isinstance(value, str) and value.isidentifier() and value.isascii()
    is_plain = is_word and value.lower() not in ("true", "false", "null", "none", "inf", "infinity", "nan")
    return value if is_plain else printable(json.dumps(value, ensure_ascii=False))
