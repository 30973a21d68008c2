"""The record of one biased or unbiased run."""

from slowmodes.io.records import Record

TIME_COLUMN, BIAS_COLUMN = "time (ps)", "metad.rbias"


class SamplingRun(Record):
    """The time series of one run.

    Attributes
    ----------
    columns
        One value per frame: the time in ps, "phi" and "psi" in radians and, if the run is biased,
        the collective variable "mode1" and the reweighting bias in kJ/mol.
    seconds
        Wall-clock time of the integration.
    temperature_k
        Temperature of the thermostat in K.
    """

    columns: dict[str, list[float]]
    seconds: float
    temperature_k: float
