"""Findings for programs: JSON, SARIF 2.1.0, and GitHub's workflow commands."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from pto_ls.analysis.text.lines import Range
from pto_ls.cli.formats.findings import ReportedFinding, level_of
from pto_ls.explanations import summary
from pto_ls.files import legible
from pto_ls.version import VERSION


def as_records(findings: Sequence[ReportedFinding]) -> list[ReportedFinding]:
    """Strict readers refuse the whole text for one lone surrogate, so no path may hold one."""
    return [{**finding, "path": legible(finding["path"])} for finding in findings]


def as_json(findings: Sequence[ReportedFinding]) -> str:
    return json.dumps(as_records(findings), indent=2) + "\n"


def _region(where: Range) -> dict[str, int]:
    return {
        "startLine": where["line"],
        "startColumn": where["column"],
        "endLine": where["end_line"],
        "endColumn": where["end_column"],
    }


def _text(message: str) -> dict[str, str]:
    # In a SARIF message, braces mark placeholders and brackets mark links.
    for special, escaped in (("{", "{{"), ("}", "}}"), ("[", r"\["), ("]", r"\]")):
        message = message.replace(special, escaped)
    return {"text": message}


def _result(finding: ReportedFinding) -> dict[str, object]:
    path = Path(finding["path"])
    artifact = {"uri": path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))}

    def location(where: Range) -> dict[str, object]:
        return {"physicalLocation": {"artifactLocation": artifact, "region": _region(where)}}

    fixes = [
        {
            "description": _text(fix["title"]),
            "artifactChanges": [
                {
                    "artifactLocation": artifact,
                    "replacements": [
                        {"deletedRegion": _region(edit), "insertedContent": {"text": edit["text"]}}
                        for edit in fix["edits"]
                    ],
                }
            ],
        }
        for fix in finding["fixes"]
    ]
    return {
        "ruleId": finding["code"],
        "level": level_of(finding),
        "message": _text(finding["message"]),
        "locations": [location(finding)],
        "relatedLocations": [
            {"id": number, "message": _text(note["message"]), **location(note)}
            for number, note in enumerate(finding["related"])
        ],
        "fixes": fixes,
    }


def as_sarif(findings: Sequence[ReportedFinding]) -> str:
    rules = [
        {
            "id": code,
            "shortDescription": _text(summary(code)),
        }
        for code in sorted({finding["code"] for finding in findings})
    ]
    run = {
        "tool": {"driver": {"name": "pto-ls", "version": VERSION, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, findings)),
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _escaped(text: str, special: str = "") -> str:
    """A line end would start a new command, and `,` or `:` a new property."""
    return legible(text).translate(
        {ord(character): f"%{ord(character):02X}" for character in f"%\r\n{special}"}
    )


def _annotation(finding: ReportedFinding) -> str:
    properties = {"file": finding["path"], "line": finding["line"], "endLine": finding["end_line"]}
    if finding["line"] == finding["end_line"]:  # GitHub takes columns only within one line
        properties |= {"col": finding["column"], "endColumn": finding["end_column"]}
    properties["title"] = f"pto-ls {finding['code']}"
    listed = ",".join(f"{key}={_escaped(str(value), ',:')}" for key, value in properties.items())
    command = level_of(finding).replace("note", "notice")
    return f"::{command} {listed}::{_escaped(finding['message'])}\n"


def as_github(findings: Sequence[ReportedFinding]) -> str:
    return "".join(map(_annotation, findings))


FORMATS = {"json": as_json, "sarif": as_sarif, "github": as_github}
