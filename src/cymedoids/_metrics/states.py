"""Sequences of states, such as life courses or DNA, for optimal matching and Hamming."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from itertools import chain, product
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances
from cymedoids._metrics.base import Metric, declared_numbers
from cymedoids._metrics.columns import is_missing
from cymedoids._metrics.frames import column_names, is_table, read_rows, records_as_table
from cymedoids._metrics.strings import only_column
from cymedoids._metrics.warping import padded
from cymedoids._validation import (
    check_number,
    check_shape,
    has_masked_rows,
    is_masked_array,
    is_sparse,
)
from cymedoids.state import Stored

GAP = -1  # the code of a missing state, and of the places after a sequence's end


def read_sequences(data: Any, argument: str) -> list[Any]:
    """Strings, whose states are their letters, or lists of states."""
    if is_sparse(data):
        raise TypeError(f"sequences of states cannot be sparse; pass {argument}.toarray()")
    if is_table(data) and len(column_names(data)) > 1:
        sequences = read_rows(data, argument)[1].tolist()
    elif has_masked_rows(data) or is_masked_array(data):
        sequences = [row.tolist() for row in data]  # which has None where they are masked
    else:
        sequences = only_column(data, argument)
    check_shape(argument, (len(sequences), 1))
    if set(map(type, sequences)) <= {str, list, tuple}:
        return list(sequences)
    for row, sequence in enumerate(sequences):
        if isinstance(sequence, bytes):
            sequences[row] = sequence.decode("latin-1")
        elif hasattr(sequence, "tolist") and np.ndim(sequence):
            sequences[row] = sequence.tolist()
        elif not isinstance(sequence, str | list | tuple):
            what = "missing" if is_missing(sequence) else f"{sequence!r:.60}"
            raise ValueError(
                f"{argument}[{row}] is {what}, but must be a string or a list of states"
            )
    return list(sequences)


@dataclass
class Alphabet(Stored):
    """Numbers the states. A new one is an error if it is `closed`, and else differs from all."""

    states: list[Any] = field(default_factory=list)
    closed: bool = False

    def encode(self, sequences: list[Any], argument: str, learn: bool) -> NDArray[np.int32]:
        """By sequence and step."""
        lengths = np.fromiter(map(len, sequences), np.intp, len(sequences))
        distinct, positions = _distinct_states(sequences, argument)
        present = [state for state in distinct if not (is_missing(state) or state == "")]
        code_of = {state: code for code, state in enumerate(self.states)}
        new = [state for state in present if state not in code_of]
        kinds = {isinstance(state, str) for state in self.states}
        if new and (self.closed or (kinds and isinstance(new[0], str) not in kinds)):
            row = np.searchsorted(
                lengths.cumsum(), np.argmax(positions == distinct.index(new[0])), "right"
            )
            raise ValueError(
                f"{argument}[{row}] has the state {new[0]!r:.60}, which is not among the known "
                f"ones: {self.states!r:.200}"
            )
        code_of |= {state: len(self.states) + number for number, state in enumerate(new)}
        if learn:
            self.states += new
        steps = np.array([code_of.get(state, GAP) for state in distinct], np.int32).take(positions)
        if lengths.min() == lengths.max() > 0:
            return steps.reshape(len(sequences), -1)
        codes = np.full((len(sequences), max(lengths.max(), 1)), GAP, np.int32)
        codes[np.arange(codes.shape[1]) < lengths[:, None]] = steps
        return codes


def _distinct_states(sequences: list[Any], argument: str) -> tuple[list[Any], NDArray[Any]]:
    """The different states and, for the steps of all sequences in turn, positions among them."""
    if all(issubclass(kind, str) for kind in set(map(type, sequences))):
        letters = np.frombuffer("".join(sequences).encode("utf-32-le", "surrogatepass"), "<u4")
        letters = letters.astype(np.intp)
        is_used = np.bincount(letters, minlength=1) > 0
        return list(map(chr, np.flatnonzero(is_used))), (is_used.cumsum() - 1).take(letters)
    steps = list(chain.from_iterable(sequences))
    try:
        position_of = {state: position for position, state in enumerate(dict.fromkeys(steps))}
    except TypeError:
        state = next(state for state in steps if not isinstance(state, Hashable))
        raise TypeError(
            f"a state must be a single value, but {argument} has {state!r:.60}"
        ) from None
    return list(position_of), np.fromiter(map(position_of.__getitem__, steps), np.intp, len(steps))


def rows_of_each_state(data: Any) -> NDArray[np.intp]:
    """A metric's `landmarks`."""
    codes = Alphabet().encode(read_sequences(data, "data"), "data", learn=True)
    return np.unique(np.unique(codes, return_index=True)[1] // codes.shape[1])


class MatchingMetric(Metric):
    """A row is a sequence of codes, padded with NaN."""

    def __init__(self, name: str, substitution: Any = 2, **parameters: Any) -> None:
        super().__init__(name)
        self.alphabet, self.is_fitted = Alphabet(), False
        if isinstance(substitution, Real):
            self.parameters = declared_numbers(name, parameters | {"substitution": substitution})
            return
        cost_of = _costs_by_pair(substitution)
        self.alphabet = Alphabet(list(dict.fromkeys(chain.from_iterable(cost_of))), closed=True)
        table = [_cost(cost_of, *pair) for pair in product(self.alphabet.states, repeat=2)]
        self.parameters = np.append(declared_numbers(name, parameters), table)

    def read(self, data: Any, argument: str) -> NDArray[np.float32]:
        rows = self._encode(data, argument)
        self.is_fitted = True
        return rows

    def read_pair(self, X: Any, Y: Any) -> tuple[Any, Any]:
        return self._encode(X, "X"), self.read(Y, "Y")

    def _encode(self, data: Any, argument: str) -> NDArray[np.float32]:
        sequences = read_sequences(records_as_table(data, 2 if self.is_fitted else None), argument)
        if not self.is_fitted:
            _refuse_separators(sequences, argument)
        elif isinstance(sequences[0], str) and any(len(str(s)) > 1 for s in self.alphabet.states):
            raise ValueError(
                f"{argument}[0] is a string, but the fitted states are not letters; pass a list of "
                "states for each sequence, or [sequence] for one"
            )
        codes = self.alphabet.encode(sequences, argument, learn=not self.is_fitted)
        if (is_gap := (codes[:, :-1] == GAP) & (codes[:, 1:] != GAP)).any():
            row, step = np.argwhere(is_gap)[0]
            raise ValueError(
                f"{argument}[{row}] has no state at step {step}. Missing values may only pad the "
                "end of a sequence; fill the others, perhaps with a state such as 'unknown'"
            )
        return np.where(codes == GAP, np.float32(np.nan), codes.astype(np.float32))

    def landmarks(self, part: Any) -> NDArray[np.intp]:
        return rows_of_each_state(part)

    def distances(self, points: Any, candidates: Any | None, n_threads: int) -> Distances:
        if candidates is not None:
            width = max(points.shape[1], candidates.shape[1])
            points, candidates = padded(points, width), padded(candidates, width)
        return Distances.of_features(
            Call(n_threads), points, candidates, self.name, self.parameters
        )


def _refuse_separators(sequences: list[Any], argument: str) -> None:
    """In "work-work-school" the states are words, and its letters would give other distances."""
    for separator in "-,;|> ":
        if all(isinstance(each, str) for each in sequences) and (
            2 * sum(separator in each.strip(separator) for each in sequences) > len(sequences)
        ):
            raise ValueError(
                f"the strings in {argument} seem to list states with {separator!r} between them. "
                f"Pass text.split({separator!r}) or, if each letter is a state, list(text)"
            )


def _costs_by_pair(table: Any) -> dict[tuple[Any, Any], Any]:
    """From a dict by pair, a dict of dicts, a labelled frame, or an array by number."""
    if hasattr(table, "iloc"):
        table = table.to_dict("index")
    if isinstance(table, Mapping) and all(isinstance(row, Mapping) for row in table.values()):
        table = {(one, other): cost for one, row in table.items() for other, cost in row.items()}
    elif not isinstance(table, Mapping) and np.ndim(table) == 2:
        table = dict(np.ndenumerate(np.asarray(table)))
    if not (isinstance(table, Mapping) and table) or any(
        not isinstance(pair, tuple) or len(pair) != 2 for pair in table
    ):
        raise TypeError(
            "substitution must be a number, a dict by pair of states, a dict of dicts, a frame "
            f"with the states as its index and columns, or a square array; not {table!r:.60}"
        )
    return dict(table)


def _cost(cost_of: dict[tuple[Any, Any], Any], one: Any, other: Any) -> float:
    """A pair may be given in one order alone."""
    name = f"substitution[{one!r}, {other!r}]"
    there = cost_of.get((one, other), cost_of.get((other, one), 0 if one == other else None))
    if there is None:
        raise ValueError(f"{name} is missing; every pair of states needs a cost")
    cost, back = check_number(name, there, 0, 1e18), cost_of.get((other, one), there)
    if one == other and cost != 0:
        raise ValueError(f"{name} is {there}, but a state costs 0 against itself")
    if not np.isclose(cost, back, 1e-6, 0):
        raise ValueError(f"{name} is {there}, but {back} the other way; costs must be symmetric")
    return float(cost + back) / 2
