"""The HTML page, in a real browser."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from authoring import optest_command
from test_reports import HOSTILE, SAMPLE

from optest._results.storage import read_record, write_record

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")


def test_the_matrix_its_filters_and_its_findings(tmp_path):
    from playwright.sync_api import expect, sync_playwright

    record = read_record(SAMPLE)
    texts = ("backend", "op", "case", "message", "repro", "symptom", "pattern", "tensor")
    failure = next(result for result in record.results if result.error_map)
    hostile = replace(failure, **dict.fromkeys(texts, HOSTILE))
    environment = {"backends": {HOSTILE: {HOSTILE: HOSTILE}}}
    other = replace(record, label=HOSTILE, environment=environment, complete=False, results=[hostile])
    write_record(tmp_path / "other.json", other)
    optest_command("report", SAMPLE, tmp_path / "other.json", "--html", page_file := tmp_path / "page.html")

    with sync_playwright() as playwright:
        page, events = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        for kind in ("pageerror", "dialog", "console", "request"):
            page.on(kind, lambda event: events.append(getattr(event, "url", event)))
        page.goto(Path(page_file).as_uri())
        ops, details = page.locator("#matrix tbody th"), page.locator("#details")

        expect(page.locator("#problems")).to_contain_text("other.json is incomplete")
        expect(page.locator("#verdict")).to_have_class("bad")
        expect(ops.first).to_contain_text("</script><img src=x onerror=alert(1)>")
        assert page.locator("img, a").count() == 0

        page.select_option("[name=backend]", "faulty @ nightly")
        expect(ops).to_have_text(["exp", "glu", "relu", "softmax"])
        expect(page.locator("#matrix td button")).to_have_class(["fail", "crash", "pass level0", "waived"])
        page.select_option("[name=show]", "failing")
        expect(ops).to_have_text(["exp", "glu"])
        page.fill("[name=op]", "EX")
        page.reload()  # The address keeps the filters.
        expect(ops).to_have_text(["exp"])

        page.click("#matrix td button")
        for text in (failure.message, failure.repro, "no gradient kernel"):
            expect(details).to_contain_text(text)
        colours = details.locator(".map i").evaluate_all(
            "all => all.map(i => getComputedStyle(i).background)"
        )
        assert [colour != colours[0] for colour in colours] == [d != "0" for d in "".join(failure.error_map)]
        assert [event for event in events if not str(event).startswith(page_file.as_uri())] == []
