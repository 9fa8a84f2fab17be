"""The role of the gradient's own gradient: calling such a kernel, or autodiff where there is none."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from optest._backend.answers import wrong_form
from optest._backend.attempt import Attempt
from optest._backend.gradient import arguments_for, blanks_for, by_autodiff, placed_cotangents
from optest._backend.messages import Role
from optest._backend.options import DOUT
from optest._backend.tangent import by_output, placed_tangents, tangent_argument
from optest._base.errors import unknown
from optest._base.operands import map_arrays, packed


def cotangent_names(outputs: Sequence[str]) -> dict[str, str]:
    """By output, what the derivative by its cotangent is called."""
    return {name: DOUT if len(outputs) == 1 else f"{DOUT} of {name}" for name in outputs}


def _derive(attempt: Attempt, inputs: dict[str, Any], outputs: dict[str, Any], state: Any) -> dict[str, Any]:
    call, kernel = attempt.call, attempt.derivative_kernel
    if kernel is None:

        def differentiate(forward: Any, fresh: dict[str, Any]) -> Any:
            seeds = placed_cotangents(attempt, attempt.kernel), placed_tangents(attempt, attempt.kernel)
            return attempt.backend.double_vjp(forward, fresh, *seeds)

        return _by_name(by_autodiff(attempt, inputs, differentiate), attempt)
    arguments, extras = arguments_for(attempt, kernel, inputs, outputs, state)
    if kernel.options.out:
        extras["out"] = blanks_for(attempt, kernel, call.tangents)
        extras["out"][DOUT] = packed(blanks_for(attempt, kernel, call.leading).values())
    leading = tangent_argument(attempt, kernel), packed(placed_cotangents(attempt, kernel))
    returned = attempt.invoke(kernel, [*leading, *arguments], extras)
    return _by_name(extras.get("out", returned), attempt)


def _by_name(returned: Any, attempt: Attempt) -> dict[str, Any]:
    """What is left out is zero, as a linear op's second derivative is."""
    call, known = attempt.call, [*attempt.call.inputs, DOUT]
    if not isinstance(returned, Mapping):
        example = ", ".join(f"{name!r}: ..." for name in (*call.needs, DOUT))
        got = "None" if returned is None else f"a {type(returned).__name__}"
        raise wrong_form(f"the grad2 kernel must return a dict such as {{{example}}}, but returned {got}")
    for name in returned.keys() - known:
        raise wrong_form(f"the grad2 kernel returned a derivative by an {unknown('input', name, known)}")

    def or_zeros(got: Any, like: Any) -> Any:
        if got is None:
            return map_arrays(lambda one: attempt.backend.to_device(np.zeros(one.shape, one.dtype)), like)
        return list(got) if isinstance(got, tuple) else got

    found = {name: or_zeros(returned.get(name), call.inputs[name]) for name in call.needs}
    given, source = returned.get(DOUT), f"for {DOUT}, the grad2 kernel"
    by_cotangent = {} if given is None else by_output(attempt, given, source)
    for name, own in cotangent_names(call.signature.grad_outputs).items():
        found[own] = or_zeros(by_cotangent.get(name), call.leading[name])
    return found


SECOND = Role("grad2", ("ddx", DOUT), "double_vjp", _derive, "the second derivative by {}")
