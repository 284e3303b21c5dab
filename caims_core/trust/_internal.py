"""What our own adapters may use from this folder, beside its public names."""

from caims_core.trust._comparison import comparison_of as comparison_of
from caims_core.trust._confusion import Confusion as Confusion
from caims_core.trust._confusion import confusion_of as confusion_of
from caims_core.trust._confusion import is_usable as is_usable
from caims_core.trust._controls import Cell as Cell
from caims_core.trust._controls import cells_of as cells_of
from caims_core.trust._controls import check_on as check_on
from caims_core.trust._controls import checks_of as checks_of
from caims_core.trust._controls import result_of as result_of
from caims_core.trust._controls import tally_by_kind as tally_by_kind
from caims_core.trust._failure_rate import FailureRate as FailureRate
from caims_core.trust._failure_rate import Group as Group
from caims_core.trust._failure_rate import failure_rate as failure_rate
from caims_core.trust._failure_rate import too_few_labels as too_few_labels
from caims_core.trust._regression import RegressionLimits as RegressionLimits
from caims_core.trust._runs import Run as Run
from caims_core.trust._runs import paired_groups as paired_groups
from caims_core.trust._sample import draw as draw
from caims_core.trust._sample import halves as halves
from caims_core.trust._sample import lot as lot
from caims_core.trust._suite import interactions_in as interactions_in
from caims_core.trust._trial import LabelledRows as LabelledRows
from caims_core.trust._validation import labelled as labelled
from caims_core.trust._validation import rows_of as rows_of
from caims_core.trust._validation import validation_of as validation_of
