"""Sentence vectors from an ONNX model, which is an optional extra."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.errors import InputError

_DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = ("tokenizer.json", "onnx/model.onnx")
_MOST_TOKENS = 256


def embed(texts: list[str]) -> NDArray[np.floating]:
    """Return the mean of each text's token vectors, scaled to length 1."""
    name = os.environ.get("STUDYPLATFORM_EMBEDDING_MODEL") or _DEFAULT_MODEL
    try:
        from huggingface_hub import hf_hub_download
        from onnxruntime import InferenceSession
        from tokenizers import Tokenizer
    except ImportError:
        raise InputError(
            'Sentence embeddings are an extra: pip install "studyplatform[embeddings]".'
        ) from None
    try:
        paths = [
            str(Path(name, file)) if Path(name).is_dir() else hf_hub_download(name, file) for file in _FILES
        ]
        tokenizer, model = Tokenizer.from_file(paths[0]).compile(), InferenceSession(paths[1])
    except Exception as error:  # these libraries raise bare exceptions
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"The model {name} needs {' and '.join(_FILES)}, and cannot be loaded: {cause}"
        ) from error
    means = []
    for text in texts:  # one at a time, so that none is padded to another's length
        encoded = tokenizer.encode(text)
        ids = np.array([encoded.ids[: min(sum(encoded.attention_mask), _MOST_TOKENS)]], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        token_vectors = model.run(None, {each.name: inputs[each.name] for each in model.get_inputs()})[0][0]
        means.append(token_vectors.mean(axis=0))
    vectors = np.array(means)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
