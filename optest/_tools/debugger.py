"""`--pdb`: stopping in the kernel that failed."""

import pdb
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from optest._backend.driver import Driver
from optest._backend.messages import FORWARD, Call, Reply
from optest._backend.target import Target
from optest._base.errors import Unsupported
from optest._base.result import CheckEnded, Result
from optest._base.text import printable
from optest._cases.ids import parse_id
from optest._checks import all_checks
from optest._engine.evaluation import evaluate
from optest._engine.run import Run
from optest._engine.schedule import Unit


def debug_failures(run: Run, unit: Unit, results: Sequence[Result]) -> None:
    """Run each failing case again under the debugger."""
    for failed in [result for result in results if result.status == "fail"]:
        print(printable(f"\n{failed.case} ({failed.check}): {failed.message}"))
        print("Running it again under pdb: c goes on to the next failure, q ends the run.")
        driver = run.target(failed.backend).executor
        assert isinstance(driver, Driver)
        debugged, case = _Debugged(driver.backend), parse_id(run.catalogue, failed.case, run.settings.seed)
        list(evaluate([case], [Target(debugged, run.catalogue)], [all_checks()[failed.check]]))
        debugged.stop_in_kernel()


class _Debugged(Driver):
    call: Call | None = None
    error: BaseException | None = None

    def run(self, call: Call) -> Reply:
        self.call = self.call or call
        return super().run(call)

    def _ending(self, call: Call, error: BaseException) -> CheckEnded:
        if not isinstance(error, CheckEnded | Unsupported):
            self.error = error
        return super()._ending(call, error)

    def stop_in_kernel(self) -> None:
        """Where it raised or, if it returned, at its first line."""
        prompt = _Prompt(nosigint=True)
        prompt.reset()
        if self.error:
            prompt.interaction(None, self.error.__traceback__)
        elif self.call:
            self._step_into(prompt, replace(self.call, decoy=None, repeat=False, more_seeds=range(0)))

    def _step_into(self, prompt: pdb.Pdb, call: Call) -> None:
        kernels, key = self.backend._registered, (call.signature.derivative_op, call.role.name)
        if key not in kernels:  # Autodiff runs the forward kernel.
            key = call.signature.op, FORWARD.name
        kernel = kernels[key]

        def stepped(*inputs: Any, **attrs: Any) -> Any:
            return prompt.runcall(kernel.function, *inputs, **attrs)

        stepped.__wrapped__ = kernel.function  # type: ignore[attr-defined]
        kernels[key] = replace(kernel, function=stepped)
        try:
            super().run(call)
        except CheckEnded:
            pass  # It has been reported.
        finally:
            kernels[key] = kernel


class _Prompt(pdb.Pdb):
    def set_quit(self) -> None:
        super().set_quit()
        self.has_quit = True

    def interaction(self, *where: Any) -> None:
        self.has_quit = False
        super().interaction(*where)
        if self.has_quit:
            raise KeyboardInterrupt
