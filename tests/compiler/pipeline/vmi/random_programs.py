"""Random VMI kernels that store every vector that they compute."""

from random import Random
from typing import NamedTuple

import numpy as np

from tests.support import kernel

ELEMENTS = {"f32": 32, "f16": 16, "si32": 32, "i32": 32, "si16": 16, "ui16": 16, "si8": 8, "ui8": 8}
REGION = 8192  # bytes of input for each element type
OUTPUT = 96 * 1024
_LANES = (1, 2, 8, 16, 24, 64, 64, 100, 128, 128, 256, 256, 256, 384, 512)
_CONVERSIONS = {
    "f32": "f16 si32 si16",
    "f16": "f32 si16 si8 ui8 si32",
    "si32": "f32 f16 si16 ui16 ui8",
    "i32": "si16 ui16 ui8 si8",
    "si16": "si32 f16 f32 si8 ui8",
    "ui16": "i32 si32 ui8 si8",
    "si8": "si16 si32 f16 f32",
    "ui8": "ui16 i32 si32",
}


def inputs(seed):
    """Floats are small whole numbers, so that sums are exact in any order."""
    rng = np.random.default_rng(seed)
    regions = [
        rng.integers(-3, 4, REGION * 8 // bits).astype(f"float{bits}").view(np.uint8)
        if element[0] == "f"
        else rng.integers(0, 256, REGION, np.uint8)
        for element, bits in ELEMENTS.items()
    ]
    return np.concatenate(regions)


class Vector(NamedTuple):
    lanes: int
    element: str
    layout: str = ""

    def __str__(self):
        return f"!pto.vmi.vreg<{self.lanes}x{self.element}{self.suffix}>"

    @property
    def suffix(self):
        return self.layout and f", #pto.vmi.layout<{self.layout}>"

    @property
    def bits(self):
        return ELEMENTS[self.element]

    @property
    def is_float(self):
        return self.element[0] == "f"

    @property
    def pointer(self):
        return f"!pto.ptr<{self.element}, ub>"

    @property
    def mask(self):
        granularity = f"b{self.bits}" if self.layout else "pred"
        return f"!pto.vmi.mask<{self.lanes}x{granularity}{self.suffix}>"


class Program:
    """With `laid_out`, every type has a random layout; without, none has one."""

    def __init__(self, seed, laid_out):
        self.random, self.laid_out = Random(seed), laid_out
        self.lines, self.vectors, self.masks, self.written = [], [], {}, 0
        self.lanes, self.names = self.random.choice(_LANES), 0

    def text(self, steps):
        makers = [getattr(self, name) for name in sorted(dir(self)) if name.startswith("make_")]
        self.vectors.append(self.load(self.type()))
        for _ in range(steps):
            if made := self.random.choice(makers)(*self.random.choice(self.vectors[-3:])):
                self.vectors.append(made)
        return self.finished()

    def finished(self):
        for name, type in self.vectors:
            self.store(name, type)
        body, self.lines = self.lines, []
        size = len(ELEMENTS) * REGION
        self.copy("gm_ub", "%in", self.pointer("ui8", 0), size)
        self.copy("gm_ub", "%out", self.pointer("ui8", size), OUTPUT)
        self.lines += ["pto.barrier <PIPE_ALL>", "pto.vecscope {", *body, "}"]
        self.lines.append("pto.barrier <PIPE_ALL>")
        self.copy("ub_gm", self.pointer("ui8", size), "%out", OUTPUT)
        return kernel(
            "\n".join(self.lines),
            "%in: !pto.ptr<ui8, gm>, %out: !pto.ptr<ui8, gm>, %zero: index",
            "pto.kernel, pto.kernel_kind = #pto.kernel_kind<vector>",
        )

    def copy(self, direction, source, target, size):
        zero, one, size = (self.number(number, "i64") for number in (0, 1, size))
        pointers = ", ".join(f"!pto.ptr<ui8, {space}>" for space in direction.split("_"))
        operands = [zero, size] if direction == "gm_ub" else [size]
        self.lines.append(
            f"pto.mte_{direction} {source}, {target}, {', '.join(operands)} "
            f"nburst({one}, {zero}, {zero}) : {pointers}{', i64' * (len(operands) + 3)}"
        )

    def new(self, text, count=1):
        self.names += 1
        name = f"%v{self.names}"
        self.lines.append(f"{name}{f':{count}' if count > 1 else ''} = {text}")
        return name

    def op(self, name, result, *operands, attributes=""):
        names, types = (", ".join(map(str, column)) for column in zip(*operands, strict=True))
        text = f"pto.vmi.{name} {names} {attributes} : {types} -> {result}"
        return self.new(text), result

    def number(self, value, type="index"):
        return self.new(f"arith.constant {float(value) if type[0] == 'f' else value} : {type}")

    def index(self, value):
        """A constant, or the same number in a form that no pass can know."""
        known = self.number(value)
        return self.random.choice([known, self.new(f"arith.addi %zero, {known} : index")])

    def pointer(self, element, address):
        address = self.number(address, "i64")
        return self.new(f"pto.castptr {address} : i64 -> !pto.ptr<{element}, ub>")

    def type(self, lanes=None, element=None):
        bare = Vector(lanes or self.lanes, element or self.random.choice(list(ELEMENTS)))
        layouts = ["contiguous", "deinterleaved = 2", "deinterleaved = 4"] * 2
        layouts += ["block_deinterleaved = 2", "block_deinterleaved = 4"]
        layouts += [f"contiguous, lane_stride = {n}" for n in (2, 4) if n * bare.bits <= 32]
        return bare._replace(layout=self.random.choice(layouts)) if self.laid_out else bare

    def slots(self, groups, element):
        layout = f"num_groups = {groups}, slots = {self.random.choice([1, 8])}"
        return Vector(groups, element, layout if self.laid_out else "")

    def groups(self, type):
        return self.random.choice([n for n in (1, 2, 3, 4, 8, 16) if type.lanes % n == 0])

    def offset(self):
        return self.index(self.random.choice([0, 0, 32, 64, 3, 41]))

    def input(self, type):
        return self.pointer(type.element, list(ELEMENTS).index(type.element) * REGION)

    def output(self, type):
        self.written += 6144
        return self.pointer(type.element, len(ELEMENTS) * REGION + self.written - 6144)

    def load(self, type, form=""):
        text = f"{self.input(type)}[{self.offset()}]{form} : {type.pointer} -> {type}"
        return self.new(f"pto.vmi.vload {text}"), type

    def store(self, name, type):
        where, types = f"{self.output(type)}[{self.offset()}]", f"{type}, {type.pointer}"
        form = self.random.choice(["plain", "plain", "masked", "rows", "pair"])
        if form == "masked":
            where, types = f"{where}, {self.mask(type)[0]}", f"{types}, {type.mask}"
        elif form == "rows":
            rows = self.groups(type)
            stride = self.number(type.lanes // rows + self.random.choice([0, 1, 32]))
            where += f", {stride} {{group = {rows}}}"
        elif form == "pair" and type.layout in ("", "contiguous"):
            other = self.load(type)[0]
            name, where, types = (
                f"{name}, {other}",
                f'{where} {{dist_mode = "dintlv"}}',
                f"{type}, {types}",
            )
        self.lines.append(f"pto.vmi.vstore {name}, {where} : {types}")

    def mask(self, type):
        earlier = self.masks.setdefault(type.mask, [])
        form = self.random.choice(["all", "first", "groups", "listed", "compare", "logic", "again"])
        if form == "again" and earlier:
            return self.random.choice(earlier)
        if form == "groups":
            groups = self.groups(type)
            active = self.index(self.random.randint(0, type.lanes // groups))
            sizes = f"{{num_groups = {groups}, group_size = {type.lanes // groups}}}"
            made = self.op("create_group_mask", type.mask, (active, "index"), attributes=sizes)
        elif form == "listed":
            lanes = ", ".join(self.random.choices(["true", "false"], k=type.lanes))
            value = f"{{value = dense<[{lanes}]> : tensor<{type.lanes}xi1>}}"
            made = self.new(f'"pto.vmi.constant_mask"() {value} : () -> {type.mask}'), type.mask
        elif form == "compare":
            other = type if self.laid_out else self.type(type.lanes)
            relation = f'{{cmp = "{self.random.choice(["lt", "ge", "ne"])}"}}'
            operands = self.load(other), self.load(other), self.mask(type)
            made = self.op("vcmp", type.mask, *operands, attributes=relation)
        elif form == "logic" and earlier:
            name = self.random.choice(["vand", "vor", "vxor"])
            made = self.op(name, type.mask, self.random.choice(earlier), self.mask(type))
        else:
            count = type.lanes if form == "all" else self.random.randint(-2, type.lanes + 2)
            made = self.op("create_mask", type.mask, (self.index(count), "index"))
        earlier.append(made)
        return made

    def another(self, type):
        alike = [vector for vector in self.vectors if vector[1] == type]
        return self.random.choice([*alike, self.load(type)])

    def make_arithmetic(self, name, type):
        names = ["vadd", "vsub", "vmax", "vmin", *([] if type.is_float else ["vxor"])]
        mask = [self.mask(type)] if self.random.random() < 0.5 else []
        return self.op(self.random.choice(names), type, (name, type), self.another(type), *mask)

    def make_selection(self, name, type):
        return self.op("vsel", type, self.mask(type), (name, type), self.another(type))

    def make_conversion(self, name, type):
        result = self.type(type.lanes, self.random.choice(_CONVERSIONS[type.element].split()))
        to_integer = type.is_float and not result.is_float and type.bits >= result.bits
        narrows = type.is_float == result.is_float and result.bits < type.bits
        mode = "SAT" if type.is_float else self.random.choice(["SAT", "NOSAT"])
        if result.is_float and not type.is_float and type.bits > 8:
            return None  # too large for exact sums
        attributes = f'{{saturate = "{mode}"}}' if to_integer or narrows else ""
        return self.op("vcvt", result, (name, type), attributes=attributes)

    def make_reinterpretation(self, name, type):
        result = Vector(type.lanes * type.bits // 8, "ui8", type.layout)
        if result.lanes <= 512 and not type.is_float and type.layout in ("", "contiguous"):
            return self.op("vinterpret_cast", result, (name, type))
        return None

    def make_reduction(self, name, type):
        if "num_groups" in type.layout:
            return None
        groups, operation = self.groups(type), self.random.choice(["vcadd", "vcmax", "vcmin"])
        if type.element == "f16":
            operation = "vcmax"  # its sums round
        attributes = f"{{group = {groups}{', reassoc' if operation == 'vcadd' else ''}}}"
        result, mask = self.slots(groups, type.element), self.mask(type)
        totals = self.op(operation, result, (name, type), mask, attributes=attributes)
        if type.is_float:  # an empty group gives an infinity, and those would make NaNs
            for bound, limit in (("vmins", 99), ("vmaxs", -99)):
                everywhere = self.op("create_mask", result.mask, (self.number(groups), "index"))
                scalar = self.number(limit, type.element), type.element
                totals = self.op(bound, result, totals, scalar, everywhere)
        if self.random.random() < 0.3:
            return totals
        repeated = self.type(type.lanes, type.element)
        return self.op("vbrc", repeated, totals, attributes=f"{{group = {groups}}}")

    def make_rows(self, _, like):
        type = self.type(like.lanes, like.element)
        rows, mode = self.groups(type), self.random.choice(["", ', dist_mode = "brc"'])
        size = 1 if mode else type.lanes // rows
        if rows == type.lanes and not mode:
            type = self.slots(rows, type.element)
        stride = self.number(size + self.random.choice([0, 0, 1, 32]))
        return self.load(type, f", {stride} {{group = {rows}{mode}}}")

    def make_ramp(self, _, like):
        type = self.type(like.lanes, self.random.choice(["i32", "si16", "ui8", "f32"]))
        scalar = type.element.lstrip("su")
        order = f'{{order = "{self.random.choice(["ASC", "DESC"])}"}}'
        return self.op("vci", type, (self.number(5, scalar), scalar), attributes=order)

    def make_interleaving(self, name, type):
        if type.lanes % 2:
            return None
        operation, other, mask = (
            self.random.choice(["vintlv", "vdintlv"]),
            self.another(type),
            self.mask(type),
        )
        result = self.type(type.lanes, type.element)
        text = f"{name}, {other[0]}, {mask[0]} : {type}, {type}, {type.mask} -> {result}, {result}"
        return f"{self.new(f'pto.vmi.{operation} {text}', 2)}#{self.random.randrange(2)}", result

    def make_shuffle(self, name, type):
        result, step = self.type(None, type.element), self.random.choice([0, 1, 2, -1, 3, None])
        indices = [
            self.random.randrange(type.lanes) if step is None else (7 + lane * step) % type.lanes
            for lane in range(result.lanes)
        ]
        return self.new(f"pto.vmi.shuffle {name}[{indices}] : {type} -> {result}"), result

    def make_layout_change(self, name, type):
        result = self.type(type.lanes, type.element)
        return self.op("ensure_layout", result, (name, type)) if self.laid_out else None

    def make_loop(self, name, type):
        lower, upper, step = map(self.number, (0, 3, 1))
        other, carried = self.another(type), f"%carried{len(self.lines)}"
        loop = self.new(
            f"scf.for %i{len(self.lines)} = {lower} to {upper} step {step} "
            f"iter_args({carried} = {name}) -> ({type}) {{"
        )
        total, _ = self.op("vsub", type, other, (carried, type))
        self.lines += [f"scf.yield {total} : {type}", "}"]
        return loop, type

    def make_choice(self, name, type):
        holds = self.new(f"arith.cmpi eq, %zero, {self.number(self.random.randrange(2))} : index")
        return self.new(f"arith.select {holds}, {name}, {self.another(type)[0]} : {type}"), type
