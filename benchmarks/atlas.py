"""Score a synthetic atlas from disk to disk: `python benchmarks/atlas.py FOLDER 10000 100000 1000000`.

A million cells need 20 GB for the input and 34 GB for the scores. Inputs are kept in FOLDER; scores are not.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import anndata as ad
import h5py
import numpy as np
import pandas as pd
from _common import cells

import motivity as mv

N_GENES, POOL = 20_000, 5_000


def write_atlas(path, n_cells):
    """Write copies of a pool of cells, with counts added at random so that no two cells are alike."""
    genes = list(mv.datasets.example_utrs())
    genes += [f"other{i}" for i in range(N_GENES - len(genes))]
    pool, rng, n_copies = cells(POOL, genes, seed=1).X, np.random.default_rng(2), n_cells // POOL
    obs = pd.DataFrame(index=[f"cell{i}" for i in range(n_copies * POOL)])
    ad.AnnData(obs=obs, var=pd.DataFrame(index=genes)).write_h5ad(path)
    with h5py.File(path, "a") as file:
        matrix = file.create_group("X")
        matrix.attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": (len(obs), N_GENES)})
        matrix["indptr"] = np.r_[0, np.cumsum(np.tile(np.diff(pool.indptr), n_copies), dtype=np.int64)]
        data = matrix.create_dataset("data", n_copies * pool.nnz, np.float32)
        indices = matrix.create_dataset("indices", n_copies * pool.nnz, np.int32)
        for start in range(0, len(data), pool.nnz):
            data[start : start + pool.nnz] = pool.data + (rng.integers(0, 8, pool.nnz, np.uint8) == 0)
            indices[start : start + pool.nnz] = pool.indices


def run(source, target):
    command = ["activity", source, "--sequences", "bundled", "-o", target]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-m", "motivity", *command]).pid, 0)
    if status:
        sys.exit("the command failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sizes", nargs="+", type=int)
    options = parser.parse_args()
    for size in options.sizes:
        source, target = options.folder / f"atlas{size}.h5ad", options.folder / f"scores{size}.zarr"
        if not source.exists():
            write_atlas(source, size)
        wall, cpu, memory = run(source, target)
        print(f"{size:,} cells: {wall:.0f} s ({cpu:.0f} s of CPU), {memory:.2f} GB", flush=True)
        shutil.rmtree(target)
