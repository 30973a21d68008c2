"""Every tuned number of the trainer, grouped by job.

Estimators read `DEFAULT_CONFIG` through their private `_config`, so it is no part of their stored
settings or `repr`. tests/benchmarks/ablation.py switches off each heuristic in turn, and
docs/training.md has the results.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class LoopConfig:
    """The training loop. Sizes count time-lagged pairs.

    Attributes
    ----------
    training_size, validation_size
        The most pairs that are drawn from the training blocks and from the held-out blocks.
    initialization_size
        Pairs on which initial weights are computed.
    first_sample_size, max_sample_size
        The range of the sample of an L-BFGS round.
    sample_growth, growth_threshold
        The sample grows by this factor after a round whose validation gain is under
        `growth_threshold` times its training gain.
    max_rounds
        Rounds after which training ends in any case.
    rollback
        Whether a round that raises the validation loss by more than the tolerance is undone.
    stop_at_convergence
        Whether a converged round on the whole training set counts as two stalled rounds.
    max_probe_size, probe_tolerance_fraction
        A training set of at most this size is probed by one L-BFGS step; training ends if that
        gains less than this fraction of the tolerance.
    checkpoint_seconds, progress_bar_seconds
        The interval between checkpoints, and the delay of the progress bar.
    """

    training_size: int = 1 << 17
    validation_size: int = 1 << 15
    initialization_size: int = 16_000
    first_sample_size: int = 2000
    max_sample_size: int = 16_000
    sample_growth: float = 1.5
    growth_threshold: float = 0.5
    max_rounds: int = 200
    rollback: bool = True
    stop_at_convergence: bool = True
    max_probe_size: int = 16_000
    probe_tolerance_fraction: float = 0.2
    checkpoint_seconds: float = 5.0
    progress_bar_seconds: float = 5.0


@dataclass(frozen=True)
class StoppingConfig:
    """Early stopping of one kind of model.

    Attributes
    ----------
    tolerance
        The least decrease of the validation loss that counts as progress.
    max_stalled_rounds
        Consecutive rounds without progress that end the training.
    overfitting_penalty
        The fraction of a round's training gain that is subtracted from its validation gain. An SRV
        that has fitted noise does no worse on held-out noise, so the validation loss is not enough.
    """

    tolerance: float
    max_stalled_rounds: int
    overfitting_penalty: float = 0.0


@dataclass(frozen=True, eq=False)
class InitializationConfig:
    """A candidate initialization, and the optimizer settings that go with it.

    Attributes
    ----------
    gain
        The scale of the initial pre-activations.
    iteration_count
        Optimizer steps in a round.
    damping
        Input directions of a layer with less variance than this are not amplified by L-BFGS.
    trial_round_count, trial_sample_size
        Rounds before the candidates are compared, and the pairs in their first sample.
    use_minibatches
        Whether a model with a deterministic loss is trained by SOAP, not L-BFGS.
    use_probe
        Whether a small training set is probed first (see `LoopConfig`).
    pretrain_encoder
        Whether the encoder starts from an SRV (for a VDE) or from Isomap (for a DPA).
    random_unit_fraction
        The fraction of an SRV's first layer that is random, for modes that TICA cannot see.
    preset_units : shape (n_units, n_features + 1)
        Units of that layer that were computed from the data.
    """

    gain: float
    iteration_count: int
    damping: float = 0.0
    trial_round_count: int = 0
    trial_sample_size: int = 600
    use_minibatches: bool = False
    use_probe: bool = False
    pretrain_encoder: bool = False
    random_unit_fraction: float = 0.0
    preset_units: np.ndarray | None = None


@dataclass(frozen=True)
class LbfgsConfig:
    """L-BFGS rounds on a fixed sample.

    Attributes
    ----------
    first_step
        The length of the first step, in preconditioned coordinates.
    precondition_inputs, precondition_gradients
        Whether each K-FAC factor is applied.
    min_gradient_damping
        The least damping of the gradients' factor, relative to its mean eigenvalue.
    extra_evaluations
        Loss evaluations that line searches may take beyond one for each iteration.
    """

    first_step: float = 0.1
    precondition_inputs: bool = True
    precondition_gradients: bool = True
    min_gradient_damping: float = 1e-2
    extra_evaluations: int = 5


@dataclass(frozen=True)
class SoapConfig:
    """The SOAP optimizer and its learning-rate schedule.

    Attributes
    ----------
    beta1, beta2
        Decay rates of the first and second moments.
    basis_interval, early_basis_steps
        Eigenbases are updated at this interval, and at each of the first `early_basis_steps` steps.
    max_basis_size
        A longer side of a weight matrix keeps its coordinate axes.
    warmup_steps, max_warmup_fraction
        The learning rate rises linearly over these steps, or this fraction of a short round.
    annealing_fraction
        The final fraction of a round, over which it falls linearly to zero.
    round_decay, rollback_decay_rounds
        Its factor from one round to the next, and the rounds that a rollback counts as.
    """

    beta1: float = 0.9
    beta2: float = 0.98
    basis_interval: int = 10
    early_basis_steps: int = 2
    max_basis_size: int = 256
    warmup_steps: int = 10
    max_warmup_fraction: float = 0.25
    annealing_fraction: float = 0.5
    round_decay: float = 0.8
    rollback_decay_rounds: int = 2


@dataclass(frozen=True)
class MinibatchConfig:
    """SOAP rounds of the SRV and the TAE.

    Attributes
    ----------
    batch_size, learning_rate
        Pairs in a step, and the peak learning rate of the first round.
    first_round_epochs, min_first_round_fraction
        The first round takes this many epochs, and at least this fraction of a full round's steps.
        Each later round doubles the steps until it is full.
    """

    batch_size: int = 256
    learning_rate: float = 0.03
    first_round_epochs: float = 0.5
    min_first_round_fraction: float = 0.125


@dataclass(frozen=True)
class ImportanceConfig:
    """Importance sampling of the pairs of an L-BFGS round, relative to a uniform weight of 1.

    Attributes
    ----------
    transition_weight, amplitude_weight
        For an SRV: the weights of a pair's squared change and squared value of the modes.
    norm_weight
        For a TAE: the weight of its squared distance from the mean.
    """

    transition_weight: float = 1.0
    amplitude_weight: float = 0.5
    norm_weight: float = 1.0


@dataclass(frozen=True)
class SampledUnitConfig:
    """An SRV's units that each separate two sampled frames.

    Attributes
    ----------
    enabled
        If false, such units are random.
    candidates_per_unit
        Pairs of frames from which each unit's pair is drawn.
    shrinkage_exponent
        Distances along a fast direction shrink by this power of its relative eigenvalue.
    """

    enabled: bool = True
    candidates_per_unit: int = 20
    shrinkage_exponent: int = 2


@dataclass(frozen=True)
class QuadraticConfig:
    """The search for slow quadratic functions, and the SRV units that are derived from them.

    Attributes
    ----------
    pairs_per_term, screened_pairs_per_term
        Effective pairs that each quadratic term needs, with all inputs and with the autocorrelated
        inputs alone. Fewer would be overfitted.
    screening_errors
        Standard errors by which a lagged covariance makes an input autocorrelated.
    max_exact_inputs, lanczos_steps
        With more inputs, this many Lanczos vectors replace the full basis, whose cost grows as the
        fourth power of the inputs.
    extra_functions, rank_exponent
        Functions kept beyond `n_modes`, weighted by this power of their relative eigenvalue. One
        that only approximates a hidden mode ranks below it.
    steep_threshold
        The mean |∇f|², relative to a pure quadratic of Gaussian inputs, above which f is steep.
    units_per_function, max_unit_fraction
        Curvature units for one function, and their largest fraction of the first layer.
    curvature_exponent, max_slope_fraction
        A direction gets units by this power of its curvature, and the linear slope at most this
        fraction.
    flatness_exponent
        A function that curves less than a pure quadratic loses units by this power of the ratio.
    unit_gain, unit_shift
        The gain of those units, and the range of their biases in standard deviations.
    """

    pairs_per_term: float = 10
    screened_pairs_per_term: float = 40
    screening_errors: float = 5
    max_exact_inputs: int = 24
    lanczos_steps: int = 30
    extra_functions: int = 3
    rank_exponent: int = 4
    steep_threshold: float = 25
    units_per_function: int = 12
    max_unit_fraction: float = 0.4
    curvature_exponent: int = 4
    max_slope_fraction: float = 0.15
    flatness_exponent: int = 3
    unit_gain: float = 1.2
    unit_shift: float = 1.5


@dataclass(frozen=True)
class FallbackConfig:
    """The test by which an SRV keeps its network or returns TICA's modes.

    Attributes
    ----------
    enabled
        If false, the network is always kept.
    margin_errors
        Standard errors of the validation loss by which the network must beat TICA.
    gaussian_margin_errors
        Further standard errors, of the difference, if TICA's modes look Gaussian.
    kurtosis_errors
        Standard errors of excess kurtosis above which they do not.
    """

    enabled: bool = True
    margin_errors: float = 2
    gaussian_margin_errors: float = 2
    kurtosis_errors: float = 3


@dataclass(frozen=True)
class SrvConfig:
    """The SRV and the modified TAE.

    Attributes
    ----------
    stopping
        Its tolerance is for each mode: 3% of a slow timescale.
    minibatch_initialization, lbfgs_initialization
        The candidates.
    max_lbfgs_inputs
        With more inputs, a random first layer resolves no fine structure and is not tried.
    loss_floor
        Keeps log(1 − λ) finite for a sample that holds no transition.
    ridge_factor
        The ridge of the output layer's eigenproblem, relative to the damping.
    weight_decay
        Of minibatch rounds.
    auxiliary_outputs
        Minibatch rounds train this many outputs beyond `n_modes`.
    solve_size, final_solve_size
        Pairs on which the output layer is solved around a minibatch round, and after training.
    """

    stopping: StoppingConfig = StoppingConfig(0.03, 2, overfitting_penalty=0.25)
    minibatch_initialization: InitializationConfig = InitializationConfig(
        gain=1.5,
        iteration_count=80,
        damping=1e-2,
        trial_sample_size=1000,
        use_minibatches=True,
        use_probe=True,
        random_unit_fraction=0.3,
    )
    lbfgs_initialization: InitializationConfig = InitializationConfig(
        gain=2.5, iteration_count=15, damping=1e-6, random_unit_fraction=1.0
    )
    max_lbfgs_inputs: int = 5
    loss_floor: float = 1e-3
    ridge_factor: float = 0.1
    weight_decay: float = 3e-3
    auxiliary_outputs: int = 2
    solve_size: int = 1 << 14
    final_solve_size: int = 1 << 16


@dataclass(frozen=True)
class TaeConfig:
    """The TAE.

    Attributes
    ----------
    stopping
        Fitting noise raises the validation error, so it needs no overfitting penalty.
    lbfgs_initialization
        For data whose states repeat.
    minibatch_initialization, candidate_count
        For other data, tried this many times.
    weight_decay
        Without it, weights grow a hundredfold where the decoder is flat, and the latent is ragged.
    """

    stopping: StoppingConfig = StoppingConfig(2e-3, 2)
    lbfgs_initialization: InitializationConfig = InitializationConfig(
        gain=1.0, iteration_count=30, damping=0.1, trial_round_count=2
    )
    minibatch_initialization: InitializationConfig = InitializationConfig(
        gain=1.0, iteration_count=160, trial_round_count=1, use_minibatches=True
    )
    candidate_count: int = 3
    weight_decay: float = 2e-5


@dataclass(frozen=True)
class VdeConfig:
    """The VDE.

    Attributes
    ----------
    stopping
        At λ = 0 the SRV's tolerance applies.
    srv_initialization, random_initialization, random_candidate_count
        The candidates, and how many times the random one is tried.
    latent_noise
        The standard deviation of the noise that is added to the latent.
    max_loss_values
        Pairs × features from which `loss_` is computed.
    """

    stopping: StoppingConfig = StoppingConfig(2e-3, 3, overfitting_penalty=0.25)
    srv_initialization: InitializationConfig = InitializationConfig(
        gain=1.0,
        iteration_count=20,
        damping=1e-3,
        trial_round_count=3,
        trial_sample_size=2000,
        pretrain_encoder=True,
    )
    random_initialization: InitializationConfig = InitializationConfig(
        gain=1.0, iteration_count=20, damping=1e-2, trial_round_count=2, trial_sample_size=2000
    )
    random_candidate_count: int = 3
    latent_noise: float = 0.1
    max_loss_values: int = 1 << 21


@dataclass(frozen=True)
class StochasticConfig:
    """Models whose loss draws noise: the DPA and the autoencoders that it is compared with.

    Attributes
    ----------
    stopping, initialization
        Early stopping, and the random candidate.
    batch_size, learning_rate
        Frames in a step, and the peak learning rate of the first round.
    weight_decay, lagged_weight_decay
        Keeps the latent smooth where no frame lies. With a lag most of the loss is irreducible, and
        the larger decay would outweigh the rest.
    """

    stopping: StoppingConfig = StoppingConfig(1e-3, 3)
    initialization: InitializationConfig = InitializationConfig(gain=1.0, iteration_count=200)
    batch_size: int = 128
    learning_rate: float = 0.02
    weight_decay: float = 2e-3
    lagged_weight_decay: float = 4e-5


@dataclass(frozen=True)
class DpaConfig:
    """The DPA.

    Attributes
    ----------
    initialization
        The Isomap candidate.
    lagged_random_candidates
        Further candidates with a random encoder, if there is a lag.
    isomap_size, isomap_neighbors
        Frames that Isomap embeds, and the neighbours of each.
    decoder_pretraining_steps
        Steps that fit the decoder to the pretrained encoder.
    max_noise_inputs, initial_noise_scale
        Noise inputs of each decoder layer, and the factor on their initial weights.
    smoothing
        Added to squared distances in training, as a fraction of the total variance.
    """

    initialization: InitializationConfig = InitializationConfig(
        gain=1.0, iteration_count=200, trial_round_count=1, pretrain_encoder=True
    )
    lagged_random_candidates: int = 1
    isomap_size: int = 1500
    isomap_neighbors: int = 7
    decoder_pretraining_steps: int = 100
    max_noise_inputs: int = 16
    initial_noise_scale: float = 0.2
    smoothing: float = 2e-4


@dataclass(frozen=True)
class DistillationConfig:
    """The small network that is exported to PLUMED.

    Attributes
    ----------
    hidden, gain
        Its layer widths, and the scale of its initial pre-activations.
    step_count, batch_size, learning_rate, weight_decay
        Of its one SOAP round.
    bin_count, density_exponent
        Frames are drawn by this power of their count in a histogram of each mode, since a bias acts
        on barriers, where few frames lie.
    """

    hidden: tuple[int, ...] = (12, 8)
    gain: float = 0.5
    step_count: int = 1500
    batch_size: int = 256
    learning_rate: float = 0.02
    weight_decay: float = 1e-6
    bin_count: int = 30
    density_exponent: float = -0.5


@dataclass(frozen=True)
class TrainingConfig:
    """All groups.

    Attributes
    ----------
    loop, lbfgs, soap, minibatch, importance
        The loop and its optimizers.
    sampled_units, quadratic, fallback
        The SRV's initialization, and its comparison with TICA.
    srv, tae, vde, stochastic, dpa, distillation
        The models.
    """

    loop: LoopConfig = LoopConfig()
    lbfgs: LbfgsConfig = LbfgsConfig()
    soap: SoapConfig = SoapConfig()
    minibatch: MinibatchConfig = MinibatchConfig()
    importance: ImportanceConfig = ImportanceConfig()
    sampled_units: SampledUnitConfig = SampledUnitConfig()
    quadratic: QuadraticConfig = QuadraticConfig()
    fallback: FallbackConfig = FallbackConfig()
    srv: SrvConfig = SrvConfig()
    tae: TaeConfig = TaeConfig()
    vde: VdeConfig = VdeConfig()
    stochastic: StochasticConfig = StochasticConfig()
    dpa: DpaConfig = DpaConfig()
    distillation: DistillationConfig = DistillationConfig()


DEFAULT_CONFIG = TrainingConfig()
