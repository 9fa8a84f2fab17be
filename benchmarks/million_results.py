"""How long `optest report` and its page take on a million synthetic results. Needs chromium on PATH."""

import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

from playwright.sync_api import sync_playwright

from optest._base.dtypes import FLOATS
from optest._base.result import Result
from optest._results.record import Record
from optest._results.storage import write_record

BACKENDS, OPS, CASES = 10, 125, 100  # Times four dtypes and two checks.


def results(backend: int) -> Iterator[Result]:
    """One op in ten fails on long rows."""
    draw = random.Random(backend).random
    for op, dtype, n, check in product(range(OPS), FLOATS, range(CASES), ("output", "grad")):
        properties = {"case_name": "rows", "rank": 2, "elements": 3 * n, "n": n, "values": "normal"}
        case = f"op{op}/rows/{dtype}/lead=3x,n={n}"
        result = Result(f"backend{backend}", f"op{op}", case, dtype, check, "pass", properties, "out")
        result.budget_used = draw() * (op % 7) / 10
        if op % 10 == backend and n > 64:
            result.status, result.symptom, result.budget_used = "fail", "values", 1e3
            result.message, result.repro = "out at [0, 64]: got 0, wanted 1", f"optest run --case {case}"
            result.error_map = ["0" * 31 + "9"] * 3
        yield result


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    for backend in range(BACKENDS):
        record = Record(seed=0, effort="standard", complete=True, results=list(results(backend)))
        write_record(Path(folder, f"{backend}.json"), record)
    html = Path(folder, "matrix.html")
    report = subprocess.run([sys.executable, "-m", "optest", "report", folder, "--html", html])
    if report.returncode != 1:
        sys.exit(f"the results hold failures, but the report exited with {report.returncode}")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
    print(f"report: {cpu_of_children():.1f} CPU s, {peak:.0f} MB; page: {html.stat().st_size / 1e6:.1f} MB")

    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    steps = {
        "the matrix": partial(page.goto, html.as_uri()),
        "a failing cell": partial(page.evaluate, "document.querySelector('.cell.fail').click()"),
        "the accuracy plot": partial(page.evaluate, "document.querySelector('[value=accuracy]').click()"),
    }
    cpu = 0.0
    for name, step in steps.items():
        start = time.perf_counter()
        step()
        page.evaluate("new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")
        seconds = time.perf_counter() - start
        metrics = {one["name"]: one["value"] for one in devtools.send("Performance.getMetrics")["metrics"]}
        spent, cpu = metrics["TaskDuration"] - cpu, metrics["TaskDuration"]
        print(f"{name}: drawn after {seconds:.1f} s, with {spent:.2f} CPU s on the page's thread")
