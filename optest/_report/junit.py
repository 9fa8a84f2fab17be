"""JUnit XML, as GitHub's and GitLab's test reports read it: a test is one check of an op in a dtype."""

from collections import defaultdict
from collections.abc import Sequence
from xml.etree import ElementTree

from optest._base.files import Kind
from optest._base.result import Result
from optest._base.text import printable
from optest._report.terminal import describe
from optest._results.findings import Finding
from optest._results.record import Record, by_column, findings_by_column
from optest._results.verdict import FAILED, Verdict, relaxations, verdict_of

JUNIT = Kind("optest's JUnit XML", (rb'<testsuites name="optest"',))
_MOST_LISTED = 20


def junit_xml(records: Sequence[Record], verdict: Verdict) -> str:
    root = ElementTree.Element("testsuites", name="optest")
    findings = defaultdict(list)
    for title, whole in findings_by_column(records).items():
        for part in (part for finding in whole for part in finding.by_dtype().values()):
            findings[title, *part.example.group[1:]].append(part)
    for title, results in by_column(records).items():
        suite, groups = _add(root, "testsuite", name=title), defaultdict(list)
        for result in results:
            groups[result.op, result.dtype, result.check].append(result)
        for (op, dtype, check), own in groups.items():
            test = _add(suite, "testcase", classname=f"{title}.{op}", name=f"{op} {dtype} {check}", time="0")
            _add_outcome(test, own, findings[title, op, dtype, check])
    if serious := [problem for problem in verdict.problems if problem.exit_status]:
        suite = _add(root, "testsuite", name="optest")
        for text, exit_status in serious:
            test = _add(suite, "testcase", classname="optest.run", name=text, time="0")
            _add(test, "failure" if exit_status == FAILED else "error", text, message=text, type="run")
    for element in [root, *root]:
        for total, tag in ("tests", "testcase"), ("failures", "failure"), ("errors", "error"):
            element.set(total, str(len(element.findall(f".//{tag}"))))
        element.set("time", "0")
    for suite in root:
        suite.set("skipped", str(len(suite.findall(".//skipped"))))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _add_outcome(test: ElementTree.Element, results: list[Result], findings: list[Finding]) -> None:
    verdict = verdict_of(results)
    summary = "; ".join([*(["partial"] if verdict.is_partial else []), verdict.tally, *verdict.reasons[:3]])
    if verdict.exit_status:
        cases = [result.case for finding in findings for result in finding.results]
        if len(cases) > _MOST_LISTED:
            cases[_MOST_LISTED:] = [f"and {len(cases) - _MOST_LISTED} more"]
        text = "\n\n".join([*(describe(finding).plain for finding in findings), "\n".join(cases)])
        headline = findings[0].example.headline if findings else ""
        tag = "failure" if verdict.state == "failed" else "error"
        _add(test, tag, text, message=headline or summary, type=verdict.worst)
    elif verdict.state != "passed":
        _add(test, "skipped", message=summary)
    relaxed = f"; relaxed by {', '.join(options)}" if (options := relaxations(results)) else ""
    _add(test, "system-out", verdict.tally + relaxed)


def _add(parent: ElementTree.Element, tag: str, text: str = "", /, **attributes: str) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag, {key: printable(attributes[key]) for key in attributes})
    element.text = printable(text)
    return element
