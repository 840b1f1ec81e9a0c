"""Builds a module op by op. Its text is then verified like any other, by `parse` or `compile`."""

import contextlib
import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from xdsl.ir import Region, SSAValue

from compiler.diagnostics import Span
from compiler.dialect.attributes import Location, StringAttr, number_attr
from compiler.dialect.builder import Builder, create
from compiler.dialect.ir import Op, Origin, block_of, new_block
from compiler.dialect.ir import Value as Value
from compiler.dialect.kinds import Kind
from compiler.dialect.properties import FLAG, Property
from compiler.dialect.registry import all_ops, lookup
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import INDEX, Attr, FunctionType, Scalar, Type
from compiler.syntax.grammar import SyntaxFaultError
from compiler.syntax.naming import Names
from compiler.syntax.printer import Printer
from compiler.syntax.terms import Vocabulary, read_term
from compiler.targets import ARCH_NAMES, DEFAULT_ARCH
from compiler.wording import closest, did_you_mean, one_of


class Loop(NamedTuple):
    counter: Value
    carried: Sequence[Value]  # inside the loop
    results: Sequence[Value]  # after it


class Module:
    """Types, and the values in `attributes`, are written as in a `.pto` file."""

    def __init__(
        self, arch: str | None = None, *, attributes: Mapping[str, str] | None = None
    ) -> None:
        if arch is not None and arch not in ARCH_NAMES:
            raise ValueError(f"arch is {one_of(ARCH_NAMES)}, not {arch!r}")
        self._vocabulary = Vocabulary(ARCH_NAMES[arch] if arch else DEFAULT_ARCH, {})
        self._op = create("builtin.module", _caller(), regions=[Region(new_block())])
        self._op.attributes |= self._attributes(attributes)
        if arch:
            self._op.attributes["pto.target_arch"] = StringAttr(arch)

    @contextmanager
    def function(
        self,
        name: str,
        *parameters: str,
        results: Sequence[str] = (),
        attributes: Mapping[str, str] | None = None,
    ) -> Iterator["Function"]:
        """`parameters` and `results` are types. A `return` with no values is added if needed."""
        signature = FunctionType(self._types(parameters), self._types(results))
        body = new_block(signature.inputs)
        op = Builder(self._op.body, _caller()).op(
            "func.func", sym_name=name, function_type=signature, regions=[Region(body)]
        )
        op.attributes |= self._attributes(attributes)
        function = Function(self, op)
        yield function
        if body.last_op is None or body.last_op.name != "func.return":
            function.op("func.return")

    def __str__(self) -> str:
        """Generic MLIR, which can show any mistake, with the Python line of each op."""
        printer = _LocatingPrinter(Names(self._op, generic=True), generic=True)
        printer.print(self._op, "")
        return "".join(printer.parts)

    def _term(self, text: str) -> Attr:
        try:
            return read_term(str(text), self._vocabulary)
        except SyntaxFaultError as error:
            raise ValueError(f"in {text!r}: {error.diagnostic.message}") from None

    def _types(self, texts: str | Type | Sequence[str | Type]) -> tuple[Type, ...]:
        found = []
        for text in [texts] if isinstance(texts, str | Type) else texts:
            if not isinstance(term := self._term(str(text)), Type):
                raise ValueError(f"{text!r} is not a type")
            found.append(term)
        return tuple(found)

    def _attributes(self, texts: Mapping[str, str] | None) -> dict[str, Attr]:
        return {name: self._term(text) for name, text in (texts or {}).items()}


class Function:
    """Adds ops at the end of a function, or of the region whose `with` block is open."""

    def __init__(self, module: Module, op: Op) -> None:
        self._module, self._op = module, op
        self._builder = Builder(op.body, op.origin)
        self._constants: dict[Attr, Value] = {}
        self._last_constant: Op | None = None
        self.arguments: Sequence[Value] = op.body.args

    def op(
        self,
        name: str,
        /,
        *operands: object,
        attributes: Mapping[str, str] | None = None,
        **parts: object,
    ) -> Any:
        """Gives the op's result: None, one value, or a tuple of several.

        Operands are given in declared order or by name: a value, a number, a list of them, or
        None. Results are given by name, as a type or a list. Declared attributes are given by
        name, as Python values.
        """
        results = self._add(_declared(name), operands, parts, attributes).results
        return tuple(results) if len(results) > 1 else next(iter(results), None)

    def constant(self, number: float, type: str | Type = "index") -> Value:
        """Made once, at the top of the function."""
        (scalar,) = self._module._types(type)
        if not isinstance(scalar, Scalar) or not (scalar.is_float or _fits(number, scalar)):
            raise ValueError(f"{number!r} is no {scalar}")
        if (value := number_attr(number, scalar)) not in self._constants:
            last = self._last_constant
            top = Builder(
                self._op.body, _caller(), last.next_op if last else self._op.body.first_op
            )
            self._last_constant = top.op("arith.constant", value=value)
            self._constants[value] = self._last_constant.result
        return self._constants[value]

    @contextmanager
    def loop(
        self, start: Value | int, stop: Value | int, step: Value | int = 1, *carried: Value
    ) -> Iterator[Loop]:
        """An `scf.for`. One that carries values ends with `op("scf.yield", values)`."""
        given = (bound.type for bound in (start, stop, step) if isinstance(bound, SSAValue))
        type = next(given, INDEX)
        values = [self._value(each, type, "a bound") for each in (start, stop, step)]
        values += [self._value(each, None, "a carried value") for each in carried]
        with self._here().loop(*values) as op:
            yield Loop(op.body.args[0], op.body.args[1:], tuple(op.results))

    @contextmanager
    def when(self, condition: Value, *results: str) -> Iterator[Sequence[Value]]:
        """An `scf.if`, and its results. Each branch yields values of the types `results`."""
        condition = self._value(condition, None, "a condition")
        with self._here().when(condition, *self._module._types(results)) as op:
            yield tuple(op.results)

    @contextmanager
    def otherwise(self) -> Iterator[None]:
        branch = self._builder.block.last_op
        if not isinstance(branch, Op) or branch.name != "scf.if" or branch.regions[1].blocks:
            raise ValueError("`otherwise` must directly follow a `when`")
        with self._here().otherwise(branch):
            yield

    @contextmanager
    def region(
        self,
        name: str,
        /,
        *operands: object,
        attributes: Mapping[str, str] | None = None,
        **parts: object,
    ) -> Iterator[Sequence[Value]]:
        """An op with one region that has no arguments, such as `pto.vecscope`, and its results."""
        if len((spec := _declared(name)).regions) != 1:
            raise ValueError(f"`{name}` does not have exactly one region")
        op = self._add(spec, operands, parts, attributes)
        op.regions[0].add_block(new_block())
        with self._builder.inside(op.body):
            yield tuple(op.results)

    def _here(self) -> Builder:
        self._builder.origin = _caller()
        return self._builder

    def _add(
        self,
        spec: OpSpec,
        operands: Sequence[object],
        parts: Mapping[str, Any],
        attributes: Mapping[str, str] | None,
    ) -> Op:
        if len(operands) > len(spec.operands):
            raise TypeError(f"`{spec.name}` takes only {one_of(spec.operands, 'and')}")
        given = dict(**dict(zip(spec.operands, operands, strict=False)), **parts)
        known = [*spec.operands, *spec.results, *spec.attributes]
        if unknown := next((key for key in given if key not in known), None):
            raise TypeError(f"`{spec.name}` has no `{unknown}`; it has {one_of(known, 'and')}")
        made: dict[str, object] = {}
        for role, kind in spec.operands.items():
            made[role] = self._operands(given.get(role), kind, f"`{role}` of `{spec.name}`")
        for role, kind in spec.results.items():
            made[role] = self._module._types(given.get(role) or ())
            if kind.least and not (made[role] or kind.only or spec.infer):
                raise TypeError(f"`{spec.name}` needs the type of its result, as `{role}=`")
        texts = self._module._attributes(attributes)
        for key, declared in spec.attributes.items():
            if key in texts:
                made[key] = texts[key]
            elif given.get(key) is not None:
                made[key] = _attribute(given[key], declared, f"`{key}` of `{spec.name}`")
            elif declared.required:
                raise TypeError(f"`{key}` of `{spec.name}` is missing")
        op = self._here().op(spec.name, **made)
        op.attributes |= texts
        return op

    def _operands(self, given: object, kind: Kind, what: str) -> list[Value]:
        several = [] if given is None else given if isinstance(given, Sequence) else [given]
        if len(several) < kind.least:
            raise TypeError(f"{what} is missing")
        if kind.most is not None and len(several) > kind.most:
            raise TypeError(f"{what} is given {len(several)} values, but takes {kind.most}")
        number_type = kind.only or (INDEX if kind.accepts(INDEX) else None)
        return [self._value(each, number_type, what) for each in several]

    def _value(self, given: object, number_type: Type | None, what: str) -> Value:
        if isinstance(given, int) and number_type:
            return self.constant(given, number_type)
        if not isinstance(given, SSAValue):
            raise TypeError(
                f"{what} needs a value, not {given!r}; `constant` makes one of a number"
            )
        if not (home := block_of(given)) or not home.is_ancestor(self._builder.block):
            raise ValueError(
                f"{what} is a value of another function, or of a region that has ended"
            )
        return given


class _LocatingPrinter(Printer):
    def print(self, op: Op, indent: str) -> None:
        super().print(op, indent)
        self.parts.insert(-1, f" {op.origin.source or Location()}")


def _caller() -> Origin:
    """The user's line, which findings then name."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_filename in (__file__, contextlib.__file__):
        frame = frame.f_back
    return Origin(Span(0, 0), frame and Location(frame.f_code.co_filename, frame.f_lineno))


def _declared(name: str) -> OpSpec:
    if spec := lookup(name):
        return spec
    raise ValueError(f"unknown op `{name}`{did_you_mean(closest(name, all_ops()))}")


def _fits(number: float, type: Scalar) -> bool:
    is_integer = isinstance(number, int) and (type.is_integer or type == INDEX)
    return is_integer and -(1 << type.bits) // 2 <= number < 1 << type.bits


def _attribute(value: Any, declared: Property, what: str) -> Attr | None:
    if declared is FLAG and not value:
        return None  # a flag that is not set
    enum = declared.enum
    with contextlib.suppress(TypeError, AttributeError):  # a value of the wrong Python type
        attribute = declared.wrap(value)
        is_known = enum is None or enum.style == "flags" or value in enum.cases
        if is_known and attribute.text and declared.accepts(attribute):
            return attribute
    wanted = one_of(map(repr, enum.cases)) if enum else declared.description
    raise ValueError(f"{what} is {wanted}, not {value!r}; `attributes=` takes any as text")
