"""The list of algorithms that `gridq algorithms` prints."""

from rich.console import Console
from rich.text import Text

from gridq.engine.catalog import ALGORITHMS, group_algorithms, list_own_settings
from gridq.engine.settings.specs import format_flag


def print_algorithms() -> None:
    """Print each algorithm under its family: its name and summary, then its title, section and own flags."""
    console, name_width = Console(), max(map(len, ALGORITHMS)) + 2
    for family, algorithms in group_algorithms().items():
        console.print(Text(family, "bold"))
        for algorithm in algorithms:
            flags = " ".join(map(format_flag, list_own_settings(algorithm)))
            console.print(Text(f"  {algorithm.name:<{name_width}}{algorithm.summary}"), soft_wrap=True)
            details = f"{algorithm.title}, §{algorithm.section}  {flags}".rstrip()
            console.print(Text(f"  {'':<{name_width}}{details}", "dim"), soft_wrap=True)
    console.print(Text("Pass a name to --algo. The sections are Sutton and Barto's, 2nd edition.", "dim"))
