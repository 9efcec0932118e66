"""Train the network that `Tagger` runs."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import torch
from corpus import IGNORED, Record, labels_of, text_of
from torch import nn
from torch.nn import functional

from lc_middleware_kit.detection._morphemes import parts_of_speech
from lc_middleware_kit.detection._names.features import LONGEST, SHAPES, STRETCHES, Reader
from lc_middleware_kit.detection._names.lexicon import lexicon
from lc_middleware_kit.detection._names.network import evidence, numbered

WIDTH = 64
VECTOR_WIDTH = 24
DILATIONS = (1, 2, 4, 8, 1, 2)
BATCH = 2000  # units
RATE = 4e-3
DROP = 0.05
GAP = -2  # the label of the rows between two records


class Network(nn.Module):
    def __init__(self, vectors: list[np.ndarray], units: int, tags: int) -> None:
        super().__init__()
        self.evidence = torch.from_numpy(evidence(lexicon().profiles))
        # Each language's vectors have their own columns, and so their own projection.
        self.vectors = torch.block_diag(*map(torch.from_numpy, vectors)).float()
        self.projection = nn.Linear(self.vectors.shape[1], VECTOR_WIDTH, bias=False)
        self.input = nn.Linear(STRETCHES * self.evidence.shape[1] + 2 * VECTOR_WIDTH, WIDTH, bias=False)
        self.units, self.shapes, self.grammar = (nn.Embedding(size, WIDTH) for size in (units, SHAPES, tags))
        for embedding in (self.units, self.shapes, self.grammar):
            nn.init.normal_(embedding.weight, std=0.02)
        self.layers = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in DILATIONS)
        self.output = nn.Linear(WIDTH, 3)

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        """Score a batch: records end to end, with gaps between them that are kept at zero."""
        labels, units, shapes, grammar = batch[:, :4].T
        present = (labels != GAP)[:, None].float()
        rows, places = (batch[:, -2:] * _kept(len(batch), 2, chance=0.1)).unique(return_inverse=True)
        vectors = functional.embedding(places, self.projection(self.vectors[rows])).flatten(1)
        known = torch.cat([functional.embedding(batch[:, 4:-2], self.evidence).flatten(1), vectors], 1)
        state = self.input(_dropout(known)) + self.shapes(shapes)
        state = state + self.units(units * _kept(len(batch), chance=0.15))
        state = (state + self.grammar(grammar * _kept(len(batch), chance=0.1))) * present
        for step, layer in zip(DILATIONS, self.layers, strict=True):
            seen = _dropout(state).bfloat16()
            taps = torch.cat([seen.roll(step, 0), seen, seen.roll(-step, 0)], 1)
            state = torch.addcmul(state, layer(taps).relu(), present)
        return self.output(state)

    def arrays(self) -> dict[str, np.ndarray]:
        tensors = {
            "vectors": (self.projection(self.vectors) * 16).round() / 16,  # this halves the file
            "input": self.input.weight.T,
            "units": self.units.weight,
            "shapes": self.shapes.weight,
            "grammar": self.grammar.weight,
            "kernels": torch.stack([layer.weight.T for layer in self.layers]),
            "biases": torch.stack([layer.bias for layer in self.layers]),
            "output": self.output.weight.T,
            "prior": self.output.bias,
        }
        return {name: tensor.detach().half().contiguous().numpy() for name, tensor in tensors.items()}


def _kept(*shape: int, chance: float) -> torch.Tensor:
    return torch.rand(shape) > chance


def _dropout(rows: torch.Tensor) -> torch.Tensor:
    """Rows share a few masks, since drawing one for each would take longer than the layer itself."""
    masks = _kept(64, rows.shape[1], chance=DROP) / (1 - DROP)
    return rows * functional.embedding(torch.randint(64, rows.shape[:1]), masks)


def encode(record: Record, reader: Reader, vocabulary: np.ndarray) -> np.ndarray:
    """A row for each unit: its label, then its features. Rows for the gap follow."""
    units = reader.read(text_of(record)[:LONGEST])
    columns = [
        np.array(labels_of(record))[units.starts],
        numbered(vocabulary, units.hashes),
        units.shapes,
        units.grammar,
    ]
    rows = np.zeros((len(units.starts) + max(DILATIONS), 6 + STRETCHES), np.int64)
    rows[: len(units.starts)] = np.column_stack([*columns, units.profiles, units.vectors])
    rows[len(units.starts) :, 0] = GAP
    return rows


def batches(records: Iterator[Record], reader: Reader, vocabulary: np.ndarray) -> Iterator[torch.Tensor]:
    while True:
        rows, size = [], 0
        while size < BATCH:
            rows.append(encode(next(records), reader, vocabulary))
            size += len(rows[-1])
        yield torch.from_numpy(np.concatenate(rows))


def train(records: Iterator[Record], vectors: list[np.ndarray], steps: int) -> dict[str, np.ndarray]:
    """The arrays of a `Tagger`.

    Args:
        records: Endless training text.
        vectors: Each language's word vectors, in the order of the lexicon's rows.
        steps: The number of batches to learn from.
    """
    tags = sorted(set(parts_of_speech()))
    reader = Reader(lexicon(), tags)
    counts = Counter()
    for _ in range(15_000):
        counts.update(set(reader.read(text_of(next(records))[:LONGEST]).hashes.tolist()))
    vocabulary = np.array(sorted({0} | {unit for unit, _ in counts.most_common(4000)}), np.uint64)

    network = Network(vectors, len(vocabulary), len(tags) + 1)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, RATE, total_steps=steps, pct_start=0.05, anneal_strategy="linear", cycle_momentum=False
    )
    for _, batch in zip(range(steps), batches(records, reader, vocabulary), strict=False):
        with torch.autocast("cpu", torch.bfloat16):
            scores = network(batch)
        loss = functional.cross_entropy(scores.float(), batch[:, 0].clamp(min=IGNORED), ignore_index=IGNORED)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()
        schedule.step()
    tables = {"tags": np.array(tags), "vocabulary": vocabulary, "dilations": np.array(DILATIONS)}
    return network.arrays() | tables
