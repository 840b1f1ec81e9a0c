"""What the pictures share to write SVG, in which the text of users stays text."""

from xml.etree.ElementTree import Element, SubElement

CHARACTER = 6.7  # the width of a letter


def add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    """`class_` stands for `class`, and `font_size` for `font-size`."""
    element = SubElement(parent, tag)
    for name, value in attributes.items():
        spelled = f"{round(value, 2):g}" if isinstance(value, float) else str(value)
        element.set(name.strip("_").replace("_", "-"), spelled)
    # XML cannot hold control characters, even escaped.
    element.text = text and "".join(c if c.isprintable() else "\ufffd" for c in text)
    return element


def fitted(text: str, room: float) -> str:
    """The text, cut short where it would be wider than `room`."""
    most = int(room / CHARACTER)
    if len(text) <= most:
        return text
    return f"{text[: most - 1]}…" if most > 3 else ""
