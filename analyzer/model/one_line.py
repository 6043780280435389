"""Any text as one harmless line. This imports nothing, as an error message needs it too."""


def on_one_line(text: str) -> str:
    """Puts spaces in place of line breaks and of control and direction characters."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
