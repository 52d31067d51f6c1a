"""JUnit XML: a test case for each finding, each skipped check and each area that is sound."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..model import Report
from .plain import details, heading, printable, quote, verdict


def render(report: Report) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=f"gpudoctor {report.command}")

    def case(area: str, name: str) -> Element:
        classname = printable(f"gpudoctor.{area}")
        return SubElement(suite, "testcase", classname=classname, name=printable(name))

    troubled = {f.id.partition(".")[0] for f in report.findings if report.fails(f)}
    for finding in report.findings:
        name = f"{finding.id} ({finding.subject})" if finding.subject else finding.id
        parent, title = case(finding.id.partition(".")[0], name), printable(heading(finding))
        if report.fails(finding):
            failure = SubElement(parent, "failure", message=title, type=finding.severity)
            failure.text = details(finding)
        else:
            SubElement(parent, "system-out").text = f"{title}\n{details(finding)}"
    for status in report.statuses:
        if status.area not in troubled:
            SubElement(case(status.area, status.title), "system-out").text = printable(status.text)
    for skip in report.skipped:
        parent = case(skip.check.partition(".")[0], skip.check)
        SubElement(parent, "error" if skip.crashed else "skipped", message=printable(skip.reason))
    # CI systems take a suite with no case for a failed run.
    closing = [verdict(report), *report.notes, *map(quote, report.suspects)]
    SubElement(case("summary", "summary"), "system-out").text = "\n".join(map(printable, closing))
    counted = {"tests": ".", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in counted.items():
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    indent(root)
    # With character references, it is right in any encoding that the output may have.
    body = tostring(root, encoding="us-ascii").decode("ascii")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'
