"""Bring what earlier releases stored up to the current format.

In format 1, a result did not say how it was made. It only had the fingerprints of the one ranking and the one motif set
that an object could hold. A result that still matches the ranking takes its parameters and its control from there.
"""

from collections.abc import Mapping
from typing import Any

from anndata import AnnData

from motivity._data._keys import CONTROL_ARRAYS, FIELDS, FIRST_MOTIF_SET, UNS, Slot, control_suffix

FORMAT_VERSION = 2
FIRST_SITE_MODEL = 1
"""The site model behind whatever does not name one."""

_FORMAT_1_RELEASE = "0.1.0"
_RANKING_FIELDS = ("layer", "scale", "control", "library_size", "n_obs", "values")


def current_records(adata: AnnData) -> Mapping[str, Any]:
    """Return `uns["motivity"]` in the current format, without changing the object."""
    records = adata.uns.get(UNS, {})
    version = records.get("version", FORMAT_VERSION)
    if version > FORMAT_VERSION:
        msg = f"This object was written by a newer motivity (format {version}). Upgrade motivity to use it."
        raise ValueError(msg)
    return records if version == FORMAT_VERSION else _from_format_1(records)


def migrated(adata: AnnData) -> tuple[dict[str, Any], dict[tuple[Slot, str], Any]]:
    """Return the records and the arrays to write, so that the object itself is in the current format."""
    records = {**current_records(adata), "version": FORMAT_VERSION}
    varms: dict[Slot, Any] = {"varm": adata.varm, "raw.varm": getattr(adata.raw, "varm", {})}
    arrays: dict[tuple[Slot, str], Any] = {}
    for key, result in records.get("results", {}).items():
        if result.get("fitted", {}).get("suffix") != "":
            continue
        # The result shares its control with the ranks, which the next ranking would overwrite.
        suffix = control_suffix(key)
        for slot, varm in varms.items():
            arrays |= {(slot, name + suffix): varm[name] for name in CONTROL_ARRAYS if name in varm}
        moved = {**result, "fitted": {**result["fitted"], "suffix": suffix}}
        records["results"] = {**records["results"], key: moved}
    return records, arrays


def _from_format_1(records: Mapping[str, Any]) -> dict[str, Any]:
    upgraded = dict(records)
    if "results" in records:
        upgraded["results"] = {
            key: _result_from_format_1(result, records) for key, result in records["results"].items()
        }
    if "scores" in records:
        upgraded["scores"] = _result_from_format_1(records["scores"], records)
    return upgraded


def _result_from_format_1(result: Mapping[str, Any], records: Mapping[str, Any]) -> dict[str, Any]:
    inputs = dict(result.get("inputs", {}))
    params: dict[str, Any] = {"package_version": _FORMAT_1_RELEASE, "site_model": FIRST_SITE_MODEL}
    fitted: dict[str, Any] = {}
    if _is_input(records.get(FIRST_MOTIF_SET, {}), inputs.get("motifs")):
        params["motif_set"] = FIRST_MOTIF_SET
    ranks = records.get("ranks", {})
    if _is_input(ranks, inputs.get("ranks")) and all(field in ranks for field in _RANKING_FIELDS):
        params |= {"layer": ranks["layer"], "scale": ranks["scale"], "control": ranks["control"]}
        fitted = {"suffix": "", "library_size": ranks["library_size"], "floor": 0.0, "n_obs": ranks["n_obs"]}
        inputs["values"] = ranks["values"]
    fields = f"{result.get(FIELDS, '')} params fitted"
    return {**result, "inputs": inputs, "params": params, "fitted": fitted, FIELDS: fields}


def _is_input(record: Mapping[str, Any], fingerprint: str | None) -> bool:
    return fingerprint is not None and record.get("fingerprint") == fingerprint
