"""What Paddle's test files import besides `OpTest`."""

import unittest
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from typing import Any

import numpy as np

Decorator = Callable[[Any], Any]


def convert_float_to_uint16(float_list: Any, data_format: str = "NCHW") -> np.ndarray:
    """The bits of bfloat16, truncated as in Paddle. The shape is kept, whatever `data_format` is."""
    return np.asarray(np.asarray(float_list, np.float32).view(np.uint32) >> 16, np.uint16)


def convert_uint16_to_float(in_list: Any) -> np.ndarray:
    return np.asarray(np.asarray(in_list).astype(np.uint32) << 16).view(np.float32)


def copy_bits_from_float_to_uint16(f: float) -> int:
    return int(convert_float_to_uint16(f))


def randomize_probability(batch_size: int, class_num: int, dtype: Any = "float32") -> np.ndarray:
    """Rows of positive numbers that add up to 1."""
    weights = np.random.uniform(0.1, 1.0, (batch_size, class_num)).astype(dtype)
    return weights / weights.sum(axis=1, keepdims=True)


def skip_check_grad_ci(reason: str | None = None) -> Decorator:
    """In Paddle it excuses a class from a rule of its CI, which optest does not have. No test is skipped."""
    return _marking("no_need_check_grad", reason)


def skip_check_inplace_ci(reason: str | None = None) -> Decorator:
    return _marking("no_need_check_inplace", reason)


def _marking(flag: str, reason: str | None) -> Decorator:
    if not isinstance(reason, str):  # Used without brackets, it would replace the class and lose its tests.
        raise AssertionError("give a reason, as in @skip_check_grad_ci(reason='inference only')")

    def mark(test_class: type) -> type:
        setattr(test_class, flag, True)
        return test_class

    return mark


def _set_use_system_allocator(value: bool | None = None) -> bool:
    """Returns the earlier setting."""
    flags = _paddle().base.core.globals()
    earlier = flags["FLAGS_use_system_allocator"]
    flags["FLAGS_use_system_allocator"] = earlier if value is None else value
    return bool(earlier)


def static_guard() -> AbstractContextManager[None]:
    return _in_mode(is_eager=False)


def dygraph_guard() -> AbstractContextManager[None]:
    return _in_mode(is_eager=True)


paddle_static_guard = static_guard


@contextmanager
def _in_mode(is_eager: bool) -> Iterator[None]:
    paddle = _paddle()
    switches, was_eager = {True: paddle.disable_static, False: paddle.enable_static}, paddle.in_dynamic_mode()
    switches[is_eager]()
    try:
        yield
    finally:
        switches[was_eager]()


def is_custom_device() -> bool:
    return bool(_paddle().device.get_all_custom_device_type())


def get_device(with_device_id: bool = False) -> str:
    """The accelerator that Paddle was built for, or else the CPU."""
    paddle = _paddle()
    kinds = ["gpu"] if paddle.is_compiled_with_cuda() else paddle.device.get_all_custom_device_type()
    return (f"{kinds[0]}:0" if with_device_id else kinds[0]) if kinds else "cpu"


def get_device_place(device_id: int = 0) -> Any:
    paddle, kind = _paddle(), get_device()
    if kind == "cpu":
        return paddle.CPUPlace()
    return paddle.CUDAPlace(device_id) if kind == "gpu" else paddle.CustomPlace(kind, device_id)


def get_devices() -> list[str]:
    return [get_device()]


def get_places() -> list[Any]:
    return [get_device_place()]


def check_out_dtype(
    api_fn: Callable[..., Any],
    in_specs: Sequence[tuple[Any, ...]],
    expect_dtypes: Sequence[str],
    target_index: int = 0,
    **configs: Any,
) -> None:
    """A static graph's result has the dtype of one input. `in_specs` holds (shape,) or (shape, dtype)."""
    paddle = _paddle()
    for expected in expect_dtypes:
        dtypes = [own[1] if len(own) > 1 else "float32" for own in in_specs]
        dtypes[target_index] = expected
        with static_guard(), paddle.static.program_guard(paddle.static.Program()):
            inputs = [paddle.static.data(f"x{at}", own[0], dtypes[at]) for at, own in enumerate(in_specs)]
            got = paddle.base.data_feeder.convert_dtype(api_fn(*inputs, **configs).dtype)
        if got != expected:
            raise ValueError(f"{api_fn.__name__} gives {got} for {expected}")


class OpTestTool:
    @staticmethod
    def skip_if(condition: object, reason: str) -> Decorator:
        return unittest.skipIf(condition, reason)

    @staticmethod
    def skip_if_not_cpu() -> Decorator:
        return unittest.skipUnless(_paddle().get_device() == "cpu", "for the CPU alone")

    @staticmethod
    def skip_if_not_cpu_bf16() -> Decorator:
        paddle = _paddle()
        has_it = paddle.get_device() == "cpu" and paddle.base.core.supports_bfloat16()
        return unittest.skipUnless(has_it, "for a CPU with bfloat16 alone")


def _paddle() -> Any:
    return import_module("paddle")
