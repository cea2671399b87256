"""The optional sentence model, which compares meanings. It runs here, from files in a folder."""

import os
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from app.formats.errors import FormatError

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
_MAX_TOKENS = 128
_REMEMBERED_TEXTS = 10_000


class SentenceModel:
    def __init__(self, folder: Path) -> None:
        # ONNX Runtime reports its use to its maker unless this is set before it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        tokenizer, network = (str(folder / file) for file in FILES)
        self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        settings = Tokenizer.from_file(tokenizer)
        settings.padding, settings.truncation = None, Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = settings.compile()
        self._vectors: LRUCache[str, NDArray[np.float32]] = LRUCache(_REMEMBERED_TEXTS)
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each text."""
        return np.stack([self._vector(text) for text in texts])

    def _vector(self, text: str) -> NDArray[np.float32]:
        # One text at a time: a quantised model's result depends on what else is in its batch.
        with self._lock:
            if text not in self._vectors:
                ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
                inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
                mean = self._session.run(None, inputs)[0][0].mean(axis=0)
                self._vectors[text] = mean / np.linalg.norm(mean)
            return self._vectors[text]


@cache
def load_sentence_model(folder: Path) -> SentenceModel:
    if missing := [file for file in FILES if not (folder / file).is_file()]:
        raise FormatError(
            f"The sentence model's folder lacks {missing[0]}. Run `masterymap courses download-model FOLDER`."
        )
    try:
        return SentenceModel(folder)
    except ImportError:
        raise FormatError("The sentence model needs `pip install 'masterymap[sentences]'`.") from None


def download_sentence_model(folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    try:
        for file in FILES:
            hf_hub_download(REPOSITORY, file, local_dir=folder)
    except OSError as error:
        raise FormatError(f"{REPOSITORY} could not be fetched from Hugging Face: {error}") from None
