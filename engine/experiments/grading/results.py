"""The result of a check. It holds only plain values, so that a process can send it."""

from dataclasses import KW_ONLY, dataclass

from gridq.engine.experiments.grading.mistakes import Mistake


@dataclass(frozen=True)
class CheckResult:
    file: str
    mistake: Mistake | None
    message: str
    _: KW_ONLY
    details: tuple[tuple[str, str], ...] = ()
    """Labeled lines that show the evidence."""
    command: str | None = None
    """Opens the app on what was found."""

    @property
    def passed(self) -> bool:
        return self.mistake is None

    def __str__(self) -> str:
        lines = [*self.details, *[("Open", self.command)] * bool(self.command)]
        return "\n".join([f"{self.file}: {self.mistake or 'passed'}. {self.message}", *(f"{a}: {b}" for a, b in lines)])


@dataclass(frozen=True)
class LearnerResult(CheckResult):
    step: int | None = None
    """The first wrong step, counted from 1."""
    transition: str | None = None
    entry: str | None = None
    """The entry of the table that is wrong."""
    expected: float | None = None
    written: float | None = None
