"""`motivity activity`: score a file."""

import argparse
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, get_args

from anndata import AnnData, read_zarr, settings

from motivity import motifs, sequences, tl
from motivity._cli._tables import score_table, summary
from motivity._data import Data, modality
from motivity._features.activity import has_scores
from motivity._io.expression import LABEL_FILE, open_backed, read_table, refuse_table_options, write_h5ad
from motivity._io.tables import TABLE_SUFFIXES, write_table
from motivity._numerics.methods import METHODS
from motivity._numerics.ranking import Scale
from motivity._utils import listing, replacing
from motivity.sequences._internal import Region, resolve_sequences

_SUFFIXES = (*TABLE_SUFFIXES, ".h5ad", ".zarr")
_INPUTS = ("input", "sequences", "coding", "genome", "mirnas", "mirgenedb", "pwms", "targets", "reference")
"""The options that may name a file, which the output must not replace."""
_CONTROL_COLUMN = "motivity_control"
"""The column of `obs` that marks the samples named by --control."""


def add_activity_command(commands: Any) -> None:
    """Register the subcommand."""
    parser = commands.add_parser("activity", help="score the samples or cells of a file")
    add = parser.add_argument
    add("input", type=Path, help="h5ad, h5mu, zarr, 10x, CSV, TSV or xlsx; or a DESeq2, edgeR or limma result")
    add("-o", "--output", type=Path, required=True, help=f"{', '.join(_SUFFIXES)}; zarr is streamed and resumes")
    add("--long", action="store_true", help="in a table, give each sample and motif a row with all statistics")
    add("--method", choices=METHODS, default="adjusted", help="default: %(default)s")
    add("--interval", type=float, metavar="P", help="add credible intervals, such as 0.9")
    add("--uncalibrated", action="store_true", help="give a published method's scores as published")
    _add_sequence_options(parser)
    _add_motif_options(parser)
    _add_expression_options(parser)
    _add_control_options(parser)
    parser.set_defaults(run=_run)


def _add_sequence_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("sequences").add_argument
    add("--sequences", metavar="SPECIES|FILE", help="3' UTRs, a species to download, or 'bundled' for human, offline")
    add("--coding", type=Path, metavar="FILE", help="the coding sequences that go with a file of 3' UTRs")
    add("--genome", type=Path, metavar="FASTA", help="cut them from this genome; --sequences is then a GTF or GFF3")
    add("--region", choices=get_args(Region), help="the part of a file's transcripts to take; default: 3utr")
    add("--species", help="the species to take from files that hold several; default: that of the sequences")


def _add_motif_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("motifs (default: the miRNAs of the sequences' species)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--mirnas", metavar="SPECIES|FASTA", help="miRBase's families, or your own mature sequences")
    add("--mirgenedb", metavar="SPECIES|FASTA", help="MirGeneDB's high-confidence families")
    add("--kmers", type=int, metavar="K", help="all k-mers of length K")
    add("--patterns", nargs="+", metavar="PATTERN", help="regular expressions or IUPAC motifs")
    add("--pwms", type=Path, metavar="MEME", help="position weight matrices")
    add("--targets", type=Path, metavar="TABLE", help="TargetScan, miRTarBase or source/target/weight")


def _add_expression_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("expression").add_argument
    add("--columns", nargs="+", metavar="NAME", help="a table's columns of values, or patterns such as '*_TPM'")
    add("--sep", type=_separator, help="the character between a table's fields, or 'tab'; default: detected")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a table's decimal mark, if that is not plain")
    add("--genes", choices=("rows", "columns"), help="where a table has its genes, if that is not plain")
    add("--sheet", help="the sheet of a workbook")
    add("--layer", help="X, raw or a layer")
    add("--mod", default="rna", help="the modality of an h5mu file; default: %(default)s")
    add("--scale", choices=("auto", *get_args(Scale)), default="auto", help="default: %(default)s")


def _add_control_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("control (default: each gene's median)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--control", nargs="+", metavar="NAME", help="the control samples, or their labels in --control-key")
    add("--reference", type=Path, metavar="FILE", help="a file of ranked or scored expression, whose control is reused")
    group.add_argument("--control-key", metavar="COLUMN", help="the column of obs that holds those labels")
    group.add_argument("--batch-key", metavar="COLUMN", help="take the control within each batch or pair")


def _separator(text: str) -> str:
    """Accept names for a tab, which shells make hard to type."""
    return "\t" if text in {"tab", r"\t"} else text


def _run(options: argparse.Namespace) -> None:
    _check_output(options)
    output = options.output
    is_streamed = output.suffix.lower() == ".zarr"
    reference = nullcontext() if options.reference is None else open_backed(options.reference)
    with _open_input(options, is_streamed) as data, reference as atlas:
        adata = modality(data, options.mod)
        control = _control(adata, options) if atlas is None else atlas
        utrs = _sequences(options)
        adata.var_names_make_unique()
        tl.activity(
            data,
            sequences=utrs,
            motifs=_motifs(options, utrs),
            method=options.method,
            layer=options.layer,
            scale=options.scale,
            control=control,
            batch_key=options.batch_key,
            out=output if is_streamed else None,
            mod=options.mod,
            **_method_options(options),
        )
    if not is_streamed:
        _write(adata, output, long=options.long)
    print(f"Wrote {output}")


def _write(adata: AnnData, output: Path, *, long: bool) -> None:
    """Write the scored data, or write a table and print its calls."""
    with replacing(output) as draft, settings.override(allow_write_nullable_strings=True):
        if output.suffix.lower() == ".h5ad":
            write_h5ad(adata, draft)
        else:
            table, calls = score_table(adata, long=long)
            write_table(table, draft)
            unscored = adata.obs_names[~has_scores(adata, "activity")]
            print(summary(calls, adata.obs_names, unscored))


def _method_options(options: argparse.Namespace) -> dict[str, Any]:
    given: dict[str, Any] = {}
    if options.interval is not None:
        given["interval"] = options.interval
    if options.uncalibrated:
        given["calibrate"] = False
    return given


def _check_output(options: argparse.Namespace) -> None:
    output = options.output
    sources = [Path(getattr(options, name)) for name in _INPUTS if getattr(options, name)]
    if not output.name.lower().endswith(_SUFFIXES):
        msg = f"The output must end in {listing(_SUFFIXES, len(_SUFFIXES))}; {output.name} does not."
        raise ValueError(msg)
    if not output.parent.is_dir():
        msg = f"There is no folder {output.parent}. Create it, or write elsewhere."
        raise ValueError(msg)
    if any(_would_damage(output, source) for source in sources):
        msg = f"{output} is one of the inputs, or lies in one. Write to another file."
        raise ValueError(msg)


def _would_damage(output: Path, source: Path) -> bool:
    """Tell whether the output is the source or a part of it. Earlier results in an input folder are not."""
    if not source.exists():
        return False
    if output.exists() and output.samefile(source):
        return True
    if source.suffix.lower() == ".zarr":
        return source.resolve() in output.resolve().parents
    matrix_folder = source.parent if ".mtx" in source.name.lower() else source
    return output.exists() and output.parent.samefile(matrix_folder) and bool(LABEL_FILE.fullmatch(output.name))


def _open_input(options: argparse.Namespace, is_streamed: bool) -> AbstractContextManager[Data]:
    path = options.input
    suffix = path.suffix.lower()
    layout = {"columns": options.columns, "sep": options.sep, "decimal": options.decimal}
    if suffix in {".h5ad", ".h5mu", ".zarr"}:
        refuse_table_options(path, **layout)
    if is_streamed and suffix in {".h5ad", ".zarr"}:
        return open_backed(path)
    if suffix == ".zarr":
        return nullcontext(read_zarr(path))
    if suffix == ".h5mu":
        import mudata

        return nullcontext(mudata.read_h5mu(path))
    return nullcontext(read_table(path, genes=options.genes, sheet=options.sheet, **layout))


def _sequences(options: argparse.Namespace) -> sequences.Sequences | None:
    is_file = options.sequences is not None and Path(options.sequences).expanduser().is_file()
    if options.coding is not None and (not is_file or options.genome is not None):
        msg = "--coding needs a file of 3' UTRs as --sequences. Species, 'bundled' and annotations bring their own."
        raise ValueError(msg)
    if is_file:
        choices = {"region": options.region or "3utr", "species": options.species}
        if options.genome is None:
            return sequences.read(options.sequences, coding=options.coding, **choices)
        return sequences.from_annotation(options.sequences, options.genome, **choices)
    if options.genome is not None or options.region is not None:
        msg = "--genome and --region need a file as --sequences."
        raise ValueError(msg)
    return None if options.sequences is None else resolve_sequences(options.sequences)


def _motifs(options: argparse.Namespace, utrs: sequences.Sequences | None) -> motifs.Motifs | None:
    species = options.species if utrs is None else utrs.species or options.species
    if options.targets is not None:
        return motifs.targets(options.targets, species=species)
    if options.mirgenedb is not None:
        return motifs.mirgenedb(options.mirgenedb, species=options.species)
    if options.mirnas is not None:
        return motifs.from_mirnas(options.mirnas) if Path(options.mirnas).is_file() else motifs.mirna(options.mirnas)
    if options.kmers is not None:
        return motifs.kmers(options.kmers)
    if options.patterns is not None:
        return motifs.patterns(options.patterns)
    if options.pwms is not None:
        return motifs.pwms(options.pwms)
    return None


def _control(adata: AnnData, options: argparse.Namespace) -> tuple[str, Any] | None:
    """Return the column and labels of the control. Samples that are given by name get a column in `obs`."""
    if options.control_key is not None and options.control is None:
        msg = "--control-key needs --control, the label of the control group."
        raise ValueError(msg)
    if options.control is None:
        return None
    if options.control_key is not None:
        return options.control_key, options.control
    if unknown := [name for name in options.control if name not in adata.obs_names]:
        msg = f"No sample is {listing(unknown)}; there are {listing(adata.obs_names, 20)}. Groups need --control-key."
        raise ValueError(msg)
    adata.obs[_CONTROL_COLUMN] = adata.obs_names.isin(options.control)
    return _CONTROL_COLUMN, True
