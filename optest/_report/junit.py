"""JUnit XML, as GitHub's and GitLab's test reports read it: a test is one check of an op in a dtype."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from xml.etree import ElementTree

from optest._report.findings import find
from optest._report.terminal import describe
from optest._report.text import printable
from optest._result import FAILURES, Result
from optest._run.outcome import Complaint

_MOST_LISTED = 20


def junit_xml(columns: Mapping[str, Sequence[Result]], complaints: Iterable[Complaint]) -> str:
    """`columns` holds the results of each backend under its title."""
    root = ElementTree.Element("testsuites", name="optest")
    for title, results in columns.items():
        suite, groups = _add(root, "testsuite", name=title), defaultdict(list)
        for result in results:
            groups[result.op, result.dtype, result.check].append(result)
        for (op, dtype, check), own in groups.items():
            test = _add(suite, "testcase", classname=f"{title}.{op}", name=f"{op} {dtype} {check}", time="0")
            _add_outcome(test, own)
    if serious := [complaint for complaint in complaints if complaint.exit_status]:
        suite = _add(root, "testsuite", name="optest")
        for text, exit_status in serious:
            test = _add(suite, "testcase", classname="optest.run", name=text, time="0")
            _add(test, "failure" if exit_status == 1 else "error", text, message=text, type="run")
    for element in [root, *root]:
        for total, tag in ("tests", "testcase"), ("failures", "failure"), ("errors", "error"):
            element.set(total, str(len(element.findall(f".//{tag}"))))
        element.set("time", "0")
    for suite in root:
        suite.set("skipped", str(len(suite.findall(".//skipped"))))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _add_outcome(test: ElementTree.Element, results: list[Result]) -> None:
    counts = Counter(result.status for result in results)
    tally = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    if findings := find(results):
        example = findings[0].example
        cases = [result.case for finding in findings for result in finding.results]
        listed = [
            *cases[:_MOST_LISTED],
            *[f"and {len(cases) - _MOST_LISTED} more"] * (len(cases) > _MOST_LISTED),
        ]
        text = "\n\n".join([*(describe(finding, results).plain for finding in findings), "\n".join(listed)])
        headline = (example.message or example.status).partition("\n")[0]
        is_verdict = all(finding.example.status in FAILURES for finding in findings)
        _add(test, "failure" if is_verdict else "error", text, message=headline, type=example.status)
    elif counts["waived"] or counts["not_run"] or not counts["pass"]:
        reasons = {getattr(r, "reason", r.message): None for r in results if r.status != "pass"}
        _add(test, "skipped", message="; ".join([tally, *filter(None, list(reasons)[:3])]))
    _add(test, "system-out", tally)


def _add(parent: ElementTree.Element, tag: str, text: str = "", /, **attributes: str) -> ElementTree.Element:
    element = ElementTree.SubElement(
        parent, tag, {key: printable(value) for key, value in attributes.items()}
    )
    element.text = printable(text)
    return element
