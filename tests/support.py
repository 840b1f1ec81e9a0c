"""What most tests need: text in; findings, IR or output text out."""

import re
from pathlib import Path
from textwrap import dedent, indent

import pto_ls
from compiler.diagnostics import CompileError, errors
from compiler.frontend.document import Document
from compiler.pipeline.driver import compile_program, targeted_module
from compiler.pipeline.manager import Observer
from compiler.pipeline.options import Options
from compiler.syntax.printer import print_op
from compiler.versions import parse_version
from pto_ls.analysis.checks.checking import check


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


def _options(arch, version=None, **options):
    return Options(arch=arch, version=version and parse_version(version), **options)


def findings(text, arch=None, stage="verify", **options):
    chosen = _options(arch, **options)
    return check(Document(text, chosen.chip, version=chosen.version), chosen, stage)


def codes(text, arch=None, stage="verify", **options):
    return [found.code for found in findings(text, arch, stage, **options)]


def underlined(text, arch=None, stage="verify", **options):
    """Each finding's code, with the text that it underlines."""
    return [(f.code, text[slice(*f.span)]) for f in findings(text, arch, stage, **options)]


def _program(text, options):
    document = Document(text, options.chip, version=options.version)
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


def compiled(text, arch=None, *, passes=None, verify=True, **options):
    """The compiler's output, or the IR after `passes`. `verify` checks the IR after every pass."""

    def run_passes(module, compilation):
        compilation.run(passes, module)
        return print_op(module)

    chosen = _options(arch, **options)
    work = {} if passes is None else {"work": run_passes}
    observers = [VerifyEachPass()] if verify else []
    output, found = compile_program(_program(text, chosen), chosen, observers, **work)
    if output is None:
        raise CompileError(found)
    return output


_SHORTHANDS = {
    r"#(-?\d+):(\w+)": lambda value, type: f"%c{value.replace('-', 'n')}_{type}",
    r"\b(gm|ub|l1|l0a|l0b|l0c|bt|fb)<([\w!.]+)>": lambda space, type: f"!pto.ptr<{type}, {space}>",
    r"(?<![.\w])(vreg|mask|vmi\.vreg|vmi\.mask)<": lambda name: f"!pto.{name}<",
}


def expanded(text):
    """Statements in the short spelling of `run_instructions`, written out."""
    casts = {}

    def pointer(found):
        name = "%" + re.sub(r"\W", "_", found[0][1:])
        casts[name] = f"{name} = pto.castptr #{found[2]}:i64 : i64 -> {found[1]}\n"
        return name

    text = re.sub(r"@(\w+<[\w!.]+>):(\d+)", pointer, dedent(text))
    text = "".join(casts.values()) + text
    constants = dict.fromkeys(re.findall(r"#(-?\d+):(\w+)", text))
    text = "".join(f"#{v}:{t} = arith.constant {v} : {t}\n" for v, t in constants) + text
    for pattern, spell in _SHORTHANDS.items():
        text = re.sub(pattern, lambda found, spell=spell: spell(*found.groups()), text)
    return text


def run_instructions(body, *buffers, after="", arch="a5", kind="vector", lowered=False):
    """Run VPTO or VMI statements on the arrays `%0`, `%1`...; give the warnings' codes.

    Written short: `#4:i64` is a constant, `ub<f32>` a pointer type, `@ub<f32>:64` a pointer to
    that address, and register types need no `!pto.`. `after` is more functions.
    """
    names = {"float32": "f32", "float16": "f16", "uint8": "ui8", "int16": "i16", "int32": "i32"}

    arguments = ", ".join(
        f"%{n}: !pto.ptr<{names[b.dtype.name]}, gm>" for n, b in enumerate(buffers)
    )
    attributes = f"pto.kernel, pto.kernel_kind = #pto.kernel_kind<{kind}>"
    text = kernel(expanded(body), arguments, attributes) + after
    if lowered:
        text = compiled(text, arch, backend="vpto", output="vpto")
    findings = pto_ls.run(pto_ls.parse(text, arch=arch), "kernel", *buffers)
    return [found.code for found in findings if found.code != "non-finite"]  # tests use any bits


def run_on_ub(body, source, result, **options):
    """`run_instructions`, with `source` copied to UB at 0, and `result` to and from it at 4096."""
    have, want = (
        f"{'f' if a.dtype.kind == 'f' else 'i'}{a.itemsize * 8}" for a in (source, result)
    )
    have, want = (name.replace("i8", "ui8") for name in (have, want))
    once, sizes = "nburst(#1:i64, #0:i64, #0:i64)", "i64, i64, i64, i64"
    return run_instructions(
        f"pto.mte_gm_ub %0, @ub<{have}>:0, #0:i64, #{source.nbytes}:i64 {once}"
        f" : gm<{have}>, ub<{have}>, i64, {sizes}\n"
        f"pto.mte_gm_ub %1, @ub<{want}>:4096, #0:i64, #{result.nbytes}:i64 {once}"
        f" : gm<{want}>, ub<{want}>, i64, {sizes}\n{dedent(body)}\n"
        f"pto.mte_ub_gm @ub<{want}>:4096, %1, #{result.nbytes}:i64 {once}"
        f" : ub<{want}>, gm<{want}>, {sizes}",
        source,
        result,
        **options,
    )


def example(name):
    return (Path(__file__).parent.parent / "examples" / f"{name}.pto").read_text("utf-8")


def at_cursor(text, arch=None):
    """The document without its `$0`, and where that stood."""
    text = dedent(text)
    return Document(text.replace("$0", ""), Options(arch=arch).chip), text.index("$0")


def bracket_slips(text):
    """The text with each bracket in turn left out, and then doubled."""
    for bracket in re.finditer(r"[(\[{<)\]}]|(?<!-)>", text):
        for times in (0, 2):
            yield text[: bracket.start()] + bracket[0] * times + text[bracket.end() :]
