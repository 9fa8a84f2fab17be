"""The gradient role: calling a gradient kernel, or autodiff where there is none."""

from collections.abc import Callable, Mapping
from typing import Any

from optest._backend.answers import snapshot, wrong_form
from optest._backend.attempt import Attempt
from optest._backend.base import Kernel
from optest._backend.messages import Blank, Reply, Role
from optest._base.errors import unknown
from optest._base.operands import Ragged, map_operands, packed, same_operands
from optest._base.parameters import FROM_FORWARD


def _derive(attempt: Attempt, inputs: dict[str, Any], outputs: dict[str, Any], state: Any) -> dict[str, Any]:
    call, kernel = attempt.call, attempt.derivative_kernel
    if kernel is None:

        def differentiate(forward: Any, fresh: dict[str, Any]) -> Any:
            return attempt.backend.vjp(forward, fresh, placed_cotangents(attempt, attempt.kernel), call.needs)

        return _by_name(by_autodiff(attempt, inputs, differentiate), attempt)
    arguments, extras = arguments_for(attempt, kernel, inputs, outputs, state)
    if kernel.options.out:
        extras["out"] = blanks_for(attempt, kernel, {name: call.inputs[name] for name in call.needs})
    returned = attempt.invoke(kernel, [packed(placed_cotangents(attempt, kernel)), *arguments], extras)
    return _by_name(extras.get("out", returned), attempt)


def arguments_for(
    attempt: Attempt, kernel: Kernel, inputs: dict[str, Any], outputs: dict[str, Any], state: Any
) -> tuple[list[Any], dict[str, Any]]:
    """The inputs as the kernel of a derivative gets them, and what it may ask for by keyword."""
    call = attempt.call
    if kernel.options.strided != attempt.kernel.options.strided or attempt.destroyed & inputs.keys():
        inputs = attempt.place(call.inputs | attempt.reply.inputs_after, kernel)
    extras = dict(zip(FROM_FORWARD, (packed(outputs.values()), state, call.needs), strict=True))
    return [inputs[name] for name in call.signature.taken(call.role, inputs)], extras


def blanks_for(attempt: Attempt, kernel: Kernel, models: Mapping[str, Any]) -> dict[str, Any]:
    return attempt.blanks(map_operands(lambda model: Blank(model.shape, model.dtype), models), kernel)


def by_autodiff(attempt: Attempt, inputs: dict[str, Any], differentiate: Callable[..., Any]) -> Any:
    """A kernel may take another path when it is differentiated, so those outputs are an answer too."""
    call, reply = attempt.call, attempt.reply
    seen: list[dict[str, Any]] = []

    def forward(*arguments: Any) -> tuple[Any, ...]:
        given = dict(zip(inputs, arguments, strict=True))
        # A vjp may move the inputs, as one by finite differences does.
        is_this_case = attempt.guarded and same_operands(call.inputs, _on_host(attempt, given))
        outputs, _ = attempt.forward(given)
        if is_this_case and (found := _on_host(attempt, outputs)):
            seen.append(found)
            if not attempt.destroyed & inputs.keys():  # Else an output may be such an input.
                attempt.watch({name: outputs[name] for name in found}, found)
        return tuple(outputs[name] for name in call.signature.grad_outputs)

    is_spent = call.mutated or attempt.destroyed & inputs.keys()
    fresh = attempt.place(call.inputs, attempt.kernel) if is_spent else inputs
    try:
        returned = differentiate(forward, fresh)
        if isinstance(returned, tuple) and len(returned) == 2 and isinstance(returned[1], Mapping):
            outputs, returned = returned
            if attempt.guarded:
                named = dict(zip(call.signature.grad_outputs, outputs, strict=True))
                seen.append((seen[-1] if seen else reply.outputs) | snapshot(attempt.backend, named))
    finally:
        for found in (found for found in seen if not same_operands(found, reply.outputs)):
            reply.outputs = found
            reply.forwards.append(Reply(found, occasion="under autodiff"))
    if attempt.guarded and not seen:
        reply.relaxed.append(f"a {call.role.autodiff}() that hides its outputs")
    return returned


def _on_host(attempt: Attempt, operands: dict[str, Any]) -> dict[str, Any]:
    """Nothing, where they are a library's tracers, which hold no values."""
    attempt.backend.synchronize()
    try:
        present = {name: operand for name, operand in operands.items() if operand is not None}
        return snapshot(attempt.backend, present)
    except Exception:
        return {}


def placed_cotangents(attempt: Attempt, kernel: Kernel) -> tuple[Any, ...]:
    placed = []
    for name, cotangent in attempt.call.leading.items():
        output = attempt.reply.outputs[name]
        if isinstance(output, Ragged) and not isinstance(cotangent, Ragged):
            cotangent = Ragged(cotangent, output.lengths)
        placed.append(attempt.place({"dout": cotangent}, kernel)["dout"])
    return tuple(placed)


def _by_name(returned: Any, attempt: Attempt) -> dict[str, Any]:
    call = attempt.call
    if not isinstance(returned, Mapping):
        example = ", ".join(f"{name!r}: ..." for name in call.needs)
        got = "None" if returned is None else f"a {type(returned).__name__}"
        raise wrong_form(f"the gradient kernel must return a dict such as {{{example}}}, but returned {got}")
    for name in returned.keys() - call.inputs.keys():
        stranger = unknown("input", name, call.inputs)
        raise wrong_form(f"the gradient kernel returned a gradient for an {stranger}")
    gradients = {name: returned[name] for name in call.needs if returned.get(name) is not None}
    for name in (name for name in call.needs if name not in gradients):
        attempt.note(wrong_form(f"the gradient kernel returned no gradient for {name}", name))
    return {name: list(one) if isinstance(one, tuple) else one for name, one in gradients.items()}


GRADIENT = Role("gradient", ("dout",), "vjp", _derive, "the gradient of {}")
