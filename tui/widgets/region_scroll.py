"""A scrolling container whose children have explicit regions."""

from collections.abc import Mapping

from textual.containers import VerticalScroll
from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import Layout, WidgetPlacement
from textual.widget import Widget


class _RegionLayout(Layout):
    def __init__(self) -> None:
        self.regions: Mapping[Widget, Region] = {}

    def arrange(self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True) -> list[WidgetPlacement]:
        return [
            WidgetPlacement(region, NULL_OFFSET, NULL_SPACING, child)
            for child in children
            if (region := self.regions.get(child))
        ]


class RegionScroll(VerticalScroll, can_focus=False):
    """Absolute positions would not do: Textual ignores a widget's offset when it scrolls to it."""

    def __init__(self) -> None:
        self._region_layout = _RegionLayout()
        super().__init__()

    @property
    def layout(self) -> Layout:
        return self._region_layout

    def set_regions(self, regions: Mapping[Widget, Region]) -> None:
        """Put each child in its one of `regions`."""
        if regions != self._region_layout.regions:
            self._region_layout.regions = regions
            self.refresh(layout=True)
