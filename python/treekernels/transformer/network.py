"""Running a model: from texts to token ids, to windows in batches, to vectors."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import TypeAlias

import numpy as np

from treekernels.running import map_in_threads
from treekernels.transformer import files
from treekernels.transformer.pooling import POOLINGS, Vectors, unit_length

# Small batches stay in the processor's cache, and let Ctrl-C through.
_TOKENS_PER_BATCH = 512
# So many batches for each thread are under way at a time.
_BATCHES_PER_ROUND = 32

Advance: TypeAlias = Callable[[int], object]


def load_network(folder: Path, name: str) -> "Network":
    path = files.network_of(folder, name)
    watched = (path, *folder.glob("*.json"), *folder.glob("*Pooling/config.json"))
    return _load(folder, path, max(file.stat().st_mtime_ns for file in watched))


@lru_cache(maxsize=4)
def _load(folder: Path, path: Path, written: int) -> "Network":
    return Network(folder, path)


class Network:
    """A loaded model. Each batch runs on one thread, so there is no pool for a fork to lose."""

    def __init__(self, folder: Path, path: Path) -> None:
        self.settings = files.settings_of(folder)
        rules = files.read_json(folder / "tokenizer.json") | {"truncation": None, "padding": None}
        self.fingerprint = files.fingerprint_of(path, rules, self.settings)

        # ONNX Runtime would otherwise report its use to its makers.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        runtime, tokenizers = files.library("onnxruntime"), files.library("tokenizers")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        try:
            tokenizer = tokenizers.Tokenizer.from_str(json.dumps(rules))
            self._session = runtime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # The two libraries' errors have no other class in common.
            raise ValueError(f"the embedding model in {folder} is damaged: {error}") from error
        # From version 1 on, a tokenizer must be compiled.
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

        self._inputs = [given.name for given in self._session.get_inputs()]
        states = [given.name for given in self._session.get_outputs() if len(given.shape) == 3]
        known = {"input_ids", "attention_mask", "token_type_ids", "position_ids"}
        if not states or states[0] == "logits" or not known >= set(self._inputs):
            raise ValueError(f"the model in {folder} gives no vector for each token of a text")
        self._output = states[0]
        framed, [probe, *_] = self._tokenizer.encode("a").ids, (plain := self._ids("a"))
        at = framed.index(probe)
        self._opening, self._closing = framed[:at], framed[at + len(plain) :]
        self.width: int = self._run([framed])[0].shape[1]
        self.text_width = self.width * len(self.settings.poolings)

    def text_vectors(self, texts: Sequence[str], threads: int, advance: Advance) -> Vectors:
        """A long text has the mean of its windows, which are of equal length."""
        sequences = [self._ids((self.settings.prompt + text).strip()) for text in texts]
        vectors = np.zeros((len(texts), self.text_width), np.float32)
        for row, _, share, states in self._states(sequences, threads, advance):
            vectors[row] += share * self._pooled(states)
        return unit_length(vectors) if self.settings.normalizes else vectors

    def sentence_vectors(
        self, sentences: Sequence[Sequence[str]], threads: int, advance: Advance
    ) -> tuple[Vectors, list[Vectors]]:
        """Each sentence's pooled vector, and for each word the mean of its tokens, or 0."""
        # To some tokenizers, the space before a word is part of it.
        ids_of = {word: self._ids(f" {word}") for word in set(chain.from_iterable(sentences))}
        pieces = [list(map(ids_of.__getitem__, words)) for words in sentences]
        sequences = [list(chain.from_iterable(words)) for words in pieces]
        wholes = np.zeros((len(sentences), self.text_width), np.float32)
        vectors = [np.zeros((len(words), self.width), np.float32) for words in sentences]
        lengths = [np.fromiter(map(len, words), np.intp) for words in pieces]
        owners = [np.repeat(np.arange(len(counts)), counts) for counts in lengths]
        for row, start, share, states in self._states(sequences, threads, advance):
            wholes[row] += share * self._pooled(states)
            inner = states[len(self._opening) : len(states) - len(self._closing)]
            words, firsts = np.unique(owners[row][start : start + len(inner)], return_index=True)
            if len(words):
                vectors[row][words] += np.add.reduceat(inner, firsts) / lengths[row][words, None]
        return wholes, vectors

    def _pooled(self, states: Vectors) -> Vectors:
        return np.concatenate([POOLINGS[name][1](states) for name in self.settings.poolings])

    def _ids(self, text: str) -> list[int]:
        text = text.lower() if self.settings.lowercases else text
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False).ids
        return ids

    def _states(
        self, sequences: list[list[int]], threads: int, advance: Advance
    ) -> Iterator[tuple[int, int, float, Vectors]]:
        """For each window: its sequence, its start, its share of the sequence, and its states."""
        room = self.settings.window - len(self._opening) - len(self._closing)
        windows = []
        for row, ids in enumerate(sequences):
            count = max(1, -(-len(ids) // room))
            cuts = pairwise(len(ids) * part // count for part in range(count + 1))
            windows += [(stop - start, row, start, 1 / count) for start, stop in cuts]
        batches: list[list[tuple[int, int, int, float]]] = []
        for window in sorted(windows, reverse=True):
            if not batches or (len(batches[-1]) + 1) * (batches[-1][0][0] + 2) > _TOKENS_PER_BATCH:
                batches.append([])
            batches[-1].append(window)

        def run(batch: list[tuple[int, int, int, float]]) -> list[Vectors]:
            inner = (sequences[row][start : start + length] for length, row, start, _ in batch)
            return self._run([self._opening + ids + self._closing for ids in inner])

        for first in range(0, len(batches), step := threads * _BATCHES_PER_ROUND):
            some = batches[first : first + step]
            is_shared = threads > 1 and len(some) > 1
            outputs = map_in_threads(run, some, threads) if is_shared else map(run, some)
            for batch, states in zip(some, outputs, strict=True):
                for (_, row, start, share), window_states in zip(batch, states, strict=True):
                    yield row, start, share, window_states
                advance(sum(start == 0 for _, _, start, _ in batch))

    def _run(self, windows: list[list[int]]) -> list[Vectors]:
        """A model without special tokens gets one masked token for an empty text."""
        lengths = np.array(list(map(len, windows)))
        mask = np.arange(max(1, lengths.max())) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = list(chain.from_iterable(windows))
        inputs = {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int64),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(mask.shape, np.int64)[1],
        }
        [states] = self._session.run([self._output], {name: inputs[name] for name in self._inputs})
        return [row[: max(1, length)] for row, length in zip(states, lengths, strict=True)]
