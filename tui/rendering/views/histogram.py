"""A histogram of path lengths when exploiting under noise."""

from collections.abc import Sequence

import numpy as np

from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.rollout import RolloutStatistics
from gridq.engine.core.arrays import Floats
from gridq.engine.core.numbers import round_up
from gridq.tui.rendering.axis import Axis, draw_x_axis, draw_y_axis
from gridq.tui.rendering.cell_buffer import CellBuffer, Span, wrap_text
from gridq.tui.rendering.messages import describe_rollouts
from gridq.tui.rendering.palette import SERIES, Color
from gridq.tui.rendering.scene import Rendering, Scene

_EIGHTH_BLOCKS = np.array(list(" ▁▂▃▄▅▆▇█"))
_GUTTER_WIDTH = 6
_AXIS_HEIGHT = 3
"""The rule, the labels and the caption."""


def render_histogram(scene: Scene, peers: Sequence[Frame] = ()) -> Rendering:
    """Return the rollouts of `scene`, as a sentence above a histogram on the same axes as those of `peers`."""
    buffer, frames = scene.create_buffer(), [scene.frame, *peers]
    samples = [frame.rollout_statistics for frame in frames if frame.rollout_statistics]
    sentences = [
        describe_rollouts(frame.rollout_statistics, frame.problem.settings.exploit_noise)
        for frame in frames
        if frame.rollout_statistics
    ]
    buffer.write_paragraph(0, sentences[0])
    top = max(len(wrap_text(sentence, scene.width - 2)) for sentence in sentences)
    if len(samples[0].lengths) and scene.height - top > _AXIS_HEIGHT and scene.width > _GUTTER_WIDTH + 8:
        color_index = next((index for index, peer in enumerate(peers) if peer is scene.frame), 0)
        buffer.paste_buffer(top, 0, _draw_histogram(samples, scene.width, scene.height - top, SERIES[color_index]))
    return Rendering(buffer, scene.view_state)


def _draw_histogram(samples: Sequence[RolloutStatistics], width: int, height: int, color: int) -> CellBuffer:
    """Draw the first of `samples`, on axes that cover them all."""
    buffer, plot_height, max_width = CellBuffer(width, height), height - _AXIS_HEIGHT, width - _GUTTER_WIDTH - 1
    x_limit = int(np.ceil(round_up(max(sample.lengths.max(initial=0) for sample in samples) + 1)))
    bin_size = -(-x_limit // max_width)
    bin_count = -(-x_limit // bin_size)

    def compute_percentages(sample: RolloutStatistics) -> Floats:
        return 100 * np.bincount(sample.lengths // bin_size, minlength=bin_count) / max(sample.count, 1)

    percentages = list(map(compute_percentages, samples))
    y_axis = Axis.from_range(0, float(np.max(percentages)))
    eighths = np.repeat(np.ceil(percentages[0] / y_axis.high * 8 * plot_height), max_width // bin_count)
    fills = (eighths - 8 * np.arange(plot_height)[::-1, None]).clip(0, 8).astype(int)
    region = slice(plot_height), slice(_GUTTER_WIDTH, _GUTTER_WIDTH + len(eighths))
    buffer.characters[region], buffer.foreground[region] = _EIGHTH_BLOCKS[fills], color
    buffer.paste_buffer(0, 0, draw_y_axis(y_axis, _GUTTER_WIDTH, plot_height, unit="%"))
    buffer.write(plot_height, _GUTTER_WIDTH - 1, Span("└", Color.BORDER))
    buffer.paste_buffer(plot_height, _GUTTER_WIDTH, draw_x_axis(Axis(0, bin_count * bin_size), len(eighths), 2))
    caption = "moves" if bin_size == 1 else f"moves (bins of {bin_size:,})"
    buffer.write(height - 1, max(_GUTTER_WIDTH + len(eighths) - len(caption), 0), Span(caption, Color.DIM))
    return buffer
