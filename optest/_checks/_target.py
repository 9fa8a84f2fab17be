"""A backend as the checks see it: what it covers, and calls made from a case."""

from collections.abc import Callable
from typing import Any

from optest._backend.messages import Blank, Call, Executor, KernelInfo, Reply, Signature
from optest._cases.case import Case
from optest._errors import UsageError, unknown
from optest._layouts import CONTIGUOUS
from optest._oracle.arithmetic import Precision
from optest._oracle.oracle import Oracle
from optest._oracle.reference import output_dtype
from optest._result import unsupported
from optest._spec.attrs import same_attr
from optest._spec.catalogue import Catalogue
from optest._spec.model import Spec
from optest._values import map_operands, operand_name


def signature_of(spec: Spec) -> Signature:
    lists = tuple(name for name, output in spec.outputs.items() if output.is_list)
    return Signature(spec.op, tuple(spec.outputs), spec.grad_outputs, lists, spec.overwrites)


class Target:
    def __init__(self, executor: Executor, catalogue: Catalogue, source: str | None = None) -> None:
        """`source` is what the command line calls it."""
        self.executor, self.coverage, self.source = executor, executor.coverage, source
        self.name = self.coverage.name
        self._registered_as = {op: op for op in catalogue.names}
        for name in [
            name for name in self.coverage.forward | self.coverage.gradient if name not in self._registered_as
        ]:
            if not (spec := catalogue.find(name)):
                raise UsageError(
                    f"backend {self.name} has a kernel for an {unknown('op', name, catalogue.names)}"
                )
            if spec.op not in self.coverage.forward:
                self._registered_as[spec.op] = name

    def kernel(self, op: str, gradient: bool = False) -> KernelInfo | None:
        return (self.coverage.gradient if gradient else self.coverage.forward).get(self._registered_as[op])

    def kernels(self, op: str, gradient: bool) -> list[KernelInfo]:
        """Those that a check runs: forward always runs first."""
        return [kernel for kernel in (self.kernel(op), gradient and self.kernel(op, True)) if kernel]

    def check_signatures(self, spec: Spec) -> None:
        inputs, reserved = list(spec.inputs), ["seed"] * spec.random
        for kind, arguments, extras in (
            ("", inputs, []),
            ("gradient ", ["dout", *inputs], ["outputs", "saved", "needs"]),
        ):
            if kernel := self.kernel(spec.op, gradient=bool(kind)):
                keywords = [*spec.attrs, *reserved, *extras, *["out"] * bool(kernel.options.out)]
                mismatch = kernel.parameters.mismatch(arguments, keywords)
                if not kernel.options.out and "out" in kernel.parameters.required.difference(arguments):
                    mismatch = mismatch and f"{mismatch} (to be given `out`, register it with out=True)"
                if (
                    kernel.options.out
                    and "out" not in kernel.parameters.by_keyword
                    and kernel.parameters.by_keyword
                ):
                    mismatch = "out=True is set, but it has no keyword argument `out`"
                if mismatch:
                    raise UsageError(
                        f"backend {self.name}: the {kind}kernel for {spec.op} cannot be called: {mismatch}"
                    )

    def gap(self, spec: Spec, dtype: str, gradient: bool) -> str | None:
        """Why it covers no case of this op and dtype."""
        if not self.kernel(spec.op):
            return "no kernel"
        if any(dtype not in kernel.options.dtypes for kernel in self.kernels(spec.op, gradient)):
            return f"{dtype} is not among its dtypes"
        return "no gradient kernel" if gradient and not self.kernel(spec.op, True) else None

    def require(self, case: Case, gradient: bool) -> None:
        """Stop with `unsupported` unless it covers this case."""
        if gap := self.gap(case.spec, case.dtype, gradient):
            raise unsupported(gap)
        for options, parameters in self.kernels(case.spec.op, gradient):
            for name, attr in case.spec.attrs.items():
                is_default = not attr.required and same_attr(attr.default, case.attrs[name])
                if not (is_default or parameters.takes(name) or (name == "seed" and case.spec.random)):
                    raise unsupported(f"the kernel does not take the attr {name}")
            for label, array in case.arrays.items():
                is_index = array.dtype.kind in "iu" and case.spec.inputs[operand_name(label)].dtype
                if is_index and array.dtype.name not in options.index_dtypes:
                    raise unsupported(f"{array.dtype} is not among its index_dtypes")
            if options.finite_only and not case.is_finite:
                raise unsupported("finite_only: the case holds NaN or infinity")

    def precision(self, op: str, gradient: bool) -> Precision:
        return tuple(
            {
                k: v for kernel in self.kernels(op, gradient) for k, v in kernel.options.precision.items()
            }.items()
        )

    def relaxations(self, case: Case, gradient: bool) -> list[str] | None:
        """The options that made this check easier to pass."""
        found = [
            f"precision={used}"
            for dtype, used in self.precision(case.spec.op, gradient)
            if dtype == case.dtype
        ]
        has_views = any(layout not in (CONTIGUOUS, "absent") for layout in case.layouts.values())
        for options, _ in self.kernels(case.spec.op, gradient):
            found += ["strided=False"] * (has_views and not options.strided)
            found += ["deterministic=False"] * (not options.deterministic)
            found += ["in_place=False"] * (not options.in_place and bool(case.mutated))
            found += ["finite_only=True"] * options.finite_only
        return list(dict.fromkeys(found)) or None

    def send(self, oracle: Oracle, **details: Any) -> Reply:
        return self.submit(oracle, **details)()

    def submit(self, oracle: Oracle, **details: Any) -> Callable[[], Reply]:
        return self.executor.submit(self.call(oracle, **details))

    def call(self, oracle: Oracle, **details: Any) -> Call:
        case, kernel = oracle.case, self.kernel(oracle.case.spec.op)
        signature = signature_of(case.spec)._replace(op=self._registered_as[case.spec.op])
        if kernel and kernel.options.out and "blanks" not in details:
            details["blanks"] = _blanks(oracle)
        details = {"inputs": case.inputs, "layouts": case.layouts} | details
        return Call(signature, attrs=case.attrs, seed=case.kernel_seed, mutated=case.mutated, **details)


def blanks_like_input(case: Case) -> dict[str, Any]:
    """For outputs whose shapes no reference gives."""
    shape = next((array.shape for array in case.arrays.values()), ())
    return {name: Blank(shape, output_dtype(case, name)) for name in case.spec.outputs}


def _blanks(oracle: Oracle) -> dict[str, Any]:
    if not oracle.case.spec.reference:
        return blanks_like_input(oracle.case)
    outputs = {name: oracle.expected[name] for name in oracle.case.spec.outputs}
    return map_operands(lambda expected: Blank(expected.shape, expected.dtype), outputs)
