"""Store sparse matrices among a model's plain arrays."""

from collections.abc import Mapping

from scipy import sparse

from catalogues.data import Array


def pack(name: str, matrix: sparse.sparray) -> dict[str, Array]:
    rows = sparse.csr_array(matrix)
    return {f"{name}_data": rows.data, f"{name}_indices": rows.indices, f"{name}_indptr": rows.indptr}


def unpack(name: str, arrays: Mapping[str, Array], width: int) -> sparse.csr_array:
    parts = tuple(arrays[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
    return sparse.csr_array(parts, shape=(len(parts[2]) - 1, width))
