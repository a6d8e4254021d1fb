"""WTTE-RNN (Egil Martinsson, 2016): a recurrent network whose two outputs are a Weibull curve's alpha and beta."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

# Keras picks its backend as it is imported, and its own default is one that the extra does not install.
os.environ.setdefault("KERAS_BACKEND", "jax")

import jax
import keras
import numpy as np
from numpy.typing import NDArray

from hitherto.errors import InputError
from hitherto.kinds.time_to_event import likelihood
from hitherto.kinds.time_to_event.durations import Durations, Floats
from hitherto.kinds.time_to_event.estimators import Inputs, Sample, WeibullEstimator
from hitherto.kinds.time_to_event.sequences import step_for
from hitherto.spec.models import NetworkParams

BATCH = 128
# An epoch is a number of batches, so that the time to train does not grow with the rows.
BATCHES_IN_EPOCH = (20, 100)
MAX_VALIDATION_BATCHES = 64
SCALING_ROWS = 2048
PATIENCE = 5
UNTUNED_EPOCHS = 10
DROPOUT = 0.2

Tensors = tuple[NDArray, NDArray, NDArray]


class WeibullNetwork(WeibullEstimator):
    """Reads each row's sequence with a GRU or LSTM, and its features with a dense layer. Keeps only its weights."""

    params: NetworkParams
    epochs = UNTUNED_EPOCHS

    def tune(self, earlier: Sample, later: Sample) -> dict[str, float]:
        stopping = keras.callbacks.EarlyStopping(patience=PATIENCE, restore_best_weights=True)
        self._train(earlier, self.params.epochs, later, [stopping])
        self.epochs = stopping.best_epoch + 1
        return {"epochs": self.epochs}

    def fit(self, sample: Sample) -> None:
        self._train(sample, min(self.epochs, self.params.epochs), None, [])

    def parameters(self, inputs: Inputs) -> tuple[Floats, Floats]:
        outputs = self._in_batches(inputs, self._trained(inputs).predict_on_batch)
        log_alpha, log_beta = likelihood.log_parameters(outputs, self.mean_wait)
        return np.exp(log_alpha), np.exp(log_beta)

    def attributions(self, inputs: Inputs) -> Floats:
        """Each feature times the slope along it. The sequence's part is not told."""
        network = self._trained(inputs)

        def log_hazard(features: Any, batch: Tensors) -> Any:
            outputs = network((*batch[:2], features))
            log_alpha, log_beta = likelihood.log_parameters(outputs, self.mean_wait, jax.numpy)
            return (jax.numpy.exp(log_beta) * (np.log(self.horizon) - log_alpha)).sum()

        slope = jax.jit(jax.grad(log_hazard))
        return self._in_batches(inputs, lambda batch: batch[2] * slope(batch[2], batch))

    def _train(self, sample: Sample, epochs: int, later: Sample | None, callbacks: list[Any]) -> None:
        assert sample.inputs.sequences is not None
        random, rows = np.random.default_rng(self.params.seed), len(sample.durations)
        self.scaling = sample.inputs.sequences.scaling(np.sort(random.permutation(rows)[:SCALING_ROWS]))
        self.mean_wait = sample.durations.mean_wait
        resolution = self._in_form(sample.durations).resolution

        def loss(targets: Any, outputs: Any) -> Any:
            log_alpha, log_beta = likelihood.log_parameters(outputs, self.mean_wait, jax.numpy)
            return -likelihood.log_likelihood(targets[:, 0], targets[:, 1], log_alpha, log_beta, resolution, jax.numpy)

        network = self._build(sample.inputs)
        # The running mean of the weights is what is validated and kept: it is steadier than their last values.
        optimizer = keras.optimizers.AdamW(
            self.params.learning_rate, global_clipnorm=1, use_ema=True, ema_momentum=0.98
        )
        network.compile(optimizer, loss)
        averaging = keras.callbacks.SwapEMAWeights(swap_on_epoch=True)
        batches, checks = int(np.clip(rows // BATCH, *BATCHES_IN_EPOCH)), {}
        if later is not None:
            chosen = random.permutation(len(later.durations))[: MAX_VALIDATION_BATCHES * BATCH]
            checks = {"validation_data": self._examples(later, chosen), "validation_batch_size": len(chosen)}
        network.fit(
            self._shuffled(sample, random),
            steps_per_epoch=batches,
            epochs=epochs,
            callbacks=[averaging, *callbacks],
            shuffle=False,
            verbose=0,
            **checks,
        )
        self.weights = network.get_weights()

    def _build(self, inputs: Inputs) -> Any:
        if keras.backend.backend() != "jax":
            raise InputError(
                f'wtte_rnn runs on JAX, and Keras uses "{keras.backend.backend()}". Set KERAS_BACKEND=jax.'
            )
        layers, starts, units = keras.layers, keras.initializers, self.params.units
        # Every layer has a seed of its own, which leaves the global random state of the user's process alone.
        seeds = iter(range(self.params.seed * 100, self.params.seed * 100 + 100))

        def dense(values: Any) -> Any:
            layer = layers.Dense(units, "swish", kernel_initializer=starts.GlorotUniform(next(seeds)))
            return layer(layers.Dropout(DROPOUT, seed=next(seeds))(values))

        sequence, mask, features = (
            keras.Input(part.shape[1:], dtype=part.dtype.name) for part in self._batch(inputs, np.arange(1))
        )
        recurrent = {"gru": layers.GRU, "lstm": layers.LSTM}[self.params.cell](
            units,
            kernel_initializer=starts.GlorotUniform(next(seeds)),
            recurrent_initializer=starts.Orthogonal(seed=next(seeds)),
            seed=next(seeds),
        )
        # The mask ends here, with the sequence. Keras would warn that it is not passed on.
        recurrent.supports_masking = True
        hidden = dense(layers.Concatenate()([recurrent(sequence, mask=mask), dense(features)]))
        # Zero outputs start alpha at the mean wait and beta at 1.
        return keras.Model((sequence, mask, features), layers.Dense(2, kernel_initializer="zeros")(hidden))

    def _trained(self, inputs: Inputs) -> Any:
        network = self._build(inputs)
        network.set_weights(self.weights)
        return network

    def _batch(self, inputs: Inputs, rows: NDArray) -> Tensors:
        assert inputs.sequences is not None
        return *inputs.sequences.read(rows, self.scaling), inputs.matrix[rows].astype(np.float32)

    def _examples(self, sample: Sample, rows: NDArray) -> tuple[Tensors, NDArray, NDArray]:
        durations = self._in_form(sample.durations.take(rows))
        targets = np.column_stack([durations.days, durations.observed]).astype(np.float32)
        return self._batch(sample.inputs, rows), targets, sample.weights[rows].astype(np.float32)

    def _shuffled(self, sample: Sample, random: np.random.Generator) -> Iterator[tuple[Tensors, NDArray, NDArray]]:
        batches = -(-len(sample.durations) // BATCH)
        while True:
            for rows in np.resize(random.permutation(len(sample.durations)), (batches, BATCH)):
                yield self._examples(sample, rows)

    def _in_batches(self, inputs: Inputs, function: Any) -> Floats:
        """Every batch is filled to one size, so that a row's result is the same whichever rows come with it."""
        rows = len(inputs.matrix)
        batches = np.resize(np.arange(rows), (-(-rows // BATCH), BATCH))
        return np.concatenate([function(self._batch(inputs, batch)) for batch in batches], dtype=np.float64)[:rows]

    def _in_form(self, durations: Durations) -> Durations:
        """Dates as the middles of their days for the continuous form, or timestamps as whole steps for the discrete."""
        if self.params.likelihood == "continuous":
            return replace(durations, days=durations.midpoints, resolution=0.0)
        if self.params.likelihood == "discrete" and not durations.resolution:
            step = step_for(self.params, self.horizon).days
            return replace(durations, days=durations.days // step * step, resolution=step)
        return durations
