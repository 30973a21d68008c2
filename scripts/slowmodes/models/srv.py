"""State-free reversible VAMPnets (Chen, Sidky and Ferguson 2019, section C)."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import nn

from slowmodes.config.model_registry import Capabilities
from slowmodes.data.folds import VALIDATION_FRACTION, sample_pair_starts
from slowmodes.data.frames import Frames
from slowmodes.errors import SlowmodesError
from slowmodes.models.batch import BatchEstimator
from slowmodes.numerics.covariance import CovarianceModel
from slowmodes.training import linear_fallback
from slowmodes.training.config import DEFAULT_CONFIG, InitializationConfig, StoppingConfig
from slowmodes.training.importance import compute_autocorrelation_importance
from slowmodes.training.initialization import compute_slow_axes, sample_separating_units
from slowmodes.training.network import (
    build_centred_layer,
    build_perceptron,
    evaluate_network,
    get_linear_layers,
    sample_random_layer,
    write_layer,
)
from slowmodes.training.quadratic import find_quadratic_modes
from slowmodes.training.state import TrainingState
from slowmodes.training.time_lagged import TimeLaggedDataset

LOSS_FLOOR = DEFAULT_CONFIG.srv.loss_floor


@dataclass(eq=False)
class SRV(BatchEstimator):
    """The functions of greatest autocorrelation, A(z) of Eq. 1, whatever their variance.

    The loss is Σ log(1.001 − λᵢ) over the eigenvalues of C_τ v = λ C₀ v for the network's outputs.
    For one mode it has the minimum of Eq. 17, −A(z), but keeps its slope near λ = 1. The modes
    come from all the data, slowest first, and are orthonormal over it. Unless held-out data shows
    the network to be better than TICA, they are TICA's.
    """

    capabilities = Capabilities(
        description="a state-free reversible VAMPnet (Chen, Sidky and Ferguson, J. Chem. Phys. "
        "150, 214114, 2019)",
        is_neural=True,
        selection_priority=1,
    )

    def _build_network(self, feature_count: int) -> nn.Sequential:
        return build_perceptron(feature_count, *self.hidden, self.n_modes)

    def _get_encoder(self) -> nn.Module:
        return self.network_

    def _get_stopping_config(self) -> StoppingConfig:
        stopping = self._config.srv.stopping
        return replace(stopping, tolerance=stopping.tolerance * self.n_modes)

    def _get_weight_decay(self) -> float:
        return self._config.srv.weight_decay

    def _get_auxiliary_output_count(self) -> int:
        return self._config.srv.auxiliary_outputs

    def _get_ridge(self, damping: float) -> float:
        return self._config.srv.ridge_factor * damping

    def _list_initializations(self, pairs: TimeLaggedDataset) -> list[InitializationConfig]:
        if (pairs.x == pairs.x[0]).all():
            raise SlowmodesError(
                "The features change in so few frames that training sees none of them. Choose "
                "features that vary, or give more frames."
            )
        config, quadratic = self._config.srv, self._config.quadratic
        candidates = [config.minibatch_initialization]
        if pairs.x.shape[1] <= config.max_lbfgs_inputs:
            candidates.append(config.lbfgs_initialization)
        modes = find_quadratic_modes(pairs, self.n_modes, quadratic) if self.hidden else None
        if modes is None:
            return candidates
        rng, width = np.random.default_rng(self.seed), self.hidden[0]
        units = modes.sample_curvature_units(int(quadratic.max_unit_fraction * width), rng)
        candidates[0] = replace(candidates[0], preset_units=units)
        if modes.is_steep:  # the other inputs' noise hides such a mode from every random unit
            units = modes.sample_gradient_units(width, rng)
            candidates.append(
                replace(config.lbfgs_initialization, random_unit_fraction=0, preset_units=units)
            )
        return candidates

    @torch.no_grad()
    def _initialize_weights(
        self, pairs: TimeLaggedDataset, candidate: InitializationConfig, rng: np.random.Generator
    ) -> None:
        """Set each layer by the slow directions of the layer before."""
        config, damping = self._config.sampled_units, candidate.damping
        inputs, covariances = pairs.x, pairs.input_covariances
        for depth, width in enumerate(self.hidden):
            random_count = 0 if depth else int(candidate.random_unit_fraction * width)
            units = [sample_random_layer(inputs.shape[1], random_count, 1.0, rng)]
            if not depth and candidate.preset_units is not None:
                units.append(candidate.preset_units)
            if count := width - sum(map(len, units)):
                axes = compute_slow_axes(
                    covariances, self._get_ridge(damping), self.n_modes, config
                )
                units.append(
                    sample_separating_units(inputs, pairs, axes, count, candidate.gain, rng, config)
                )
            write_layer(get_linear_layers(self.network_)[depth], np.vstack(units))
            inputs = evaluate_network(self.network_[2 * depth : 2 * depth + 2], inputs)
            covariances = pairs.compute_covariances(inputs)
        self._solve_output_layer(covariances, damping)

    @torch.no_grad()
    def _compute_hidden_covariances(self, pairs: TimeLaggedDataset) -> CovarianceModel:
        return pairs.compute_covariances(evaluate_network(self.network_[:-1], pairs.x))

    def _solve_output_layer(self, covariances: CovarianceModel, damping: float) -> None:
        """Set it to the leading eigenvectors for the last hidden layer's `covariances`."""
        layer = get_linear_layers(self.network_)[-1]
        vectors = covariances.solve_eigenproblem(self._get_ridge(damping))[1]
        vectors = vectors[:, : layer.out_features].T
        self._require_modes(len(vectors))
        write_layer(layer, build_centred_layer(vectors, covariances.mean))

    def _optimize_minibatches(
        self, training: TimeLaggedDataset, state: TrainingState, rng: np.random.Generator
    ) -> None:
        """Auxiliary outputs keep one mode's square from displacing a slower, unresolved mode."""
        damping, output_layer = state.damping, self.network_[-1]
        sample = training.draw_sample(self._config.srv.solve_size, rng)
        covariances = self._compute_hidden_covariances(sample)
        rank = len(covariances.solve_eigenproblem()[0])
        output_count = min(self.n_modes + self._get_auxiliary_output_count(), rank)
        layer = build_perceptron(len(covariances.mean), output_count)[0]
        self.network_[-1] = layer.to(self._device)
        self._solve_output_layer(covariances, damping)
        super()._optimize_minibatches(training, state, rng)
        self.network_[-1] = output_layer
        self._solve_output_layer(self._compute_hidden_covariances(sample), damping)

    def _compute_loss(self, pairs: TimeLaggedDataset, damping: float = 0.0) -> torch.Tensor:
        weight = get_linear_layers(self.network_)[-1].weight.double()
        outputs = evaluate_network(self.network_, pairs.x)
        ridge = self._get_ridge(damping) * weight @ weight.T
        _, instant, lagged = pairs.compute_covariance_tensors(outputs)
        return self._compute_criterion(instant + ridge, lagged)

    def _compute_batch_loss(self, now: torch.Tensor, later: torch.Tensor) -> torch.Tensor:
        z = self.network_(torch.cat([now, later])).double()
        z = z - z.mean(dim=0)
        return self._compute_criterion(z.T @ z, z.T @ z.roll(len(now), 0))

    def _compute_criterion(self, instant: torch.Tensor, lagged: torch.Tensor) -> torch.Tensor:
        """The loss as a function of C₀ and C_τ."""
        floor = self._config.srv.loss_floor
        return torch.logdet((1 + floor) * instant - lagged) - torch.logdet(instant)

    def _compute_importance(self, pairs: TimeLaggedDataset) -> np.ndarray:
        return compute_autocorrelation_importance(self.network_, pairs, self._config.importance)

    @torch.no_grad()
    def _finalize_modes(
        self,
        frames: Frames,
        training: TimeLaggedDataset,
        validation: TimeLaggedDataset,
        state: TrainingState,
    ) -> np.ndarray:
        config, rng = self._config.srv, np.random.default_rng(self.seed)
        spans = frames.get_pair_spans(self.lag)
        pairs = self._build_dataset(frames, sample_pair_starts(spans, config.final_solve_size, rng))
        pair_count = int(np.diff(spans).sum())
        sample = training.draw_sample(config.solve_size, rng)
        is_nonlinear = self._outperforms_tica(
            sample, validation, state.best_loss, pair_count / self.lag
        )
        if not is_nonlinear:
            linear_fallback.set_tica_weights(self.network_, pairs.input_covariances, self.n_modes)
        hidden = evaluate_network(self.network_[:-1], pairs.x)
        if is_nonlinear:
            self._solve_output_layer(pairs.compute_covariances(hidden), state.damping)
        if len(pairs) == pair_count:
            tensor = self.network_[-1](hidden)
            outputs, covariances = tensor.cpu().numpy(), pairs.compute_covariances(tensor)
        else:
            outputs = self._apply_network(self.network_, frames.points)
            covariances = frames.compute_covariances(outputs, self.lag)
        values, vectors = covariances.solve_eigenproblem()
        self._set_modes(outputs, covariances.mean, vectors)
        return values

    def _outperforms_tica(
        self,
        training: TimeLaggedDataset,
        validation: TimeLaggedDataset,
        validation_loss: float,
        duration: float,
    ) -> bool:
        """Whether `validation_loss` is significantly below TICA's. `duration` is in lag times."""
        config = self._config.fallback
        vectors = training.input_covariances.solve_eigenproblem()[1][:, : self.n_modes]
        if vectors.shape[1] < self.n_modes or not config.enabled:
            return True
        training_modes, validation_modes = (
            pairs.x @ pairs.to_tensor(vectors.astype(np.float32))
            for pairs in (training, validation)
        )
        _, instant, lagged = validation.compute_covariance_tensors(validation_modes)
        gain = self._compute_criterion(instant, lagged).item() - validation_loss
        if not np.isfinite(gain):  # one model's modes are constant over the validation pairs
            return bool(np.isfinite(validation_loss))
        margin = config.margin_errors / np.sqrt(validation.effective_size)
        training_duration = (1 - VALIDATION_FRACTION) * duration
        if not linear_fallback.has_excess_kurtosis(
            training_modes, training, training_duration, config
        ):
            outputs = evaluate_network(self.network_, validation.x)
            margin += config.gaussian_margin_errors * linear_fallback.estimate_standard_error(
                validation_modes, outputs, validation, VALIDATION_FRACTION * duration
            )
        return bool(gain > margin)
