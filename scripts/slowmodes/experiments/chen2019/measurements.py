"""The records that the paper's claims, figures and report are made from.

`r_*` is an absolute linear correlation, and `eta_*` a correlation ratio.
"""

from typing import NamedTuple

from slowmodes.experiments.claims import Claim
from slowmodes.io.records import Record


class ModeAgreement(Record):
    """A network's latent z against the reference modes.

    Attributes
    ----------
    autocorrelation
        Of z, at the training lag.
    r_slowest
        Between z and the slowest mode.
    eta_slowest, eta_faster
        Of the slowest mode, and of the faster mode (θ or ψ), given z.
    """

    autocorrelation: float
    r_slowest: float
    eta_slowest: float
    eta_faster: float


class WalkStatistics(Record):
    """The quantities of the paper's section B that need no training, on whitened features.

    Attributes
    ----------
    total_variance, mean_radius
        σ²(x) and E[r].
    g_theta
        Generalized autocorrelation G(θ) of Eq. 33.
    loss_theta, loss_r, loss_bijective
        Loss bounds of Eq. 14 for the latents θ, r and the state itself.
    """

    total_variance: float
    mean_radius: float
    g_theta: float
    loss_theta: float
    loss_r: float
    loss_bijective: float


class WalkScatter(Record):
    """The `standard_deviation` of each statistic over `walk_count` independent walks."""

    walk_count: int
    standard_deviation: WalkStatistics


class BeltwayMeasurements(Record):
    """One beltway walk and the networks trained on it.

    Attributes
    ----------
    steps, lag
        Length of the walk and lag time, in steps.
    crossings
        Number of barrier crossings.
    timescales
        Exact timescales in steps, slowest first.
    loss_trained
        Loss of the trained TAE.
    walk
        Statistics of the walk.
    tae, srv
        Each network against the exact modes.
    """

    steps: int
    lag: int
    crossings: int
    timescales: list[float]
    loss_trained: float
    walk: WalkStatistics
    tae: ModeAgreement
    srv: ModeAgreement


class RingAgreement(ModeAgreement):
    """A latent z of ring features against the MSM's modes, and its dependence on the torsions.

    Attributes
    ----------
    eta_from_phi, eta_from_psi
        Of z, given φ or ψ.
    forecast_from_phi, forecast_from_psi
        Correlation ratio of the forecast E[x(t + lag) | z], given φ or ψ.
    """

    eta_from_phi: float
    eta_from_psi: float
    forecast_from_phi: float
    forecast_from_psi: float


class ReferenceMSM(Record):
    """The timescales in ps of the MSM's slowest mode (`slowest_ps`) and its ψ mode (`psi_ps`).

    `r_basin` is between the slowest mode and the indicator of φ > 0.
    """

    r_basin: float
    slowest_ps: float
    psi_ps: float


class AlanineMeasurements(Record):
    """One alanine dipeptide dataset and the models trained on it.

    Attributes
    ----------
    label, frames
        Description of the data, and its total number of frames.
    lag_ps
        Lag time in ps.
    transitions, positive_fraction
        Number of φ transitions, and fraction of the frames at φ > 0.
    msm
        The reference model.
    networks
        By equation and model, such as "eq18_tae".
    """

    label: str
    frames: int
    lag_ps: float
    transitions: int
    positive_fraction: float
    msm: ReferenceMSM
    networks: dict[str, RingAgreement]


class Timescale(NamedTuple):
    """A `value` and its standard `error` in ps; NaN where the data does not determine them."""

    value: float
    error: float


class PsiSummary(Record):
    """The ψ `timescales` of the data described by `label`.

    `protocol` names the simulation protocol, and is None for data from elsewhere.
    """

    label: str
    protocol: str | None
    timescales: dict[str, Timescale]


class TimescaleComparison(Record):
    """The `claims` about timescales, and the `psi` summary of each dataset, the analysed one first."""

    claims: list[Claim]
    psi: list[PsiSummary]


class SimulationCost(Record):
    """A protocol's speed in `ns_per_day` on this machine, and a `sentence` that reports it."""

    ns_per_day: float
    sentence: str
