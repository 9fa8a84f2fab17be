"""Numba shares the argument rules, which stand beside the array kernels, and never runs those kernels."""

import ast
import dis
import inspect
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import CodeType, ModuleType

import pytest

from optest.backends import numba_backend
from optest.backends._array_kernels import softmax
from optest.backends._modules import modules_of
from optest.backends._rules import RULES

ARRAY_KERNELS = "optest.backends._array_kernels"


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ((node.module, alias.name) for alias in node.names)


def is_plan_type(value):
    return inspect.isclass(value) and issubclass(value, tuple)


def test_numba_imports_only_plan_types_from_the_array_kernels():
    others = (ARRAY_KERNELS, "optest.backends.numpy_backend", "optest.backends.cupy")
    for path in Path(numba_backend.__file__).parent.rglob("*.py"):
        for module, name in imports_of(path):
            if f"{module}.{name}".startswith(others):
                assert is_plan_type(getattr(sys.modules.get(module), name, None)), (path, module, name)


def names_in(code, *opnames):
    yield from (each.argval for each in dis.get_instructions(code) if each.opname in opnames)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant, *opnames)


def reached_from(*starts):
    """The backends' functions that these name, at any remove: directly, or through a module or a class."""
    found, waiting = set(), list(starts)
    while waiting:
        value = waiting.pop()
        if not str(getattr(value, "__module__", "")).startswith("optest.backends"):
            continue
        if inspect.isclass(value):
            waiting += [each for each in vars(value).values() if inspect.isfunction(each)]
        elif inspect.isfunction(value) and value not in found:
            found.add(value)
            named = [value.__globals__.get(name) for name in names_in(value.__code__, "LOAD_GLOBAL")]
            attributes = set(names_in(value.__code__, "LOAD_ATTR", "LOAD_METHOD"))
            modules = [each for each in named if isinstance(each, ModuleType)]
            waiting += named + [vars(module).get(name) for module in modules for name in attributes]
    return found


def array_arithmetic_in(functions):
    """Those that are array kernels, take the array namespace as their helpers do, or are shared formulas."""
    families = [module.kernels for module in modules_of(ARRAY_KERNELS) if hasattr(module, "kernels")]
    kernels = {member.function for family in families for member in family.members}
    return {
        function
        for function in functions
        if function in kernels
        or "xp" in inspect.signature(function).parameters
        or function.__module__.startswith(f"{ARRAY_KERNELS}._support")
    }


def test_no_rule_reaches_an_array_kernel():
    rules = {rule.func if isinstance(rule, partial) else rule for rule in RULES.values()}
    reached = reached_from(*rules)
    assert reached > rules
    assert array_arithmetic_in(reached) == set()


def test_a_rule_that_runs_a_kernel_is_caught():
    names = dict(vars(softmax))
    exec("def planted(x): return inner(x)\ndef inner(x): return [softmax(None, x) for _ in x]", names)
    assert array_arithmetic_in(reached_from(names["planted"])) >= {softmax.softmax, softmax.formulas.peak}


def test_numba_registers_only_its_own_functions():
    for module in modules_of(numba_backend.__name__):
        for member in module.kernels.members if hasattr(module, "kernels") else ():
            assert member.function.__module__.startswith(numba_backend.__name__), member.op


@pytest.mark.parametrize(
    ("name", "barred"), [("numpy", {"cupy", "numba", "scipy"}), ("numba", {"cupy", "scipy.special"})]
)
def test_loading_a_backend_imports_no_library_that_it_can_do_without(name, barred):
    program = f"import sys, optest.backends.{name}_backend; print(*sys.modules)"
    assert barred.isdisjoint(subprocess.check_output([sys.executable, "-c", program], text=True).split())
