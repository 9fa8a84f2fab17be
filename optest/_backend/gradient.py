"""The gradient role: calling a gradient kernel, or autodiff where there is none."""

from collections.abc import Mapping
from typing import Any

from optest._backend.answers import wrong_form
from optest._backend.attempt import Attempt
from optest._backend.base import Kernel
from optest._backend.messages import Blank, Call, Role
from optest._base.errors import unknown
from optest._base.operands import Ragged, map_operands, packed
from optest._base.parameters import FROM_FORWARD


def _derive(attempt: Attempt, inputs: dict[str, Any], outputs: dict[str, Any], state: Any) -> dict[str, Any]:
    kernel = attempt.derivative_kernel
    if kernel is None:
        return _by_name(_by_autodiff(attempt, inputs), attempt.call)
    call = attempt.call
    if kernel.options.strided != attempt.kernel.options.strided:
        inputs = attempt.place(call.inputs | attempt.reply.inputs_after, kernel)
    extras = dict(zip(FROM_FORWARD, (packed(outputs.values()), state, call.needs), strict=True))
    if kernel.options.out:
        wanted = {name: call.inputs[name] for name in call.needs}
        extras["out"] = attempt.blanks(map_operands(lambda a: Blank(a.shape, a.dtype), wanted), kernel)
    returned = attempt.invoke(kernel, [packed(_cotangents(attempt, kernel)), *inputs.values()], extras)
    return _by_name(extras.get("out", returned), call)


def _by_autodiff(attempt: Attempt, inputs: dict[str, Any]) -> Any:
    call = attempt.call

    def forward(*arguments: Any) -> tuple[Any, ...]:
        outputs, _ = attempt.forward(dict(zip(inputs, arguments, strict=True)))
        return tuple(outputs[name] for name in call.signature.grad_outputs)

    fresh = attempt.place(call.inputs, attempt.kernel) if call.mutated else inputs
    return attempt.backend.vjp(forward, fresh, _cotangents(attempt, attempt.kernel), call.needs)


def _cotangents(attempt: Attempt, kernel: Kernel) -> tuple[Any, ...]:
    placed = []
    for name, cotangent in attempt.call.leading.items():
        output = attempt.reply.outputs[name]
        if isinstance(output, Ragged) and not isinstance(cotangent, Ragged):
            cotangent = Ragged(cotangent, output.lengths)
        placed.append(attempt.place({"dout": cotangent}, kernel)["dout"])
    return tuple(placed)


def _by_name(returned: Any, call: Call) -> dict[str, Any]:
    if not isinstance(returned, Mapping):
        example = ", ".join(f"{name!r}: ..." for name in call.needs)
        got = "None" if returned is None else f"a {type(returned).__name__}"
        raise wrong_form(f"the gradient kernel must return a dict such as {{{example}}}, but returned {got}")
    for name in returned.keys() - call.inputs.keys():
        stranger = unknown("input", name, call.inputs)
        raise wrong_form(f"the gradient kernel returned a gradient for an {stranger}")
    gradients = {name: returned.get(name) for name in call.needs}
    for name, gradient in gradients.items():
        if gradient is None:
            raise wrong_form(f"the gradient kernel returned no gradient for {name}", name)
    return {name: list(one) if isinstance(one, tuple) else one for name, one in gradients.items()}


GRADIENT = Role("gradient", leading=("dout",), autodiff="vjp", derive=_derive)
