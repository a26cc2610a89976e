"""Themes that give Textual's own widgets the colors of the palette."""

from textual.theme import Theme

from gridq.tui.rendering.palette import Color, get_palette


def _create_theme(name: str) -> Theme:
    colors = {color: get_palette(name, "256").rgb[color].hex for color in Color}
    return Theme(
        f"gridq-{name}",
        primary=colors[Color.ACCENT],
        accent=colors[Color.ACCENT],
        warning=colors[Color.ACCENT],
        error=colors[Color.ERROR],
        success=colors[Color.SUCCESS],
        foreground=colors[Color.TEXT],
        background=colors[Color.BACKGROUND],
        surface=colors[Color.BACKGROUND],
        panel=colors[Color.BAR],
        dark=name == "dark",
        variables={
            "pane-border": colors[Color.BORDER],
            "dim-text": colors[Color.DIM],
            "input-cursor-text-style": "reverse",
            "input-cursor-background": colors[Color.BACKGROUND],
            "input-cursor-foreground": colors[Color.TEXT],
            "input-selection-background": colors[Color.BORDER],
        },
    )


THEMES = {name: _create_theme(name) for name in ("dark", "light")}
