"""`#pto.conv_tile_config`: the geometry of the convolution that a feature map takes part in."""

from collections.abc import Mapping
from dataclasses import dataclass

from compiler.dialect.types import Attr, spell_shape

BYTE, HALF_WORD = range(1 << 8), range(1 << 16)
PAD_SIDES = 4  # left, right, top and bottom
# In the order in which they are written, each number with what pto-isa's field holds.
CONV_FIELDS: Mapping[str, range | None] = {
    "fmap_h": HALF_WORD,
    "fmap_w": HALF_WORD,
    "pad_list": None,
    "filter_h": HALF_WORD,
    "filter_w": HALF_WORD,
    "dilation_h": BYTE,
    "dilation_w": BYTE,
    "stride_h": BYTE,
    "stride_w": BYTE,
    "pad_value": None,
    "channel_size": HALF_WORD,
    "repeat_stride": HALF_WORD,
    "repeat_time": BYTE,
    "repeat_mode": BYTE,
    "dst_stride": HALF_WORD,
    "dst_mposition": HALF_WORD,
    "transpose": None,
}


@dataclass(frozen=True, eq=False, repr=False)
class ConvConfig(Attr):
    numbers: Mapping[str, int]
    pad_list: tuple[int, ...]
    pad_value: Attr
    transpose: Attr

    def spell(self) -> str:
        others = {
            "pad_list": spell_shape(self.pad_list),
            "pad_value": self.pad_value,
            "transpose": self.transpose,
        }
        fields = {**self.numbers, **others}
        return f"#pto.conv_tile_config<{', '.join(f'{key}={fields[key]}' for key in CONV_FIELDS)}>"
