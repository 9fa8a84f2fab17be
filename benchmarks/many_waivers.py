"""How long it takes to draft waivers for 20,000 failures, and what 5,000 waivers add to a run."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from optest._results.storage import read_record, write_record

FAILURES, WAIVERS = 20_000, 5_000
RUN = ["run", "--op", "softmax", "--op", "relu"]
ENTRIES = {
    "by id": "- {{op: relu, case: 'relu/any_shape/float32/lead=3x,n={}', mode: flaky, reason: known}}",
    "by glob": "- {{case: '*/n={}00*', mode: flaky, reason: known}}",
    "by property": "- {{op: '*', properties: {{values: normal, n: {}}}, mode: flaky, reason: known}}",
}


def seconds(*words: str | Path) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "optest", *map(str, words)], check=True, capture_output=True)
    return time.perf_counter() - started


def main(folder: Path) -> None:
    plain = min(seconds(*RUN) for _ in range(3))
    print(f"a run with no waivers: {plain:.1f} s")
    for kind, entry in ENTRIES.items():
        (folder / "many.yaml").write_text("\n".join(map(entry.format, range(WAIVERS))))
        waived = min(seconds(*RUN, "--waivers", folder / "many.yaml") for _ in range(3))
        print(f"with {WAIVERS:,} {kind}: {waived:.1f} s, {waived / plain:.2f} times as long")

    seconds("run", "--op", "[r-s]*", "-n", "auto", "--json", folder / "run.json")
    record = read_record(folder / "run.json")
    for result in random.Random(0).sample(record.results, FAILURES):  # No rule fits these, so each is named.
        result.status, result.symptom, result.budget_used = "fail", "values", 3.0
    write_record(folder / "run.json", record)
    drafting = seconds("waive", folder / "run.json", "--reason", "known", "--output", folder / "draft.yaml")
    size = (folder / "draft.yaml").stat().st_size / 1e6
    print(f"the draft for {FAILURES:,} of {len(record.results):,} results: {drafting:.1f} s, {size:.1f} MB")
    print(f"a run with it: {seconds(*RUN, '--waivers', folder / 'draft.yaml'):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
