"""Findings for programs: JSON, SARIF 2.1.0, and GitHub's workflow commands."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from pathlib import Path
from urllib.parse import quote

from pto_ls.analysis.text.lines import Range
from pto_ls.analysis.workspace.origins import (
    GENERATED_STATEMENT,
    SourceFiles,
    SourceFinding,
    merged,
)
from pto_ls.analysis.workspace.records import ReportedFinding, level_of
from pto_ls.discovery import repository_of
from pto_ls.explanations import summary
from pto_ls.files import STANDARD_STREAM, legible, shown_name
from pto_ls.version import VERSION


def as_records(findings: Sequence[ReportedFinding]) -> list[ReportedFinding]:
    """Strict readers refuse the whole text for one lone surrogate, so no path may hold one."""
    return [{**finding, "path": legible(finding["path"])} for finding in findings]


def as_json(findings: Sequence[ReportedFinding]) -> str:
    """Strict readers refuse the whole text for one lone surrogate, so no path may hold one."""
    sources = SourceFiles([Path.cwd()])

    def record(finding: ReportedFinding) -> dict[str, object]:
        fields: dict[str, object] = {**finding, "path": legible(finding["path"])}
        if origin := finding["origin"]:
            source = sources.named(origin["file"], Path(os.path.abspath(finding["path"])))
            found = legible(str(source)) if source else None
            fields["origin"] = {**origin, "file": legible(origin["file"]), "path": found}
        return fields

    return json.dumps(list(map(record, findings)), indent=2) + "\n"


def _in_repository(name: str | Path) -> Path:
    """A path as a code host knows it: from the root of the repository.

    That of the current folder comes first, since a submodule's files are known by its paths.
    """
    if name == shown_name(STANDARD_STREAM):
        return Path(name)
    path, here = Path(name), Path.cwd()
    place = path.parent.resolve() / path.name
    for root in map(repository_of, (here, place.parent)):
        if root and place.is_relative_to(root):
            return place.relative_to(root)
    return place.relative_to(here) if place.is_relative_to(here) else place


def _at_sources(
    findings: Sequence[ReportedFinding],
) -> Iterator[tuple[Path, SourceFinding, list[ReportedFinding]]]:
    """Each finding on the line that generated it, with the findings that it stands for."""
    for source, own in SourceFiles([Path.cwd()]).group(findings).items():
        for seen, causes in merged(own).items():
            yield source, seen, causes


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


def _artifact(name: str | Path) -> dict[str, str]:
    path = _in_repository(name)
    return {"uri": path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))}


def _location(artifact: dict[str, str], region: dict[str, int]) -> dict[str, object]:
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _related(notes: Iterable[tuple[str, dict[str, object]]]) -> list[dict[str, object]]:
    return [
        {"id": number, "message": _text(message), **location}
        for number, (message, location) in enumerate(notes)
    ]


def _source_result(
    source: Path, seen: SourceFinding, causes: Sequence[ReportedFinding]
) -> dict[str, object]:
    """A result of its own, since GitHub marks only the first location of each."""
    region = {"startLine": seen.line, "startColumn": seen.column}
    statements = (_location(_artifact(cause["path"]), _region(cause)) for cause in causes)
    return {
        "ruleId": seen.code,
        "level": level_of(causes[0]),
        "message": _text(seen.message),
        "locations": [_location(_artifact(source), region)],
        "relatedLocations": _related((GENERATED_STATEMENT, place) for place in statements),
    }


def _result(finding: ReportedFinding) -> dict[str, object]:
    artifact = _artifact(finding["path"])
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
        "locations": [_location(artifact, _region(finding))],
        "relatedLocations": _related(
            (note["message"], _location(artifact, _region(note))) for note in finding["related"]
        ),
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
        "results": [*map(_result, findings), *starmap(_source_result, _at_sources(findings))],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _escaped(text: str, special: str = "") -> str:
    """A line end would start a new command, and `,` or `:` a new property."""
    return legible(text).translate(
        {ord(character): f"%{ord(character):02X}" for character in f"%\r\n{special}"}
    )


def _command(finding: ReportedFinding, path: str | Path, place: dict[str, int], text: str) -> str:
    file, title = _in_repository(path).as_posix(), f"pto-ls {finding['code']}"
    properties = {"file": file, **place, "title": title}
    listed = ",".join(f"{key}={_escaped(str(value), ',:')}" for key, value in properties.items())
    return f"::{level_of(finding).replace('note', 'notice')} {listed}::{_escaped(text)}\n"


def _annotation(finding: ReportedFinding) -> str:
    place = {"line": finding["line"], "endLine": finding["end_line"]}
    if finding["line"] == finding["end_line"]:  # GitHub takes columns only within one line
        place |= {"col": finding["column"], "endColumn": finding["end_column"]}
    return _command(finding, finding["path"], place, finding["message"])


def _source_annotation(source: Path, seen: SourceFinding, causes: Sequence[ReportedFinding]) -> str:
    first = causes[0]
    others = f", and {len(causes) - 1} more" if len(causes) > 1 else ""
    text = f"{seen.message} (in {_in_repository(first['path']).as_posix()}:{first['line']}{others})"
    return _command(first, source, {"line": seen.line, "col": seen.column}, text)


def as_github(findings: Sequence[ReportedFinding]) -> str:
    """The Python lines come first, since GitHub shows only the first few annotations of a step."""
    at_sources = starmap(_source_annotation, _at_sources(findings))
    return "".join([*at_sources, *map(_annotation, findings)])


FORMATS = {"json": as_json, "sarif": as_sarif, "github": as_github}
