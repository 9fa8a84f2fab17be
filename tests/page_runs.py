"""Results files and their pages, each made once for all browsers."""

import shlex
import signal
from contextlib import chdir
from dataclasses import replace
from functools import cached_property

from authoring import optest_command, write
from fates import finish, read, start, write_backend

from optest._base.result import GIVEN_UP, Result
from optest._results.findings import Cause, StoredFinding
from optest._results.problems import problems_of
from optest._results.record import Record, WaiverUse
from optest._results.storage import read_record, write_record

RELU = """
    import numpy as np
    import optest

    backend = optest.Backend("mine", dtypes=["float16", "float32"])

    @backend.op("relu")
    def relu(x):
        out = np.array(np.maximum(x, x.dtype.type(0)))
        if x.ndim and x.shape[-1] > 1:
            out[..., -1 if x.dtype == np.float32 else 0] = -7
        return out
"""
OLD_CARD = """
    import numpy as np
    import optest

    backend = optest.Backend("old", dtypes=["float16", "float32"])

    @backend.op("relu")
    def relu(x):
        if x.dtype == np.float16:
            raise optest.Unsupported("needs sm_80")
        return np.maximum(x, x.dtype.type(0))
"""
QUICKLY = ("--effort", "quick", "--in-process")


class Report:
    """A page, and the results that it was made from, read without optest's help."""

    def __init__(self, *files):
        page, summary = files[0].with_suffix(".html"), files[0].with_suffix(".md")
        self.printed = optest_command("report", *files, "--html", page, "--markdown", summary).text
        self.url, self.markdown = page.as_uri(), summary.read_text(encoding="utf-8")
        self.records = [read(file) for file in files]

    def results(self, **wanted):
        return _matching((one for record in self.records for one in record["results"]), wanted)

    def examples(self, **wanted):
        findings = (one for record in self.records for one in record.get("findings", ()))
        return _matching((one["example"] for one in findings), wanted)


def _matching(results, wanted):
    return [result for result in results if wanted.items() <= result.items()]


def cases(op, dtype, status, sizes, backend="gpu", **details):
    """A result for each size. Details that are text may mention {n}, {dtype} and {case}."""
    for n in sizes:
        case = f"{op}/rows/{dtype}/n={n}"
        result = Result(backend, op, case, dtype, "output", status, {"n": n, "elements": 3 * n})
        own = {key: value(n) if callable(value) else value for key, value in details.items()}
        texts = {k: v.format(n=n, dtype=dtype, case=case) for k, v in own.items() if isinstance(v, str)}
        yield replace(result, **own | texts)


def faults(op, dtype, status, sizes, **details):
    said = {"symptom": "values", "message": "wrong at {n} in {dtype}", "repro": "optest run --case {case}"}
    return cases(op, dtype, status, sizes, **said | details)


def save(path, *groups, **details):
    results = [result for group in groups for result in group]
    write_record(path, Record(**{"seed": 0, "effort": "quick", "complete": True} | details, results=results))
    return path


class Runs:
    def __init__(self, folder):
        self.folder, self.pasted = folder, {}

    def _run_relu(self, name, code):
        backend, path = write(self.folder / f"{name}.py", code), self.folder / f"{name}.json"
        cells = ("--op", "relu", "--dtype", "float16", "--dtype", "float32", "--check", "output")
        optest_command("run", "--backend", backend, *cells, *QUICKLY, "--json", path)
        return Report(path)

    @cached_property
    def relu(self):
        return self._run_relu("wrong_columns", RELU)

    @cached_property
    def old_card(self):
        return self._run_relu("old_card", OLD_CARD)

    def paste(self, command):
        """What it prints. In this process, which is quicker."""
        if command not in self.pasted:
            self.pasted[command] = optest_command(*shlex.split(command)[1:], "--in-process")
        return self.pasted[command]

    @cached_property
    def killed(self):
        folder = self.folder / "killed"
        backend = write_backend(folder, op1="fine", op2="fine, killed", op3="fine")
        with chdir(folder):
            run = start("run", "--backend", backend, "--op", "op?", *QUICKLY, "--json", "out.json")
        finish(run, -signal.SIGKILL)
        return Report(folder / "out.json")

    @cached_property
    def one_shard(self):
        """Of two, with many stale waivers that fail the run as well."""
        folder = self.folder / "shard"
        backend = write_backend(folder, op1="fine", op2="fine")
        options = ("--op", "op?", "--shard", "1/2", "--json", folder / "1.json")
        optest_command("run", "--backend", backend, *options, *QUICKLY)
        record = read_record(folder / "1.json")
        unused = [WaiverUse(f"known.yaml:{line}", "old", "xfail") for line in range(30)]
        record.problems = problems_of(replace(record, waivers=unused, strict_waivers=True, op_globs={}))
        write_record(folder / "1.json", record)
        return Report(folder / "1.json")

    @cached_property
    def mixed(self):
        """What no cheap run gives: hundreds of crashes, waivers and refusals."""
        waiver = {"reason": "a known fault", "waived_status": "fail"}
        long_rows = list(faults("sum", "float32", "fail", range(65, 300), budget_used=lambda n: float(n)))
        cause = Cause([["n > 64"]], ["n"], is_only=True)
        groups = [
            cases("conv", "float32", "unsupported", range(160), message="no tile for shape (3, {n})"),
            cases("conv", "float32", "unsupported", range(160, 196), message=lambda n: "no " + "very " * n),
            cases("conv", "float32", "pass", [200], budget_used=0.3),
            faults("glu", "float32", "crash", range(22), symptom="SIGSEGV"),
            cases("glu", "float32", "not_run", range(22, 272), message=GIVEN_UP),
            faults("glu", "float16", "crash", [1], symptom="SIGSEGV"),
            faults("glu", "float16", "fail", range(2, 214)),
            faults("softmax", "float16", "waived", range(3), **waiver),
            faults("softmax", "float32", "waived", range(5), **waiver),
            faults("softmax", "float32", "fail", [9], symptom="shape"),
            cases("log_softmax", "float16", "pass", range(1, 5), budget_used=lambda n: n / 5),
            cases("log_softmax", "float32", "pass", range(1, 5), budget_used=lambda n: n / 20),
            cases("sum", "float32", "pass", range(65), budget_used=lambda n: n / 100),
            long_rows,
        ]
        findings = [StoredFinding([result.case for result in long_rows], cause, long_rows[0])]
        return Report(save(self.folder / "mixed.json", *groups, findings=findings))

    @cached_property
    def wide(self):
        """Seven backends, of which only the last fails, in its last op and dtype."""
        dtypes, ops = ("float16", "bfloat16", "float32", "float64"), [f"op{n:02}" for n in range(20)]
        cells = [(f"backend{n}", op, dtype) for n in range(7) for op in ops for dtype in dtypes]
        groups = [cases(op, dtype, "pass", [1], backend) for backend, op, dtype in cells]
        groups.append(faults(ops[-1], dtypes[-1], "fail", [2], backend="backend6"))
        return Report(save(self.folder / "wide.json", *groups))
