"""Stands in for Paddle's `op_test` module. Paddle itself is imported only by the names that need it."""

from optest.paddle._helpers import (
    OpTestTool,
    _set_use_system_allocator,
    check_out_dtype,
    convert_float_to_uint16,
    convert_uint16_to_float,
    copy_bits_from_float_to_uint16,
    dygraph_guard,
    get_device,
    get_device_place,
    get_devices,
    get_places,
    is_custom_device,
    paddle_static_guard,
    randomize_probability,
    skip_check_grad_ci,
    skip_check_inplace_ci,
    static_guard,
)
from optest.paddle._op_test import OpTest

__all__ = [
    "OpTest",
    "OpTestTool",
    "_set_use_system_allocator",
    "check_out_dtype",
    "convert_float_to_uint16",
    "convert_uint16_to_float",
    "copy_bits_from_float_to_uint16",
    "dygraph_guard",
    "get_device",
    "get_device_place",
    "get_devices",
    "get_places",
    "is_custom_device",
    "paddle_static_guard",
    "randomize_probability",
    "skip_check_grad_ci",
    "skip_check_inplace_ci",
    "static_guard",
]
