"""What most tests need: text in; findings, IR or output text out."""

import re
from textwrap import dedent, indent

from compiler.diagnostics import CompileError, errors
from compiler.frontend.document import Document
from compiler.pipeline.driver import compile_program, targeted_module
from compiler.pipeline.manager import Observer
from compiler.pipeline.options import Options
from compiler.syntax.printer import print_op
from pto_ls.analysis.checking import check


def kernel(body, arguments="", attributes=""):
    """A function around some statements."""
    attributes = f" attributes {{{attributes}}}" if attributes else ""
    body = indent(dedent(body).strip("\n"), "  ")
    return f"func.func @kernel({arguments}){attributes} {{\n{body}\n  return\n}}\n"


def statement(text, **types):
    """A function around one op, with an argument `%name` for each `name=type`.

    In `text`, `{name}` stands for that type; other braces are left alone.
    """
    text = re.sub(r"\{(\w+)\}", lambda found: types.get(found[1], found[0]), text)
    return kernel(text, ", ".join(f"%{name}: {type}" for name, type in types.items()))


def findings(text, arch=None, stage="verify", **options):
    chosen = Options(arch=arch, **options)
    return check(Document(text, chosen.chip), chosen, stage)


def codes(text, arch=None, stage="verify", **options):
    return [found.code for found in findings(text, arch, stage, **options)]


def underlined(text, arch=None, stage="verify", **options):
    """Each finding's code, with the text that it underlines."""
    return [(f.code, text[slice(*f.span)]) for f in findings(text, arch, stage, **options)]


def _program(text, options):
    document = Document(text, options.chip)
    if errors(document.diagnostics):
        raise CompileError(document.diagnostics)
    return document.programs[0]


def module_of(text, arch=None):
    options = Options(arch=arch)
    return targeted_module(_program(text, options), options)


def printed(text, arch=None, generic=False):
    return print_op(module_of(text, arch), generic=generic)


def round_trip(text, arch=None):
    """The custom form, after checking that it and the generic form read back to the same IR."""
    custom, generic = printed(text, arch), printed(text, arch, generic=True)
    assert printed(custom, arch, generic=True) == generic
    assert printed(generic, arch) == custom
    return custom


class VerifyEachPass(Observer):
    def after(self, name, module, compilation):
        text = print_op(module, generic=True)
        found = errors(Document(text, compilation.arch).diagnostics)
        assert not found, f"{name} broke the IR: {found[0].message}\n{text}"


def compiled(text, arch=None, *, passes=None, **options):
    """The compiler's output, or the IR after `passes`. The IR is verified after every pass."""

    def run_passes(module, compilation):
        compilation.run(passes, module)
        return print_op(module)

    chosen = Options(arch=arch, **options)
    work = {} if passes is None else {"work": run_passes}
    output, found = compile_program(_program(text, chosen), chosen, [VerifyEachPass()], **work)
    if output is None:
        raise CompileError(found)
    return output
