"""The few operations that the network needs, with their derivatives."""

from collections.abc import Callable

import numpy as np


class Value:
    """An array, and the derivative of the loss by each of its numbers."""

    def __init__(self, numbers: np.ndarray) -> None:
        self.numbers = numbers.astype(np.float32, copy=False)
        self.gradient = np.zeros_like(self.numbers)


class Tape:
    """Does operations on values with a row for each item, and remembers them for `pass_back`."""

    def __init__(self) -> None:
        self._steps: list[tuple[Value, Value, Callable[[np.ndarray], np.ndarray]]] = []

    def pass_back(self) -> None:
        """Takes the gradient of the last result back to all that it was made from."""
        for result, source, derive in reversed(self._steps):
            source.gradient += derive(result.gradient)

    def _result(self, numbers: np.ndarray, *sources: tuple[Value, Callable[[np.ndarray], np.ndarray]]) -> Value:
        result = Value(numbers)
        self._steps += [(result, source, derive) for source, derive in sources]
        return result

    def dense(self, inputs: Value, layer: Value) -> Value:
        """The layer has a row of weights for each input, and then the biases."""
        weights, biases = layer.numbers[:-1], layer.numbers[-1]
        return self._result(
            inputs.numbers @ weights + biases,
            (inputs, lambda gradient: gradient @ weights.T),
            (layer, lambda gradient: np.vstack([inputs.numbers.T @ gradient, gradient.sum(axis=0)])),
        )

    def relu(self, value: Value) -> Value:
        return self._result(np.maximum(value.numbers, 0), (value, lambda gradient: gradient * (value.numbers > 0)))

    def add(self, first: Value, second: Value) -> Value:
        return self._result(first.numbers + second.numbers, (first, np.asarray), (second, np.asarray))

    def side_by_side(self, *values: Value) -> Value:
        """For values of one width."""

        def part(place: int) -> Callable[[np.ndarray], np.ndarray]:
            return lambda gradient: np.hsplit(gradient, len(values))[place]

        numbers = np.hstack([value.numbers for value in values])
        return self._result(numbers, *[(value, part(place)) for place, value in enumerate(values)])

    def take(self, value: Value, rows: np.ndarray) -> Value:
        return self._result(
            value.numbers.take(rows, axis=0),
            (value, lambda gradient: _combine(np.add, gradient, rows, len(value.numbers))),
        )

    def largest(self, messages: Value, receivers: np.ndarray, count: int) -> Value:
        """For each of `count` receivers, the largest of its messages in each column, and at least 0."""
        largest = _combine(np.maximum, messages.numbers, receivers, count)
        has_won = messages.numbers == largest.take(receivers, axis=0)
        return self._result(largest, (messages, lambda gradient: gradient.take(receivers, axis=0) * has_won))


def _combine(operation: np.ufunc, numbers: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    # NumPy is many times faster at this in one dimension.
    combined = np.zeros((numbers.shape[1], count), np.float32)
    for into, column in zip(combined, numbers.T, strict=True):
        operation.at(into, rows, column)
    return np.ascontiguousarray(combined.T)
