"""Calls into pto-isa's C++, which newer releases of ptoas show in their dumps of VPTO."""

from compiler.dialect.enums import BRIDGE_CORE, BRIDGE_ENTRY
from compiler.dialect.kinds import ANY
from compiler.dialect.properties import ANY_ATTRIBUTE, STRING, SYMBOL, enum
from compiler.dialect.spec import VPTO_LEVEL
from compiler.versions import added_in

BRIDGE = VPTO_LEVEL.family(
    "Bridges to C++",
    attributes={"entry": enum(BRIDGE_ENTRY), "spec": ANY_ATTRIBUTE.optional},
    lifetime=added_in("0.70"),
)
BRIDGE.op(
    "bridge.instance",
    "Names one specialisation of a C++ routine, for one kind of core.",
    attributes={"sym_name": STRING, "core": enum(BRIDGE_CORE)},
    syntax="~symbol_name $entry core $core {attrs}",
)
USE = BRIDGE.family(operands={"args": ANY.variadic}, attributes={"instance": SYMBOL.optional})
_HEAD = "$entry[?($args : !args)?] {attrs}"
USE.op(
    "bridge.call",
    "Calls a C++ routine that ptoas provides.",
    results={"results": ANY.variadic},
    syntax=_HEAD + " [?-> !results?]",
)
USE.op(
    "bridge.object.create",
    "Makes a C++ object, such as a queue, for later calls to use.",
    results={"result": ANY},
    syntax=_HEAD + " -> !result",
)
