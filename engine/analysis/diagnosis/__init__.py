"""Why a result falls short: where it goes wrong, the cause, and settings that would fix it."""

from gridq.engine.analysis.diagnosis.base import Cause, Diagnosis
from gridq.engine.analysis.diagnosis.discount import diagnose_solution
from gridq.engine.analysis.diagnosis.learning import diagnose_run

__all__ = ["Cause", "Diagnosis", "diagnose_run", "diagnose_solution"]
