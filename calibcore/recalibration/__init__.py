"""Maps from a model's probabilities to better ones: fit, compare, save and apply them."""

from calibcore.recalibration.comparison import Comparison, compare_recalibrators
from calibcore.recalibration.cross_fitting import held_out_probabilities
from calibcore.recalibration.fitting import fit_recalibrator
from calibcore.recalibration.methods import METHODS
from calibcore.recalibration.recalibrator import Recalibrator, load_recalibrator
from calibcore.recalibration.result import Failure, Result

__all__ = [
    "METHODS",
    "Comparison",
    "Failure",
    "Recalibrator",
    "Result",
    "compare_recalibrators",
    "fit_recalibrator",
    "held_out_probabilities",
    "load_recalibrator",
]
