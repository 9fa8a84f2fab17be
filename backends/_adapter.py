"""What the adapters for other libraries share: tables of kernels, and telling a gap from a failure."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, ClassVar, Literal, TypeAlias

import optest
from optest.backends._modules import modules_of

Kernel: TypeAlias = Callable[..., Any]
Table: TypeAlias = dict[str, Kernel]
Axis: TypeAlias = int | tuple[int, ...] | None
Pair: TypeAlias = int | tuple[int, ...]

_SEED = inspect.Parameter("seed", inspect.Parameter.KEYWORD_ONLY)


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            message = f"{module} is not installed: pip install 'optest[{extra}]'"
            raise ModuleNotFoundError(message, name=module)


def unary(function: Kernel) -> Kernel:
    """A signature that names no attr, so that one which a spec gains is reported as unsupported."""
    return lambda x: function(x)


def binary(function: Kernel) -> Kernel:
    return lambda x, y: function(x, y)


def pair(value: Pair) -> tuple[int, ...]:
    return (value, value) if isinstance(value, int) else value * 2 if len(value) == 1 else value


def unsupported_if(condition: bool, reason: str) -> None:
    if condition:
        raise optest.Unsupported(reason)


def require_output_padding_below_stride(output_padding: Pair, stride: Pair, dilation: Pair) -> None:
    """For libraries that lack the other valid case, where only the dilation is larger."""
    axes = zip(pair(output_padding), pair(stride), pair(dilation), strict=False)
    unsupported_if(
        any(step <= extra < gap for extra, step, gap in axes), "output_padding must be below stride"
    )


class Adapter(optest.Backend):
    """A backend whose kernels are a library's own ops.

    Each family's module has them in `KERNELS`, or in `RANDOM_KERNELS` if they draw from the generator that
    `_seed` sets. Its `OPTIONS`, if any, holds what single ops are registered with. `UNORDERED` names those
    that an accelerator computes, or differentiates, in no fixed order.
    """

    _families_in: ClassVar[str]  # The package of those modules.
    _table_options: ClassVar[Mapping[str, Any]]  # For the tables alone: kernels added later promise less.
    _gaps: ClassVar[re.Pattern[str]]  # The library's words for a kernel that it lacks.
    _all_dtypes: ClassVar[Sequence[str]]  # That the library has, the optional ones included.

    def __init__(
        self,
        name: str,
        *,
        on_cpu: bool,
        ops: Literal["all", "none"],
        all_dtypes: bool = False,
        **options: Any,
    ) -> None:
        if ops not in ("all", "none"):
            raise ValueError(f"ops takes 'all' or 'none', not {ops!r}")
        super().__init__(name, **options)
        self._on_cpu = on_cpu
        self._table_dtypes = {"dtypes": self._all_dtypes} if all_dtypes else {}
        if ops == "all":
            for family in modules_of(self._families_in):
                self._register_family(vars(family), overridden=options)

    def _register_family(self, tables: Mapping[str, Any], overridden: Collection[str]) -> None:
        random_kernels = tables.get("RANDOM_KERNELS", {})
        for op, kernel in (tables.get("KERNELS", {}) | random_kernels).items():
            ours = {**self._table_options, **self._table_dtypes, **tables.get("OPTIONS", {}).get(op, {})}
            if not self._on_cpu and op in tables.get("UNORDERED", ()):
                ours["deterministic"] = False
            options = {key: value for key, value in ours.items() if key not in overridden}
            self.op(op, **options)(self._adapted(op, kernel, is_random=op in random_kernels))

    def _declared(self) -> list[Any]:
        """The options of each kernel, or the backend's own while it has none."""
        return [kernel.options for kernel in self._registered.values()] or [self._options]

    def _may_shorten_float32(self) -> bool:
        """Whether every kernel's budget allows for TF32, since a library's switch holds for them all."""
        declared = self._declared()
        return all(one.precision.get("float32") not in (None, "float32", "float64") for one in declared)

    def _half_sums(self) -> list[str]:
        """The half types that every kernel's budget allows to be summed in themselves."""
        declared = self._declared()
        allowing = {"float16": ("float16", "bfloat16"), "bfloat16": ("bfloat16",)}
        return [
            half for half, own in allowing.items() if all(one.accumulate.get(half) in own for one in declared)
        ]

    def _seed(self, seed: int) -> None:
        raise NotImplementedError

    def _staged(self, op: str, kernel: Kernel) -> Kernel:
        """The kernel as this mode of the library runs it."""
        return kernel

    @contextmanager
    def _gaps_as_unsupported(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if gap := self._gaps.search(str(error)):
                raise optest.Unsupported(gap[0]) from error
            raise

    def _adapted(self, op: str, kernel: Kernel, *, is_random: bool) -> Kernel:
        staged = self._staged(op, kernel)

        def adapted(*inputs: Any, **attrs: Any) -> Any:
            if is_random:
                self._seed(attrs.pop("seed"))
            with self._gaps_as_unsupported():
                return staged(*inputs, **attrs)

        parameters = list(inspect.signature(kernel).parameters.values())
        if is_random:
            parameters.append(_SEED)
        adapted.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return adapted
