"""The sentence embedding model, run on one CPU thread."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from vouchline_shared.errors import VouchlineError
from vouchline_workflows.screening.settings import RankingSettings

__all__ = ["Embedder", "ModelUnavailable", "OnnxEmbedder", "Vector", "configured_embedder"]

Vector = NDArray[np.float32]

_VARIABLE = RankingSettings.variable("embedding_model")
_HUB_MODEL = "Xenova/all-MiniLM-L6-v2"
_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
# On this grid float16 stores a unit vector exactly, and float32 sums a dot product exactly in
# any order. So equal texts tie, wherever they stand in the index.
_GRID = 2048


class ModelUnavailable(VouchlineError):
    """The model can't be fetched or loaded."""


class Embedder(Protocol):
    def load(self) -> str:
        """Gets ready, and returns a fingerprint of the model. Raises ModelUnavailable."""

    def embed(self, text: str) -> Vector:
        """A unit vector. Called only after `load`, and from several threads."""


def configured_embedder() -> Embedder | None:
    """The model that the environment asks for. Nothing is fetched or loaded yet."""
    choice = RankingSettings().embedding_model or ""
    if choice.lower() == "off":
        return None
    return OnnxEmbedder(Path(choice).expanduser() if choice else None)


class OnnxEmbedder:
    """A mean-pooled ONNX sentence model from `folder`, or else all-MiniLM-L6-v2 from the hub."""

    _session: Any
    _encode: Callable[[str], Any]

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder

    def load(self) -> str:
        tokenizer, weights = _files_in(self._folder) if self._folder else _files_from_hub()
        try:
            self._encode = _encoder(tokenizer)
            self._session = _session(weights)
            self.embed("trial")
            return _fingerprint(tokenizer, weights)
        except Exception as error:  # Neither library has a base class for its errors.
            raise ModelUnavailable(
                f"the model in {weights.parent} can't be loaded: {_first_line(error)}"
            ) from error

    def embed(self, text: str) -> Vector:
        # One text at a time: a quantized model's output would depend on the rest of its batch.
        ids = np.array([self._encode(text).ids], np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        [tokens] = self._session.run(None, inputs)[0]
        pooled = np.atleast_2d(tokens).mean(axis=0)
        return np.asarray(np.round(pooled / np.linalg.norm(pooled) * _GRID) / _GRID, np.float32)


def _files_in(folder: Path) -> tuple[Path, Path]:
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        raise ModelUnavailable(
            f"{_VARIABLE} names {folder}, which is not a folder with {_TOKENIZER} and model.onnx"
        )
    return folder / _TOKENIZER, weights


def _files_from_hub() -> tuple[Path, Path]:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetch(name: str) -> Path:
        cached = try_to_load_from_cache(_HUB_MODEL, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(_HUB_MODEL, name))

    try:
        return fetch(_TOKENIZER), fetch(_WEIGHTS[0])
    except Exception as error:  # Errors of the hub client's HTTP library come through as they are.
        raise ModelUnavailable(
            f"{_HUB_MODEL} can't be downloaded ({type(error).__name__}); "
            f"set {_VARIABLE} to a folder that holds it, or to off"
        ) from error


def _encoder(path: Path) -> Callable[[str], Any]:
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(path)
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=_MOST_TOKENS)
    return tokenizer.compile().encode


def _session(weights: Path) -> Any:
    # Read once, as the runtime starts. Without it, official builds report usage over HTTPS.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])


def _fingerprint(*files: Path) -> str:
    digest = hashlib.sha256(f"{_MOST_TOKENS} {_GRID}".encode())
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:200] or type(error).__name__
