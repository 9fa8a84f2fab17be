"""`--pdb`: stopping in the kernel that failed."""

import pdb
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from optest._backend.driver import Driver
from optest._backend.messages import Call, Reply
from optest._cases.ids import parse_id
from optest._report.text import printable
from optest._result import Decided, Result
from optest._run.runner import Runner, Unit


def debug_failures(runner: Runner, unit: Unit, results: Sequence[Result]) -> None:
    """Run each failing case again under the debugger."""
    for failure in [result for result in results if result.status == "fail"]:
        print(printable(f"\n{failure.case} ({failure.check}): {failure.message}"))
        print("Running it again under pdb: c goes on to the next failure, q ends the run.")
        target = next(target for target in runner.targets if target.name == failure.backend)
        driver = target.executor
        assert isinstance(driver, Driver)
        target.executor = debugged = _Debugged(driver.backend)
        try:
            runner.run_one(*parse_id(runner.catalogue, failure.case), target, failure.check)
        finally:
            target.executor = driver
        debugged.stop_in_kernel()


class _Debugged(Driver):
    call: Call | None = None
    error: BaseException | None = None

    def run(self, call: Call) -> Reply:
        self.call = self.call or call
        try:
            return super().run(call)
        except Decided as decided:
            self.error = decided.__cause__
            raise

    def stop_in_kernel(self) -> None:
        """Where it raised or, if it returned, at its first line."""
        prompt = _Prompt(nosigint=True)
        prompt.reset()
        if self.error:
            prompt.interaction(None, self.error.__traceback__)
        elif self.call:
            self._step_into(prompt, replace(self.call, decoy=None, repeat=False, more_seeds=range(0)))

    def _step_into(self, prompt: pdb.Pdb, call: Call) -> None:
        op, backend = call.signature.op, self.backend
        kernels = backend._gradient if call.cotangents and op in backend._gradient else backend._forward
        kernel = kernels[op]

        def stepped(*inputs: Any, **attrs: Any) -> Any:
            return prompt.runcall(kernel.function, *inputs, **attrs)

        stepped.__wrapped__ = kernel.function  # type: ignore[attr-defined]
        kernels[op] = replace(kernel, function=stepped)
        try:
            super().run(call)
        except Decided:
            pass  # It has been reported.
        finally:
            kernels[op] = kernel


class _Prompt(pdb.Pdb):
    def set_quit(self) -> None:
        super().set_quit()
        self.has_quit = True

    def interaction(self, *where: Any) -> None:
        self.has_quit = False
        super().interaction(*where)
        if self.has_quit:
            raise KeyboardInterrupt
