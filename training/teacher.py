"""Fine-tune a multilingual encoder, which is far too slow to ship, and let it label real text."""

from collections.abc import Iterator
from itertools import groupby
from random import Random

import numpy as np
import torch
from corpus import IGNORED, NAME, UNSURE, Record, labels_of, text_of
from torch import nn
from transformers import AutoModel, AutoTokenizer
from variants import TITLE

from lc_middleware_kit.detection._names.network import OUTSIDE, Tagger

ENCODER = "FacebookAI/xlm-roberta-base"
LAYERS, FROZEN = 8, 2
PLACES = 4  # a token may straddle a name's edge, so each of its first characters has its own scores
LONGEST = 300
BATCH = 1000  # characters
RATE = 8e-5


class Teacher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODER)
        self.encoder = AutoModel.from_pretrained(
            ENCODER,
            num_hidden_layers=LAYERS,
            add_pooling_layer=False,
            attention_probs_dropout_prob=0.0,
            hidden_dropout_prob=0.0,
        )
        for part in (self.encoder.embeddings, *self.encoder.encoder.layer[:FROZEN]):
            part.requires_grad_(False)
        self.head = nn.Linear(self.encoder.config.hidden_size, 3 * PLACES)

    def forward(self, texts: list[str]) -> torch.Tensor:
        """The scores of every character of the texts, end to end."""
        tokens = self.tokenizer(texts, padding=True, return_offsets_mapping=True, return_tensors="pt")
        offsets = tokens.pop("offset_mapping").tolist()
        with torch.autocast("cpu", torch.bfloat16):
            scores = self.head(self.encoder(**tokens).last_hidden_state).float().view(len(texts), -1, 3)
        rows = []
        for text, spans, row in zip(texts, offsets, scores, strict=True):
            places = [0] * len(text)
            for token, (start, end) in enumerate(spans):
                start -= 0 < start < end and text[start - 1] == " "  # a space goes with the next token
                places[start:end] = [token * PLACES + min(at, PLACES - 1) for at in range(end - start)]
            rows.append(row[places])
        return torch.cat(rows)

    def learn(self, records: list[Record], random: Random) -> None:
        examples = {text_of(record)[:LONGEST]: labels_of(record)[:LONGEST] for record in records}
        groups = list(by_length(list(examples)))
        random.shuffle(groups)
        optimizer = torch.optim.AdamW([each for each in self.parameters() if each.requires_grad], fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, RATE, len(groups), pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
        )
        for texts in groups:
            labels = torch.tensor([label for text in texts for label in examples[text]])
            optimizer.zero_grad()
            nn.functional.cross_entropy(self(texts), labels, ignore_index=IGNORED).backward()
            nn.utils.clip_grad_norm_(self.parameters(), 1)
            optimizer.step()
            schedule.step()

    @torch.no_grad()
    def chances(self, texts: list[str]) -> Iterator[tuple[str, np.ndarray]]:
        """Each text, with the chances of each label for each of its characters."""
        self.bfloat16()
        for group in by_length(texts):
            rows = self(group).softmax(1).split([len(text) for text in group])
            yield from zip(group, (row.numpy() for row in rows), strict=True)


def by_length(texts: list[str]) -> Iterator[list[str]]:
    group = []
    for text in sorted(texts, key=len):
        group.append(text)
        if len(group) * len(text) >= BATCH:
            yield group
            group = []
    if group:
        yield group


def label(texts: list[str], teacher: Teacher, draft: Tagger, random: Random) -> list[Record]:
    """Mark texts by the joint opinion of the teacher and a draft tagger, whose mistakes differ."""
    records, doubts = [], {}
    for text in texts:
        units = draft.read(text)
        chances = draft.tag(units)
        if chances[:, OUTSIDE].min() > 0.97:
            records.append([(text, "")])
        else:
            doubts[text] = np.repeat(chances, units.ends - units.starts, axis=0)
    random.shuffle(records)
    del records[len(doubts) :]  # plain sentences teach little
    return records + [marked(text, chances, doubts[text]) for text, chances in teacher.chances(list(doubts))]


def marked(text: str, first: np.ndarray, second: np.ndarray) -> Record:
    """Settle each stretch that either opinion takes for a name, or leave it open."""
    joint = np.sqrt((first + 1e-6) * (second + 1e-6))
    named = 1 - joint[:, OUTSIDE] / joint.sum(axis=1)
    is_guess = np.minimum(first[:, OUTSIDE], second[:, OUTSIDE]) < 0.5
    record = []
    for guessed, group in groupby(range(len(text)), is_guess.__getitem__):
        places = list(group)
        is_name, is_none = named[places].min() > 0.5, not guessed or named[places].max() < 0.3
        # A title after it, as in 「相場常務」, settles a doubt.
        is_name |= not is_none and named[places].min() > 0.2 and bool(TITLE.match(text, places[-1] + 1))
        record.append((text[places[0] : places[-1] + 1], "" if is_none else NAME if is_name else UNSURE))
    return record
