"""A backend as the checks see it: what it covers, and calls made from a case."""

from collections.abc import Iterator
from copy import copy
from functools import reduce
from itertools import chain
from typing import Any

from optest._backend.messages import FORWARD, Blank, Call, Executor, Fetch, KernelInfo, Role, Signature
from optest._backend.options import DOUT, OUTPUTS, Destroyed
from optest._base.errors import UsageError, unknown
from optest._base.layouts import CONTIGUOUS
from optest._base.operands import map_operands, operand_name
from optest._base.parameters import FROM_FORWARD, RESERVED, Parameters
from optest._base.result import NO_KERNEL, unsupported
from optest._cases.case import Case
from optest._cases.domain import EVERYTHING, Domain, stated_domain, with_dtypes
from optest._cases.recipe import ABSENT
from optest._oracle.oracle import Oracle
from optest._oracle.reference import output_dtype
from optest._spec.attrs import same_attr
from optest._spec.catalogue import Catalogue
from optest._spec.model import Spec
from optest._trace.arithmetic import Precision

_ANY_PARAMETERS = Parameters()


class Target:
    def __init__(self, executor: Executor, catalogue: Catalogue, source: str | None = None) -> None:
        """`source` is what the command line calls it."""
        self.executor, self.coverage, self._catalogue = executor, executor.coverage, catalogue
        self.name, self.source = self.coverage.name, source or self.coverage.name
        self._names = {op: [op] for op in catalogue.names}  # Under which each op's kernels may be registered.
        for name in dict.fromkeys(name for name, _ in self.coverage.kernels if name not in self._names):
            if not (spec := catalogue.find(name)):
                stranger = unknown("op", name, catalogue.names)
                raise UsageError(f"backend {self.name} has a kernel for an {stranger}")
            self._names[spec.op].append(name)
        self._callable: set[tuple[str, str]] = set()  # The ops and roles whose signatures fit.
        self._domains: dict[tuple[str, str], Domain] = {}
        self._views: dict[str, Target] = {}

    def variants(self, op: str, role: Role) -> dict[str, "Target"]:
        """By name, a view for each kernel that an op has under its name and its aliases."""
        if len(self._names[op]) == 1:
            return {op: self}
        roles = (role.name, FORWARD.name) if role.autodiff in self.coverage.overridden else (role.name,)
        names = [
            name for name in self._names[op] if any((name, one) in self.coverage.kernels for one in roles)
        ]
        return {name: self.named(op, name) for name in names} or {op: self}

    def named(self, op: str, name: str) -> "Target":
        """The view in which the kernels under this name stand for the op. They may lack a forward one."""
        if len(self._names[op]) == 1 or name not in self._names[op]:
            return self
        if name not in self._views:
            view = self._views[name] = copy(self)
            forward = name if (name, FORWARD.name) in self.coverage.kernels else self._name(op, FORWARD)
            view._names, view._callable, view._domains = self._names | {op: [name, forward]}, set(), {}
        return self._views[name]

    def kernel(self, op: str, role: Role = FORWARD) -> KernelInfo | None:
        kernel = self.coverage.kernels.get((self._name(op, role), role.name))
        if kernel is None and role.autodiff in self.coverage.overridden and (forward := self.kernel(op)):
            return KernelInfo(forward.options, _ANY_PARAMETERS, is_autodiff=True)
        return kernel

    def has_own(self, op: str, role: Role) -> bool:
        """Whether a kernel is registered, under any of the op's names. Autodiff does not count."""
        return any((name, role.name) in self.coverage.kernels for name in self._names[op])

    def _name(self, op: str, role: Role) -> str:
        names = self._names[op]
        if len(names) == 1:
            return op
        return next((name for name in names if (name, role.name) in self.coverage.kernels), names[0])

    def kernels(self, op: str, role: Role) -> list[KernelInfo]:
        """Those that a check runs: forward always runs first."""
        found = [self.kernel(op), self.kernel(op, role)] if role.derive else [self.kernel(op)]
        return [kernel for kernel in found if kernel]

    def check_signatures(self, spec: Spec, role: Role) -> None:
        """Refuse the backend if a kernel that this role runs cannot be called."""
        if (spec.op, role.name) in self._callable:
            return
        for own in (FORWARD, role):
            if (kernel := self.kernel(spec.op, own)) and (mismatch := _mismatch(spec, own, kernel)):
                subject = f"the {own.name} kernel for {spec.op}"
                raise UsageError(f"backend {self.name}: {subject} cannot be called: {mismatch}")
        for kernel in self.kernels(spec.op, role):
            if mistake := self._stranger(spec, kernel):
                raise UsageError(f"backend {self.name}, {spec.op}: {mistake}")
        self.domain(spec.op, role)
        self._callable.add((spec.op, role.name))

    def _stranger(self, spec: Spec, kernel: KernelInfo) -> str | None:
        """A name in `destroys` that means nothing. One that a whole backend states may be another op's."""
        destroys, known = kernel.options.destroys, [*spec.input_names, DOUT, OUTPUTS]
        sharing = [op for (op, _), one in self.coverage.kernels.items() if one.options.destroys == destroys]
        for name in (*destroys.forward, *destroys.grad):
            if name not in known and not any(name in self._catalogue[op].input_names for op in sharing):
                return f"destroys has an {unknown('name', name, known)}"
        return None

    def domain(self, op: str, role: Role) -> Domain:
        """The calls that all the kernels of a check take."""
        if (op, role.name) not in self._domains:
            stated = [kernel.options for kernel in self.kernels(op, role)]
            spec = self._catalogue[op]
            try:
                domains = [
                    with_dtypes(spec, one.dtypes, stated_domain(spec, one.where, one.values))
                    for one in stated
                ]
            except ValueError as error:
                raise UsageError(f"backend {self.name}, {op}: {error}") from None
            domain = reduce(Domain.within, domains or [EVERYTHING])
            if any(one.compiles for one in stated):
                domain = domain._replace(compiles=True, has_views=any(one.strided for one in stated))
            self._domains[op, role.name] = domain
        return self._domains[op, role.name]

    def destroyed(self, spec: Spec, role: Role) -> Destroyed:
        """What the forward kernel says of the gradient holds too, since autodiff has no kernel to say it."""
        stated = [kernel.options.destroys for kernel in self.kernels(spec.op, role)]
        forward = [name for one in stated[:1] for name in one.forward if name in spec.input_names]
        grad = [name for one in stated for name in one.grad] if role.derive else []
        known = {DOUT: DOUT, OUTPUTS: OUTPUTS, **spec.input_names}
        return Destroyed(*(tuple(known[name] for name in own if name in known) for own in (forward, grad)))

    def untaken(self, spec: Spec, role: Role) -> dict[str, list[str]]:
        """For each kernel of a check, by its role's name: the inputs that it has no parameter for."""
        kernels = {own: self.kernel(spec.op, own) for own in (FORWARD, role)}
        return {own.name: _untaken(spec, own, one.parameters) for own, one in kernels.items() if one}

    def gap(self, spec: Spec, dtype: str, role: Role) -> str | None:
        """Why it covers no case of this op and dtype."""
        if not self.kernel(spec.op):
            return NO_KERNEL
        if any(dtype not in kernel.options.dtypes for kernel in self.kernels(spec.op, role)):
            return f"{dtype} is not among its dtypes"
        return None if self.kernel(spec.op, role) else f"no {role.name} kernel"

    def require(self, case: Case, role: Role) -> None:
        """Stop with `unsupported` unless it covers this case."""
        self.check_signatures(case.spec, role)
        if gap := self.gap(case.spec, case.dtype, role):
            raise unsupported(gap)
        if objection := self.domain(case.spec.op, role).objection(case):
            raise unsupported(objection)
        for name in chain.from_iterable(self.untaken(case.spec, role).values()):
            if case.inputs[name] is not None:
                raise unsupported(f"the kernel does not take the input {name} by position")
        for options, parameters, _ in self.kernels(case.spec.op, role):
            for name, attr in case.spec.attrs.items():
                is_default = not attr.required and same_attr(attr.default, case.attrs[name])
                is_taken = any(map(parameters.takes, (name, *attr.alias)))
                if not (is_default or is_taken or (name == "seed" and case.spec.random)):
                    raise unsupported(f"the kernel does not take the attr {name}")
            for name in sorted(case.optional_dtypes.difference(options.dtypes)):
                raise unsupported(f"{name} is not among its dtypes")
            for label, array in case.arrays.items():
                is_index = array.dtype.kind in "iu" and case.spec.inputs[operand_name(label)].dtype
                if is_index and array.dtype.name not in options.index_dtypes:
                    raise unsupported(f"{array.dtype} is not among its index_dtypes")
            if options.finite_only and not case.is_finite:
                raise unsupported("finite_only: the case holds NaN or infinity")

    def precision(self, op: str, role: Role) -> Precision:
        """A gradient follows the forward kernel, so it gets what either declares."""
        declared = [kernel.options.arithmetic for kernel in self.kernels(op, role)]
        lowered = dict(pair for one in declared for pair in one.lowered)
        accumulate = dict(pair for one in declared for pair in one.accumulate)
        return Precision(
            tuple(lowered.items()), tuple(accumulate.items()), any(one.normwise for one in declared)
        )

    def relaxations(self, case: Case, role: Role) -> Iterator[str]:
        """The options besides those of its arithmetic that make this check easier to pass."""
        has_views = any(layout not in (CONTIGUOUS, ABSENT) for layout in case.layouts.values())
        for options, *_ in self.kernels(case.spec.op, role):
            if has_views and not options.strided:
                yield "strided=False"
            if not options.deterministic:
                yield "deterministic=False"
            if not options.in_place and case.mutated:
                yield "in_place=False"
            if options.finite_only:
                yield "finite_only=True"
        yield from self.domain(case.spec.op, role).relaxations()
        for name in (name for names in self.destroyed(case.spec, role) for name in names):
            yield f"destroys={name}"

    def submit(self, oracle: Oracle, **details: Any) -> Fetch:
        return self.executor.submit(self.call(oracle, **details))

    def call(self, oracle: Oracle, **details: Any) -> Call:
        """The case as a call. `details` are further fields of it, or replace the case's own."""
        case, spec, kernel = oracle.case, oracle.case.spec, self.kernel(oracle.case.spec.op)
        lists = tuple(name for name, output in spec.outputs.items() if output.is_list)
        role = details.get("role", FORWARD)
        op, derivative_op = self._name(spec.op, FORWARD), self._name(spec.op, role)
        outputs = tuple(spec.outputs), spec.grad_outputs, lists, spec.overwrites
        inputs = tuple(spec.grad_inputs), self.untaken(spec, role)
        signature = Signature(op, *outputs, spec.attr_aliases, derivative_op, *inputs)
        if kernel and kernel.options.out and "blanks" not in details:
            details["blanks"] = _blanks(oracle)
        destroyed = self.destroyed(spec, role)
        details = {"inputs": case.inputs, "layouts": case.layouts, "destroyed": destroyed} | details
        return Call(signature, attrs=case.attrs, seed=case.kernel_seed, mutated=case.mutated, **details)


def _untaken(spec: Spec, role: Role, parameters: Parameters) -> list[str]:
    """A kernel may stop short of the optional inputs at the end, as one does that is older than they are."""
    names, leading = list(spec.inputs), len(role.leading)
    least = max((at for at, name in enumerate(names, 1) if not spec.inputs[name].optional), default=0)
    if least == len(names):
        return []
    keywords = [*parameters.respelt(leading + least, spec.attrs, spec.attr_aliases), *RESERVED, "seed"]
    others = set(keywords).difference(spec.input_names)
    return names[parameters.places(leading + least, leading + len(names), others) - leading :]


def _mismatch(spec: Spec, role: Role, kernel: KernelInfo) -> str | None:
    options, parameters, _ = kernel
    untaken = _untaken(spec, role, parameters)
    arguments = [*role.leading, *(name for name in spec.inputs if name not in untaken)]
    keywords = list(parameters.respelt(len(arguments), spec.attrs, spec.attr_aliases))
    keywords += ["seed"] if spec.random else []
    keywords += FROM_FORWARD if role.derive else ()
    if options.out:
        if parameters.by_keyword and "out" not in parameters.by_keyword:
            return "out=True is set, but it has no keyword argument `out`"
        return parameters.mismatch(arguments, [*keywords, "out"])
    mismatch = parameters.mismatch(arguments, keywords)
    if mismatch and "out" in parameters.required.difference(arguments):
        return f"{mismatch} (to be given `out`, register it with out=True)"
    return mismatch


def blanks_like_input(case: Case) -> dict[str, Any]:
    """For outputs whose shapes no reference gives."""
    shape = next((array.shape for array in case.arrays.values()), ())
    return {name: Blank(shape, output_dtype(case, name)) for name in case.spec.outputs}


def _blanks(oracle: Oracle) -> dict[str, Any]:
    if not oracle.case.spec.reference:
        return blanks_like_input(oracle.case)
    outputs = {name: oracle.expected[name] for name in oracle.case.spec.outputs}
    return map_operands(lambda expected: Blank(expected.shape, expected.dtype), outputs)
