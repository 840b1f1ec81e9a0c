"""Everything that is reported about a document, for `--check`, the editor and the Python API."""

from typing import Literal

from compiler.diagnostics import Diagnostic
from compiler.frontend.document import Document, capped
from compiler.pipeline.options import Options

Stage = Literal["verify", "pipeline"]


def check(document: Document, options: Options, stage: Stage = "pipeline") -> list[Diagnostic]:
    found = document.diagnostics
    if stage == "pipeline":
        from pto_ls.analysis.pipeline_stage import PipelineStage

        found = capped([*found, *PipelineStage().findings(document, options)])
    return found
