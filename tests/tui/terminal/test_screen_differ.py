import random

import pyte

from gridq.tui.terminal.screen_differ import ScreenDiffer


def test_diffed_output_renders_the_same_screen():
    rng, differ, screens = random.Random(0), ScreenDiffer(), [pyte.Screen(30, 6) for _ in range(2)]
    full, diffed = map(pyte.Stream, screens)
    styles = ["38;5;200;48;5;17", "1;31;44", "7;38;2;1;2;3;48;2;4;5;6", "4;97", "48;5;17"]

    def get_appearance(screen):
        cells = (screen.buffer[y][x] for y in range(6) for x in range(30))
        return [
            cell._replace(fg="") if cell.data == " " and not (cell.reverse or cell.underscore) else cell
            for cell in cells
        ]

    for _ in range(300):
        parts = [f"\x1b[{rng.choice(styles)}m{''.join(rng.choices('ab  ▀', k=4))}\x1b[0m" for _ in range(3)]
        output = f"\x1b[{rng.randint(1, 6)};{rng.randint(1, 18)}H" + "".join(parts)
        full.feed(output)
        diffed.feed(differ.diff_output(output))
        assert get_appearance(screens[0]) == get_appearance(screens[1])
        assert differ.diff_output(output) == ""
