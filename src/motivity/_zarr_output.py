"""Scores written to zarr part by part, so that an interrupted run can be resumed.

Work happens in `<path>.partial`. It lacks the attributes that make it an AnnData until every part is stored, and only
then takes its real name.
"""

import tempfile
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import anndata as ad
import numpy as np
import zarr

from motivity._log import logger
from motivity._rows._base import BLOCK_VALUES
from motivity._slots import UNS

_CHUNK_COLUMNS = 256
_LONGEST_PART = 4096
_ARRAY = {"encoding-type": "array", "encoding-version": "0.2.0"}


def check_destination(path: Path) -> None:
    """Refuse a path that cannot be written, or whose contents are not ours to replace."""
    if path.suffix.lower() != ".zarr" or not path.parent.is_dir():
        msg = f"Scores are streamed to a path that ends in .zarr, in a folder that exists; {path} is not one."
        raise ValueError(msg)
    for taken in filter(Path.exists, (path, _draft(path))):
        if _job(taken) is None and (taken.is_file() or any(taken.iterdir())):
            msg = f"{taken} exists and does not hold motivity's scores. Remove it, or write elsewhere."
            raise FileExistsError(msg)


def _draft(path: Path) -> Path:
    return path.with_name(f"{path.name}.partial")


def _job(store: Path) -> str | None:
    return zarr.open_group(store, mode="r").attrs.get(UNS) if (store / "zarr.json").is_file() else None


@dataclass(frozen=True)
class ZarrOutput:
    """An AnnData of observations × motifs in the making."""

    path: Path
    names: tuple[str, ...]
    n_obs: int
    part_rows: int

    @classmethod
    def open(cls, path: Path, widths: Mapping[str, int], n_obs: int, job: str) -> Self:
        """Start the output, or take up an unfinished one if it is of the same `job`.

        `widths` has the number of columns of each array, by its path in the AnnData.
        """
        self = cls(path.absolute(), tuple(widths), n_obs, int(np.clip(BLOCK_VALUES // widths["X"], 1, _LONGEST_PART)))
        draft, job = _draft(path), f"{job}-{self.part_rows}"
        if _job(draft) == job and self._marks.is_dir():
            logger.info(f"resuming {draft}: {len(self.missing()):,} of {len(self._parts):,} parts remain")
            return self
        if _job(draft) not in {None, job}:
            logger.info(f"{draft} was begun with other data or arguments; starting again")
        group = zarr.create_group(draft, overwrite=True, zarr_format=3, attributes={UNS: job})
        for name in "layers", "obsm":
            group.create_group(name, attributes={"encoding-type": "dict", "encoding-version": "0.1.0"})
        for name, width in widths.items():
            # Scores hardly compress. Narrow chunks keep one motif quick to read.
            chunks = min(self.part_rows, n_obs), min(_CHUNK_COLUMNS, width)
            shape = n_obs, width
            group.create_array(name, shape=shape, chunks=chunks, dtype="float32", compressors=None, attributes=_ARRAY)
        self._marks.mkdir()
        return self

    @property
    def _marks(self) -> Path:
        return _draft(self.path) / "finished-parts"

    @property
    def _parts(self) -> list[slice]:
        return [slice(at, min(at + self.part_rows, self.n_obs)) for at in range(0, self.n_obs, self.part_rows)]

    def missing(self) -> list[slice]:
        """Return the parts that have not been stored."""
        finished = {mark.name for mark in self._marks.iterdir()}
        return [part for part in self._parts if str(part.start) not in finished]

    def store(self, part: slice, results: Sequence[np.ndarray]) -> None:
        """Store one part, and then mark it as finished."""
        for name, values in zip(self.names, results, strict=True):
            array = zarr.open_array(_draft(self.path) / name, mode="r+", zarr_format=3)
            array.with_config({"write_empty_chunks": True})[part] = values
        (self._marks / str(part.start)).touch()

    def finish(self, labels: ad.AnnData) -> None:
        """Add the annotations of `labels`, and give the output its name."""
        draft = _draft(self.path)
        if self.missing():
            msg = f"Parts of {draft} were not written. Every worker must see that folder; run again to resume."
            raise OSError(msg)
        group = zarr.open_group(draft, mode="r+", use_consolidated=False)
        labels.strings_to_categoricals()
        elements = {"obs": labels.obs, "var": labels.var, "varm": dict(labels.varm), "uns": dict(labels.uns)}
        with ad.settings.override(auto_shard_zarr_v3=False, allow_write_nullable_strings=True):
            for name, element in elements.items():
                ad.io.write_elem(group, name, element)
            for name, array in labels.obsm.items():
                ad.io.write_elem(group["obsm"], name, array)
        group.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
        with tempfile.TemporaryDirectory(prefix=".motivity-", dir=self.path.parent) as waste:
            self._marks.rename(Path(waste) / "marks")
            with warnings.catch_warnings():
                # anndata's lazy reader expects consolidated metadata, though format 3 has yet to specify it.
                warnings.filterwarnings("ignore", "Consolidated metadata")
                zarr.consolidate_metadata(draft)
            if self.path.exists():
                self.path.rename(Path(waste) / "replaced")
            draft.rename(self.path)
