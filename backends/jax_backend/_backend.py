"""Arrays, devices and autodiff."""

import re
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal

import jax
import numpy as np

import optest
from optest.backends._adapter import Adapter, Kernel
from optest.backends._precision import ALL_NAMES
from optest.backends._trees import leaves, with_leaves

_REFUSALS = (ValueError, TypeError, IndexError, AssertionError, ZeroDivisionError, NotImplementedError)


class JaxBackend(Adapter):
    """JAX on `device`. With `ops="none"` it has no kernels, and passes JAX arrays to yours."""

    _families_in = __package__
    _table_options: ClassVar = {"rejects": _REFUSALS, "in_place": False, "dtypes": ALL_NAMES}
    _gaps = re.compile(
        r"Unsupported dtype \w+"
        r"|Differentiation rule for '\w+' not implemented"
        r"|VJP not implemented for \w+ \(\w+\) with window dilation"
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
        wanted = [inputs[name] for name in needs]

        def by_name(arrays: Any) -> dict[str, Any]:
            return dict(zip(needs, with_leaves(wanted, arrays), strict=True))

        def of_wanted(*arrays: jax.Array) -> list[jax.Array]:
            return leaves(forward(*{**inputs, **by_name(arrays)}.values()))

        try:
            with self._gaps_as_unsupported():
                outputs, pull_back = jax.vjp(of_wanted, *leaves(wanted))
                return with_leaves(cotangents, outputs), by_name(pull_back(leaves(cotangents)))
        except jax.errors.TracerArrayConversionError as error:  # The kernel leaves JAX.
            raise optest.Unsupported("no gradient kernel") from error

    def _staged(self, op: str, kernel: Kernel) -> Kernel:
        def run(*inputs: Any, **attrs: Any) -> Any:
            if self._last_op not in (None, op):
                jax.clear_caches()  # A whole run compiles more programs than a process can map.
            self._last_op = op
            return kernel(*inputs, **attrs)

        return run
