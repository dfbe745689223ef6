"""Grinds whose answers are checked against the API's description, and what to read from them."""

import json
import shlex
import subprocess

import jsonschema
from farm import ROOT

OPENAPI = json.loads((ROOT / "schema/openapi.json").read_text())


def mismatches(value, schema):
    validator = jsonschema.Draft202012Validator(schema, resolver=jsonschema.RefResolver.from_schema(OPENAPI))
    return [f"{list(error.absolute_path)}: {error.message}" for error in validator.iter_errors(value)]


def described(reply, schema="Grind"):
    """The reply, once it is known to match the API's description."""
    assert not (found := mismatches(reply, {"$ref": f"#/components/schemas/{schema}"})), found
    return reply


def ground(farm, command, **spec):
    return described(farm.finish(farm.submit(command, **spec)))


def rerun(farm, grind, **changes):
    return described(farm.finish(farm.api("POST", f"/grinds/{grind['id']}/rerun", changes, expect=201)))


def follow_advice(farm, command):
    program, action, *arguments = shlex.split(command)
    assert program == "grinder"
    return described(farm.json(action, *arguments, expect=None))


def said(grind):
    return "\n".join(conclusion["text"] for conclusion in grind["conclusions"])


def outputs(farm, *arguments, **options):
    """{variant: the log of its one run}"""
    grind = described(farm.grind("-n", 1, *arguments, **options))
    return {run["variant"]: farm.output(grind, run["run"]).strip() for run in farm.rows(grind)}


def rendered(markdown):
    """As GitHub renders it, but with raw HTML let through."""
    command = ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"]
    return subprocess.run(command, input=markdown, capture_output=True, text=True, check=True).stdout


def titles(grind):
    return {group["title"]: group["count"] for group in grind["groups"]}


def first_log(farm, grind):
    return farm.http("GET", f"/api/v1/grinds/{grind['id']}/runs/1/log").body if farm.url else farm.log(grind, 1)


def output(farm, script, *options):
    return first_log(farm, farm.grind("-n", 1, *options, "--", "sh", "-ec", script)).decode()
