"""Arguments and results as people nest them: in tuples, lists and mappings."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from optest._base.operands import AnyOf, Ragged

Path = tuple[Any, ...]


_is_branch: Callable[[Any], bool] = cache(
    lambda kind: issubclass(kind, list | tuple | Mapping | Ragged | AnyOf)
)


def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    if not _is_branch(type(tree)):
        return function(tree)
    if isinstance(tree, list | tuple):
        items = [mapped(function, item) for item in tree]
        if type(tree) is list:
            return items
        made = getattr(type(tree), "_make", type(tree))(items)
        getattr(made, "__dict__", {}).update(getattr(tree, "__dict__", {}))
        return made
    if isinstance(tree, Mapping):
        return {key: mapped(function, item) for key, item in tree.items()}
    if isinstance(tree, Ragged):
        return Ragged(function(tree.data), tree.lengths)
    return AnyOf(*map(function, tree.answers), whole=tree.whole)


def leaves(tree: Any) -> list[Any]:
    if not _is_branch(type(tree)):
        return [tree]
    if isinstance(tree, list | tuple | Mapping):
        return [
            leaf for item in (tree.values() if isinstance(tree, Mapping) else tree) for leaf in leaves(item)
        ]
    return [tree.data] if isinstance(tree, Ragged) else list(tree.answers)


def with_leaves(tree: Any, others: Iterable[Any]) -> Any:
    supply = iter(others)
    return mapped(lambda _: next(supply), tree)


def by_path(tree: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each leaf, with the keys and positions that lead to it."""
    if isinstance(tree, list | tuple | Mapping):
        for key, item in tree.items() if isinstance(tree, Mapping) else enumerate(tree):
            yield from by_path(item, (*path, key))
    else:
        yield path, tree


def with_whole_leaves(tree: Any, others: Iterator[Any]) -> Any:
    """With the others in place of those that `by_path` gives, which may be ragged or an AnyOf."""
    if isinstance(tree, Mapping):
        return {key: with_whole_leaves(item, others) for key, item in tree.items()}
    return (
        [with_whole_leaves(item, others) for item in tree] if isinstance(tree, list | tuple) else next(others)
    )
