"""Arrays, devices and autodiff."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, Literal

import jax
import numpy as np

import optest
from optest.backends._adapter import Adapter, Kernel, unsupported_if
from optest.backends._precision import ALL_NAMES
from optest.backends._trees import leaves, with_leaves

_REFUSALS = (ValueError, TypeError, IndexError, AssertionError, ZeroDivisionError, NotImplementedError)
_NO_RULE = re.compile(r"forward-mode autodiff \(jvp\) to a custom_vjp|callbacks do not support JVP")


class JaxBackend(Adapter):
    """JAX on `device`. With `ops="none"` it has no kernels, and passes JAX arrays to yours."""

    _families_in = __package__
    _table_options: ClassVar = {"rejects": _REFUSALS, "in_place": False}
    _all_dtypes = ALL_NAMES
    _gaps = re.compile(
        r"Unsupported dtype \w+"
        r"|Differentiation rule for '\w+' not implemented"
        r"|VJP not implemented for \w+ \(\w+\) with window dilation"
        r"|scatter_mul gradients are only implemented"
        r"|(Singular value decomposition JVP not implemented|Unimplemented case of QR decomposition).*"
    )

    def __init__(
        self, name: str, *, device: Any = "cpu", ops: Literal["all", "none"] = "all", **options: Any
    ) -> None:
        self._platform = (
            device.partition(":")[0] if isinstance(device, str) else getattr(device, "platform", None)
        )
        super().__init__(name, on_cpu=self._platform == "cpu", ops=ops, **options)
        self._device = device
        self._last_op: str | None = None

    def setup(self) -> None:
        if isinstance(self._device, str):
            platform, _, number = self._device.partition(":")
            try:
                self._device = jax.devices(platform)[int(number or 0)]
            except (RuntimeError, IndexError, ValueError) as error:
                raise optest.Unsupported(f"JAX cannot use the device {self._device}: {error}") from error
        jax.config.update("jax_enable_x64", True)  # Or float64 and int64 would be narrowed without a word.
        jax.config.update("jax_default_device", self._device)
        if not self._may_shorten_float32():  # The default is TF32 on a GPU, and bfloat16 on a TPU.
            jax.config.update("jax_default_matmul_precision", "highest")

    def environment(self) -> dict[str, Any]:
        precision = jax.config.jax_default_matmul_precision or "default"
        return {"jax": jax.__version__, "device": self._device, "matmul_precision": precision}

    def to_device(self, array: np.ndarray) -> jax.Array:
        return jax.device_put(array, self._device)

    def synchronize(self) -> None:
        # JAX waits for arrays, never for a device.
        jax.block_until_ready(jax.live_arrays(self._platform))

    def vjp(
        self,
        forward: Callable[..., tuple[Any, ...]],
        inputs: Mapping[str, Any],
        cotangents: tuple[Any, ...],
        needs: tuple[str, ...],
    ) -> tuple[Any, dict[str, Any]]:
        function, point, by_name = _flattened(forward, inputs, needs)
        with self._differentiating("no gradient kernel"):
            outputs, gradients = _pulled_back(function, point, leaves(cotangents))
        return with_leaves(cotangents, outputs), by_name(gradients)

    def jvp(
        self, forward: Callable[..., tuple[Any, ...]], inputs: Mapping[str, Any], tangents: Mapping[str, Any]
    ) -> tuple[Any, Any]:
        forms = []

        def remembered(*operands: Any) -> Any:
            forms.append(forward(*operands))
            return forms[-1]

        function, point, _ = _flattened(remembered, inputs, tuple(tangents))
        with self._differentiating("no tangent kernel"):
            outputs, found = jax.jvp(function, point, leaves(list(tangents.values())))
        return with_leaves(forms[-1], outputs), with_leaves(forms[-1], map(_numeric, found, outputs))

    def double_vjp(
        self,
        forward: Callable[..., tuple[Any, ...]],
        inputs: Mapping[str, Any],
        cotangents: tuple[Any, ...],
        tangents: Mapping[str, Any],
    ) -> tuple[Any, dict[str, Any]]:
        function, point, by_name = _flattened(forward, inputs, tuple(tangents))
        count, weights = len(point), leaves(cotangents)

        def gradients(*arrays: jax.Array) -> tuple[Any, Any]:
            outputs, found = _pulled_back(function, arrays[:count], arrays[count:])
            return found, outputs

        with self._differentiating("no grad2 kernel"):
            _, pull_back, outputs = jax.vjp(gradients, *point, *weights, has_aux=True)
            found = _conjugates(pull_back(_conjugates(leaves(list(tangents.values())))))
        by_cotangent = with_leaves(cotangents, map(_numeric, found[count:], weights))
        return with_leaves(cotangents, outputs), by_name(found[:count]) | {"dout": by_cotangent}

    @contextmanager
    def _differentiating(self, lack: str) -> Iterator[None]:
        try:
            with self._gaps_as_unsupported():
                yield
        except jax.errors.TracerArrayConversionError as error:  # The kernel leaves JAX.
            raise optest.Unsupported(lack) from error
        except (TypeError, ValueError, NotImplementedError) as error:
            unsupported_if(bool(_NO_RULE.search(str(error))), lack)
            raise

    def _staged(self, op: str, kernel: Kernel) -> Kernel:
        def run(*inputs: Any, **attrs: Any) -> Any:
            if self._last_op not in (None, op):
                jax.clear_caches()  # A whole run compiles more programs than a process can map.
            self._last_op = op
            return kernel(*inputs, **attrs)

        return run


def _flattened(forward: Callable[..., Any], inputs: Mapping[str, Any], needs: tuple[str, ...]) -> Any:
    """As a function of those inputs' arrays; the arrays; and what puts such arrays back under their names."""
    wanted = [inputs[name] for name in needs]

    def by_name(arrays: Any) -> dict[str, Any]:
        return dict(zip(needs, with_leaves(wanted, arrays), strict=True))

    def of_wanted(*arrays: jax.Array) -> list[jax.Array]:
        return leaves(forward(*{**inputs, **by_name(arrays)}.values()))

    return of_wanted, leaves(wanted), by_name


def _pulled_back(function: Callable[..., Any], point: Any, cotangents: Any) -> tuple[Any, list[jax.Array]]:
    """JAX's complex cotangents and gradients are the conjugates of optest's."""
    outputs, pull_back = jax.vjp(function, *point)
    return outputs, _conjugates(pull_back(_conjugates(cotangents)))


def _conjugates(arrays: Any) -> list[jax.Array]:
    return [one.conj() if one.dtype.kind == "c" else one for one in arrays]


def _numeric(derivative: Any, like: jax.Array) -> jax.Array:
    """Those of whole numbers have a dtype that holds nothing."""
    return jax.numpy.zeros_like(like) if derivative.dtype == jax.dtypes.float0 else derivative
