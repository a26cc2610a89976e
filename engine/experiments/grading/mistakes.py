"""The names of mistakes. They are public: `gridq check --json` prints them."""

from enum import StrEnum
from typing import NamedTuple


class Mistake(StrEnum):
    TERMINAL_BOOTSTRAP = "terminal-bootstrap"
    TRUNCATION_AS_TERMINAL = "truncation-as-terminal"
    MISSING_DISCOUNT = "missing-discount"
    MISPLACED_DISCOUNT = "misplaced-discount"
    WRONG_ENTRY = "wrong-entry"
    WRONG_SIGN = "wrong-sign"
    WRONG_STEP_SIZE = "wrong-step-size"
    WRONG_OLD_VALUE = "wrong-old-value"
    WRONG_NEXT_VALUE = "wrong-next-value"
    OTHER_ALGORITHM = "other-algorithm"
    HARD_CODED_SETTING = "hard-coded-setting"
    NO_UPDATE = "no-update"
    SKIPPED_UPDATE = "skipped-update"
    WRONG_STEP_COUNT = "wrong-step-count"
    BUFFER_NOT_RESET = "buffer-not-reset"
    LAST_VISIT = "last-visit"
    WRONG_RETURN = "wrong-return"
    WRONG_RATIO = "wrong-ratio"
    TRACE_NOT_DECAYED = "trace-not-decayed"
    TRACE_NOT_RESET = "trace-not-reset"
    TRACE_NOT_CUT = "trace-not-cut"
    MISSING_BASELINE = "missing-baseline"
    NO_PLANNING = "no-planning"
    ILLEGAL_ACTION = "illegal-action"
    WRONG_EXPLORATION = "wrong-exploration"
    BIASED_TIES = "biased-ties"
    NO_CONVERGENCE = "no-convergence"
    SUBOPTIMAL_POLICY = "suboptimal-policy"
    ERROR = "error"
    TIMEOUT = "timeout"
    UNKNOWN = "unknown"


class Finding(NamedTuple):
    mistake: Mistake
    message: str
    """One or more sentences."""
