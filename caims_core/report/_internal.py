"""What our own adapters may use from this folder, beside its public names."""

from caims_core.report._analyses import section_of as section_of
from caims_core.report._analyses import terms_of as terms_of
from caims_core.report._charts import Chart as Chart
from caims_core.report._charts import over_time as over_time
from caims_core.report._charts import radar as radar
from caims_core.report._charts import timeline as timeline
from caims_core.report._charts import turn_point as turn_point
from caims_core.report._junit_analyses import comparison_cases as comparison_cases
from caims_core.report._junit_analyses import control_cases as control_cases
from caims_core.report._junit_analyses import slice_cases as slice_cases
from caims_core.report._parts import Part as Part
from caims_core.report._parts import parts_of as parts_of
from caims_core.report._parts import shown_part as shown_part
from caims_core.report._scores import gauges as gauges
from caims_core.report._templates import environment as environment
