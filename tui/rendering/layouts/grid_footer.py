"""The lines under a grid: the wind of each column, and when the walls change."""

from gridq.engine.training.problem import Problem
from gridq.engine.worlds.grid.base import Grid, has_stochastic_wind
from gridq.engine.worlds.grid.moves import NO_WIND
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.layouts.grid_symbols import CHANGING_WALL_SYMBOL
from gridq.tui.rendering.layouts.viewport import Viewport
from gridq.tui.rendering.palette import BOLD, Color


def has_wind(problem: Problem) -> bool:
    """Return whether wind blows in the grid of `problem`."""
    return problem.settings.wind != NO_WIND and len(problem.world.shape) == 2


def draw_wind(buffer: CellBuffer, y: int, problem: Problem, viewport: Viewport) -> None:
    """Write the strength of each column of `viewport` in row `y` of `buffer`, in as much detail as fits."""
    assert isinstance(problem.world, Grid)
    width, stride, first_column = viewport.level.cell_width, viewport.level.stride, viewport.scroll_offset[1]
    strengths = problem.world.get_wind_strengths(problem.settings)[first_column:][: viewport.states.shape[1]]
    for index, strength in enumerate(strengths[::stride].tolist()):
        arrow, deviation = "↑" if strength > 0 else "↓", "±1" * has_stochastic_wind(problem.settings)
        label = f"{arrow}{abs(strength)}"
        candidates = label + deviation, label + deviation[:1], label, str(strength)
        text = next((text for text in candidates if len(text) <= max(width - 1, 1)), arrow) if strength else "0"
        span = Span(text, Color.ACCENT, BOLD) if strength else Span(text, Color.DIM)
        buffer.write(y, viewport.margin[1] + index * width + (width - len(text)) // 2, span)


def draw_change_status(buffer: CellBuffer, y: int, problem: Problem) -> None:
    """Write in row `y` of `buffer` when the walls of `problem` last changed, and when they will next."""
    last_step, next_step = problem.last_change_step, problem.next_change_step
    if next_step is None:
        text = f"changed at step {last_step:,}"
    else:
        text = (
            f"changed at {last_step:,}; again at {next_step:,}" if last_step else f"will change at step {next_step:,}"
        )
    candidates = f"{CHANGING_WALL_SYMBOL * 2} walls {text}", f"walls {text}"
    text = next((each for each in candidates if len(each) <= buffer.width), text)
    buffer.write_centered(y, Span(text, Color.ACCENT if last_step else Color.TEXT))
