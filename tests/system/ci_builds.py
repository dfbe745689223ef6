"""Reports, and ways to record them as CI builds."""

from urllib.parse import urlencode
from xml.sax.saxutils import quoteattr

ENDINGS = {"pass": "", "skip": "<skipped/>", "retry": '<flakyFailure message="at first"/>'}


def junit(cases, stamp=""):
    """`cases` are (name, result) pairs or a dict. A result is pass, skip, retry or a failure's message."""
    rows = []
    for name, result in cases.items() if isinstance(cases, dict) else cases:
        ending = ENDINGS.get(result, f"<failure message={quoteattr(result)}>at Shop.java:7</failure>")
        rows.append(f'<testcase classname="Shop" name={quoteattr(name)}>{ending}</testcase>')
    return f'<testsuite name="all" timestamp="{stamp}">{"".join(rows)}</testsuite>'.encode()


def post(farm, report, token=None, **fields):
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Authorization": f"Bearer {token or farm.token}"}
    return farm.http("POST", "/api/v1/builds?" + urlencode(fields, doseq=True), report, headers)


def record(farm, cases, **fields):
    reply = post(farm, junit(cases), **({"project": "shop", "branch": "main"} | fields))
    assert reply.status == 201, reply.body
    return reply.json


def history(farm, case, project="shop"):
    return farm.api("GET", "/projects/history?" + urlencode({"project": project, "case": case}))
