"""How strong a tic-tac-toe agent is."""

import numpy as np

from gridq.engine.core.numbers import format_count
from gridq.engine.games.statistics import STRENGTH_GAME_COUNTS, PlayerStatistics, get_strength_counts
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.chart import Line, draw_chart
from gridq.tui.rendering.palette import BOLD, Color


def draw_player_statistics(statistics: PlayerStatistics, width: int, height: int) -> CellBuffer:
    """Return a summary of `statistics` in `width` by `height` cells."""
    level_count, game_count = len(STRENGTH_GAME_COUNTS), statistics.game_count
    problem = statistics.agent.table.problem
    is_solved = statistics.agent.is_exact and not statistics.step_count
    if statistics.is_unbeatable:
        level, name = level_count, "unbeatable"
    elif is_solved:
        level, name = level_count - 1, "strong"
    else:
        level = int(np.searchsorted(get_strength_counts(problem), game_count, "right")) - 1
        name = "strong" if level >= 4 else "novice" if game_count else "untrained"
    meter = Span("■" * level, Color.SUCCESS), Span("□" * (level_count - level), Color.BORDER)
    pair_count = Span(f" of {statistics.agent.table.mdp.pair_count:,} pairs", Color.DIM)
    lines = [
        [Span("strength  ", Color.DIM), *meter, Span(f" {name}", Color.TEXT, BOLD)],
        [
            Span("trained   ", Color.DIM),
            Span("no: solved exactly" if is_solved else format_count(game_count, statistics.training_noun)),
        ],
        [Span("has seen  ", Color.DIM), Span(f"{statistics.visited_pair_count:,}"), pair_count],
        [Span("vs random   wins  loses  referee", Color.DIM)],
    ]
    for side, rates in statistics.rates.items():
        # A small but nonzero rate must not round to zero.
        loss = f"{rates.loss:6.1%}" if rates.loss >= 0.1 or not rates.loss else f"{max(rates.loss, 1e-4):6.2%}"
        verdict = Span("beatable", Color.ERROR) if rates.loss else Span("unbeatable", Color.SUCCESS, BOLD)
        lines.append([Span(f"{side:<9}", Color.DIM), Span(f"{rates.win:7.1%} {loss}  "), verdict])
    buffer = CellBuffer(width, height)
    buffer.write_lines(0, lines)
    return buffer


def draw_rate_chart(statistics: PlayerStatistics | None, width: int, height: int) -> CellBuffer:
    """Return the win and loss rates in `statistics` over training, in `width` by `height` cells."""
    series = {"W": statistics.win_rates, "L": statistics.loss_rates} if statistics and statistics.game_count else {}
    lines = [Line(each.episodes, 100 * each.values, letter) for letter, each in series.items()]
    return draw_chart(width, height, lines, placeholder="press t to train")
