"""The HTML page as a CI owner uses it, in real browsers, against the results that it was made from."""

import re
import shutil
from collections import Counter
from dataclasses import replace

import pytest
from page_browser import BROWSERS, DESKTOP, PHONE, browser_tab
from page_runs import Report, Runs, cases, save
from test_reports import FULL, HOSTILE, SAMPLE

from optest._results.storage import read_record, write_record


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    return Runs(tmp_path_factory.mktemp("pages"))


@pytest.fixture(scope="module", params=BROWSERS)
def only_tab(request):
    if not shutil.which(request.param):
        pytest.skip(f"needs {request.param} on PATH")
    with browser_tab(request.param) as tab:
        yield tab


@pytest.fixture
def tab(only_tab):
    """Whatever a test does, the page raises nothing and loads nothing."""
    only_tab.surprises.clear()
    yield only_tab
    assert only_tab.surprises == []


def cell(op, dtype, backend="gpu"):
    return f'.cell[title^="{op} in {dtype} on {backend}:"]'


def by_cell(tab, function):
    """By op and dtype."""
    places = [tuple(title.split()[0:3:2]) for title in tab.each(".cell", "cell => cell.title")]
    return dict(zip(places, tab.each(".cell", function), strict=True))


def red_squares(tab):
    return tab.each(".map i", "square => square.style.getPropertyValue('--share') != '0%'")


def wrong_squares(result):
    return [digit != "0" for digit in "".join(result.get("error_map", ()))]


def assert_cards_are_of(tab, report, op, dtype):
    """Each example is one result of that cell, whole, and each listed case is of that cell."""
    known = {
        one["case"]: one for one in report.examples(op=op, dtype=dtype) + report.results(op=op, dtype=dtype)
    }
    parts = "one => ['code', 'pre', '.command code'].map(part => one.querySelector(part).textContent)"
    examples = tab.each(".example", parts)
    for case, text, command in examples:
        assert text.startswith(known[case]["message"]) and command == known[case]["repro"]
    assert red_squares(tab) == [square for case, *_ in examples for square in wrong_squares(known[case])]
    listed = [line for line in tab.text(".cases").splitlines() if not line.startswith("and ")]
    assert examples and listed and set(listed) <= known.keys()
    return [known[case] for case, *_ in examples]


def test_a_cell_shows_its_own_values_map_and_command(tab, runs):
    report = tab.open(runs.relu)
    for dtype, column in ("float16", 0), ("float32", -1):
        tab.click(cell("relu", dtype, "mine"))
        shown = assert_cards_are_of(tab, report, "relu", dtype)
        rows = [row for result in shown for row in result.get("error_map", ())]
        assert rows and all(row[column] != "0" and row[~column] == "0" for row in rows)
    tab.open(report, "dtype=float16")
    assert_cards_are_of(tab, report, "relu", "float16")


@pytest.mark.parametrize(("op", "status"), [("glu", "crash"), ("softmax", "waived")])
def test_so_do_crashes_and_waived_failures(tab, runs, op, status):
    report = tab.open(runs.mixed, f"cell={op}/float16&on=gpu")
    assert assert_cards_are_of(tab, report, op, "float16")[0]["status"] == status
    here, in_all = (len(report.results(op=op, status=status, **own)) for own in ({"dtype": "float16"}, {}))
    assert re.search(rf" {here} cases? in float16, of {in_all} in all", tab.texts(".finding")[0])


def test_a_pasted_command_gives_the_numbers_on_the_page(tab, runs):
    report, origins = runs.relu, []
    for dtype in "float16", "float32":
        tab.open(report, f"cell=relu/{dtype}&on=mine")
        origin, numbers, command = (
            tab.texts(f".example {part}")[0] for part in ("p", "pre", ".command code")
        )
        done = runs.paste(command)
        assert (done.status, numbers.splitlines()[0] in done.text) == (1, True), done.text
        is_planned = bool(report.results(repro=command))
        assert ("not a planned case" in origin) != is_planned
        origins.append(is_planned)
    assert not all(origins) and "not a planned case" in report.markdown


def test_a_dtype_that_is_always_refused_is_a_column_of_dashes_with_the_reason(tab, runs):
    report = tab.open(runs.old_card)
    reason = f"{len(report.results(dtype='float16', message='needs sm_80'))} unsupported: needs sm_80"
    assert tab.texts("thead tr:last-child th[scope]") == ["f16", "f32"]
    assert tab.texts(".cell") == ["\N{EN DASH}", "✓"]
    assert "nothing in f16" in tab.text("#totals") and reason in tab.texts("#details .reason")
    tab.click(cell("relu", "float16", "old"))
    assert reason in tab.texts(".tally .reason")
    assert "| relu | \N{EN DASH} | ✅" in report.markdown and "in float16: needs sm_80" in report.markdown


def test_every_unsupported_case_is_accounted_for(tab, runs):
    report = tab.open(runs.mixed, "cell=conv/float32&on=gpu")
    refused, lines = report.results(op="conv", status="unsupported"), tab.texts(".reason")
    assert sum(int(line.split()[0]) for line in lines) == len(refused) == 196
    by_shape = sum("shape" in result["message"] for result in refused)
    assert lines[0].startswith(f"{by_shape} unsupported: no tile for shape (3, 0), and the same with other")
    assert "31 other reasons" in lines[-1]


def test_a_cell_has_a_mark_and_a_count_for_each_status(tab, runs):
    report, marks = tab.open(runs.mixed), {"crash": "!", "fail": "✕", "not_run": "⊘"}
    for dtype in "float16", "float32":
        counts = Counter(result["status"] for result in report.results(op="glu", dtype=dtype))
        parts = f"{cell('glu', dtype)} span"
        assert tab.texts(parts) == [f"{marks[status]} {n}" for status, n in counts.items()]
        assert tab.is_in_view(parts)
    assert "| glu | ❌ 1 crash, 212 fail | ❌ 22 crash, 250 not_run |" in report.markdown


@pytest.mark.parametrize(
    ("run", "problem"), [("killed", "is incomplete"), ("one_shard", "missing shard 2/2")]
)
def test_what_a_run_never_finished_is_marked(tab, runs, run, problem):
    report = tab.open(getattr(runs, run))
    finished = {tuple(unit.split("/")): bool(flag) for unit, flag in report.records[0]["finished"].items()}
    classes, left = by_cell(tab, "cell => [...cell.classList]"), list(finished.values()).count(False)
    assert 0 < left < len(finished)
    assert {place: "pass" in names for place, names in classes.items()} == finished
    assert {place: "unfinished" not in names for place, names in classes.items()} == finished
    gap = f"{left} of {len(finished)} cells unfinished"
    assert tab.texts("#totals .wanting .gap") == [gap] and gap in report.printed
    assert problem in tab.texts("#problems p")[0] and tab.is_in_view("#problems > p")
    stale = len(report.records[0].get("problems", ()))
    assert tab.texts("#problems summary") == ([f"{stale} stale waivers"] if stale else [])
    assert problem in report.markdown.split("\n\n")[1]
    assert len(re.findall(r"\| ⏳ [^|]*unfinished", report.markdown)) == left
    tab.click(".cell.unfinished")
    assert "Unfinished" in tab.text("#details")


def test_passes_in_an_unfinished_cell_and_a_backend_with_no_results_are_not_green(tab, tmp_path):
    started = cases("sum", "float32", "pass", [1], budget_used=0.2)
    details = {"complete": False, "finished": {"sum/float32": 0}, "selection": {"backends": ["gpu", "cpu"]}}
    tab.open(Report(save(tmp_path / "early.json", started, **details)))
    assert tab.each(".cell", "cell => cell.className") == ["cell unfinished"] * 2
    assert tab.texts("#totals .wanting p") == ["1 pass", "no results"]


def test_a_failure_in_the_last_of_seven_columns_is_seen_at_once(tab, runs):
    (failure,) = tab.open(runs.wide).results(status="fail")
    (title,) = tab.each(".cell.fail", "cell => cell.title")
    assert title.startswith("{op} in {dtype} on {backend}:".format(**failure))
    assert tab.is_in_view(".cell.fail") and tab.is_in_view("#totals .failing")
    assert tab.texts("#totals .failing h3") == [failure["backend"]]


def test_a_link_gives_its_view_or_says_what_is_missing(tab, runs):
    report = tab.open(runs.mixed, "show=failing")
    tab.click(cell("glu", "float16"))
    tab.load(report, tab.page.evaluate("location.hash.slice(1)"))
    assert tab.texts("#details h2") == ["glu in float16 on gpu"]
    assert set(tab.texts("tbody th")) == {result["op"] for result in report.results(status="fail")}

    tab.paste("cell=conv/float32&on=gpu")
    assert tab.texts("#details h2") == ["conv in float32 on gpu"]
    assert set(tab.texts("tbody th")) == {result["op"] for result in report.results()}
    assert tab.each(".chosen", "cell => cell.title.split(':')[0]") == ["conv in float32 on gpu"]

    tab.paste("backend=tpu&cell=conv/float32&on=tpu")
    assert "no backend “tpu”. It has gpu." in tab.text("#notice")
    assert "no cell “conv/float32”" in tab.text("#notice") and tab.texts(".cell, .finding") == []
    tab.click("#matrix .action")
    tab.wait_until("document.querySelector('.cell')")
    assert tab.text("#notice") == ""


def test_show_waived_and_a_glob(tab, runs):
    report = tab.open(runs.mixed)
    tab.enter("show", "waived")
    waived = report.results(status="waived")
    assert tab.texts(".finding .badge") == ["waived"] and tab.texts("tbody th") == [waived[0]["op"]]
    assert tab.texts(".cause") == [f"Waived: {waived[0]['reason']}"]
    assert f"of {len(waived)} in all" in tab.text(".finding")
    tab.enter("show", "")
    both = ["softmax", "log_softmax"]
    for search, ops in ("soft*", ["softmax"]), ("SOFT", both), ("[!c]?[mu]", ["glu", "sum"]), ("([z-a]", []):
        tab.enter("op", search)
        assert tab.texts("tbody th") == ops


def test_a_tap_on_a_phone_brings_the_details_into_view(tab, runs):
    tab.page.set_viewport_size(PHONE)
    try:
        report = tab.open(runs.mixed)
        assert min(tab.each(".cell", "cell => Math.min(cell.offsetWidth, cell.offsetHeight)")) >= 44
        tab.click(cell("sum", "float32"))
        assert_cards_are_of(tab, report, "sum", "float32")
        assert tab.is_in_view("#details h2, .cause, .command button")
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        tab.click(".heading button")
        assert tab.is_in_view(cell("sum", "float32"))
    finally:
        tab.page.set_viewport_size(DESKTOP)


def test_a_few_keys_reach_a_cells_command(tab, runs):
    report = tab.load(runs.mixed)
    tab.press("Tab", "Enter", "ArrowRight", "ArrowDown", "ArrowDown", "Enter", "Tab", "Enter")
    tab.wait_until("document.activeElement.textContent == 'Copied'")
    (example,) = report.examples(op="sum")
    tab.press("Escape")
    assert tab.each(":focus", "cell => cell.title.split(':')[0]") == ["sum in float32 on gpu"]
    assert tab.each(".cell", "cell => cell.tabIndex").count(0) == 1 and tab.texts(".chosen") == []
    tab.press("/", "ControlOrMeta+v")
    assert tab.each("[name=op]", "field => field.value") == [example["repro"]]


def test_the_accuracy_plot_puts_each_dtype_at_its_share_of_the_budget(tab, runs):
    report = tab.open(runs.mixed)
    tab.click("[value=accuracy]")
    middle = "one => { const box = one.getBoundingClientRect(); return box.x + box.width / 2; }"
    start, *_, limit, _ = tab.each(".scale span", middle)
    shares = {place: (x - start) / (limit - start) for place, x in by_cell(tab, middle).items()}
    assert shares.keys() == {(result["op"], result["dtype"]) for result in report.results()}
    for (op, dtype), share in shares.items():
        own = report.results(op=op, dtype=dtype)
        if any(result.get("symptom") for result in own):
            assert share > 1
        else:
            assert share == pytest.approx(max(result["budget_used"] or 0 for result in own), abs=0.01)


def test_error_against_size_shows_the_threshold(tab, runs):
    report = tab.open(runs.mixed, "cell=sum/float32&on=gpu")
    by_size = {result["properties"]["n"]: result for result in report.results(op="sum")}
    (limit,) = tab.each(".limit line", "line => line.y1.baseVal.value")
    places = {}
    for words, x, y in tab.each(
        "circle", "dot => [dot.textContent, dot.cx.baseVal.value, dot.cy.baseVal.value]"
    ):
        status, size, share = re.match(r"(\w+) at n = (\d+): (\S+) times", words).groups()
        result = by_size[int(size)]
        assert (status, float(share), y < limit) == (
            result["status"],
            result["budget_used"],
            status == "fail",
        )
        places[int(size)] = x
    assert {0, 64, 65, 299} <= places.keys() and sorted(places, key=places.get) == sorted(places)
    assert "65" in tab.texts("svg text")
    tab.click(".sizes button")
    assert "fail at elements = 195: 65 times the budget" in tab.texts("circle")


def test_old_files_open_and_a_backends_words_stay_text(tab, tmp_path):
    record = read_record(SAMPLE)
    texts = ("backend", "op", "case", "message", "repro", "symptom", "pattern", "tensor")
    failure = next(result for result in record.results if result.error_map)
    hostile = replace(failure, **dict.fromkeys(texts, HOSTILE))
    refused = replace(hostile, status="unsupported", dtype="float16")
    details = {
        "label": HOSTILE,
        "environment": {"backends": {HOSTILE: {HOSTILE: HOSTILE}}},
        "complete": False,
    }
    write_record(tmp_path / "other.json", replace(record, **details, results=[hostile, refused]))
    report = tab.open(Report(tmp_path / "other.json", SAMPLE, FULL))
    tab.click(".cell.mixed")
    for part in "tbody", "#totals", "#details h2", ".example":
        assert "</script><img src=x onerror=alert(1)>" in tab.text(part)
    assert tab.texts("img, a") == []

    tab.enter("backend", "faulty @ nightly")
    assert tab.texts("tbody th") == ["exp", "glu", "relu", "softmax"]
    assert tab.each(".cell", "cell => cell.classList[1]") == ["fail", "crash", "pass", "waived"]
    tab.click(cell("exp", "float32", "faulty @ nightly"))
    assert failure.repro in tab.texts(".command code") and "no gradient kernel" in tab.text(".reason")
    assert red_squares(tab) == wrong_squares(report.results(case=failure.case, status="fail")[0])
