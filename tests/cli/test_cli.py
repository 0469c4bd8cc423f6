"""The command line."""

import ast
import re
import subprocess
import sys
import time
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from scipy.io import mmwrite
from simulate import as_anndata, random_counts

import motivity as mv
from motivity._cli import main
from motivity._cli._messages import reworded

pytestmark = pytest.mark.filterwarnings("ignore:.*(zarr|Zarr|shard).*")


@pytest.fixture
def command(sequences, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "utrs.fa").write_text("".join(f">{gene}\n{sequence}\n" for gene, sequence in sequences.items()))
    return ["activity", "--sequences", "utrs.fa", "--kmers", "5"]


def expected(adata, sequences, **options):
    adata = adata.copy()
    mv.tl.activity(adata, sequences=sequences, motifs=mv.motifs.kmers(5), **options)
    return mv.get.activity(adata)


def test_demo_finds_the_textbook_mirnas(tmp_path, capsys):
    assert main(["demo", "-o", str(tmp_path / "demo.png")]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines() if line.startswith("  ")]
    named = {words[0]: [word for word in words if word.startswith(("miR", "let"))] for words in lines}
    assert named["cerebral_cortex"][:2] == ["miR-124-3p", "miR-9-5p"]
    assert named["skeletal_muscle"] == ["miR-1-3p/206", "miR-133a-3p"]
    assert named["liver"] == ["miR-122-5p"]
    assert named["thymus"][0] == "miR-142-3p"
    assert "miR-4255" not in named["thymus"]
    assert imread(tmp_path / "demo.png").std() > 0.05


def test_import_leaves_heavy_libraries_alone():
    check = (
        "import sys, motivity; print({'scanpy', 'pymc', 'arviz', 'mudata', 'muon', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, text=True).stdout.strip() == "set()"


@pytest.mark.parametrize(
    ("name", "read"), [("out.csv", pd.read_csv), ("out.tsv", pd.read_table), ("out.xlsx", pd.read_excel)]
)
def test_spreadsheet_in_and_out_and_names_stay_text(cells, sequences, command, name, read):
    cells.obs_names = ["=1+1", *cells.obs_names[1:]]
    cells.to_df().T.to_csv("counts.csv", sep=";", decimal=",")
    assert main([*command, "counts.csv", "--control", "c1", "c3", "-o", name]) == 0
    cells.obs["chosen"] = cells.obs_names.isin(["c1", "c3"])
    table = read(name, index_col=0).sort_index().iloc[:, -30:]
    np.testing.assert_allclose(table.T, expected(cells, sequences, control=("chosen", True)).X, rtol=1e-5)
    assert table.columns[0] == ("=1+1" if name == "out.xlsx" else "'=1+1")


def test_published_scores_on_request(sequences, command, rng):
    lengths = np.array([len(sequence) for sequence in sequences.values()])
    contrast = as_anndata(rng.normal(size=(1, 400)) + lengths / 200)
    contrast.uns["scale"] = "fold_change"
    contrast.write_h5ad("in.h5ad")
    assert main([*command, "in.h5ad", "--method", "mitea", "--uncalibrated", "-o", "out.h5ad"]) == 0
    published = expected(contrast, sequences, method="mitea", calibrate=False).X
    np.testing.assert_array_equal(ad.read_h5ad("out.h5ad").obsm["activity"], published)
    assert not np.array_equal(published, expected(contrast, sequences, method="mitea").X)


def test_a_contrast_gives_a_ranked_table(sequences, command, rng):
    changes = rng.normal(size=400) - 3 * np.array(["ACGTC" in sequence for sequence in sequences.values()])
    changes[:5] = np.nan
    pd.DataFrame({"baseMean": 10.0, "log2FoldChange": changes, "padj": 0.5}, index=list(sequences)).to_csv("deseq.csv")
    assert main([*command, "deseq.csv", "--interval", "0.9", "-o", "out.csv"]) == 0
    best = pd.read_csv("out.csv").iloc[0]
    assert best["motif"] == "ACGTC"
    assert 0 < best["lower"] < best["mean"] < best["upper"]


@pytest.mark.parametrize("n_samples", [1, 3])
def test_a_knockout_leads_the_table_with_its_statistics(n_samples, sequences, command, rng, capsys):
    changes = pd.DataFrame(rng.normal(size=(400, n_samples)), list(sequences)).add_prefix("s")
    changes["s0"] += 3 * np.array(["ACGTC" in sequence for sequence in sequences.values()])
    changes.to_csv("changes.csv")
    assert main([*command, "changes.csv", "--scale", "fold_change", "-o", "out.csv"]) == 0
    table = pd.read_csv("out.csv", index_col="motif")
    assert table.index[0] == "ACGTC"
    assert table["fdr"].iloc[0] < 1e-6 < 0.99 < table["probability"].iloc[0]
    assert table.loc["CGTCA", "echo_of"] == "ACGTC"
    assert table["echo_of"].notna().is_monotonic_increasing
    assert "s0  ACGTC (-" in capsys.readouterr().out


@pytest.mark.parametrize("source", ["in.h5ad", "in.zarr"])
@pytest.mark.parametrize("target", ["out.h5ad", "out.zarr"])
def test_anndata_files_with_the_data_in_raw(cells, sequences, command, source, target):
    cells.raw = cells
    cut = cells[:, :20].copy()
    cut.write_h5ad(source) if source.endswith("h5ad") else cut.write_zarr(source)
    assert main([*command, source, "--control", "untreated", "--control-key", "group", "-o", target]) == 0
    found = mv.get.activity((ad.read_h5ad if target.endswith("h5ad") else ad.read_zarr)(target))
    np.testing.assert_allclose(found.X, expected(cells, sequences, control=("group", "untreated")).X, atol=1e-5)
    assert found.obs["group"].tolist() == cells.obs["group"].tolist()


def test_a_scored_file_serves_as_reference(cells, sequences, command):
    cells.write_h5ad("atlas.h5ad")
    cells[:3].copy().write_h5ad("new.h5ad")
    assert main([*command, "atlas.h5ad", "-o", "scored.h5ad"]) == 0
    assert main([*command, "new.h5ad", "--reference", "scored.h5ad", "-o", "new.zarr"]) == 0
    np.testing.assert_allclose(ad.read_zarr("new.zarr").X, expected(cells, sequences).X[:3], atol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["counts.csv", "-o", "./counts.csv"], "one of the inputs"),
        (["counts.csv", "-o", "out.json"], "must end in"),
        (["counts.csv", "-o", "absent/out.csv"], "no folder"),
        (["absent.csv", "-o", "out.csv"], "does not exist"),
        (["counts.csv", "-o", "out.csv", "--control", "wt"], "No sample is 'wt'"),
        (["counts.csv", "-o", "out.csv", "--batch-key", "donor"], "no column 'donor'"),
        (["counts.csv", "-o", "out.csv", "--uncalibrated"], "does not take --uncalibrated"),
        (["counts.csv", "-o", "out.csv", "--layer", "spliced"], "Set --layer to"),
        (["counts.csv", "-o", "out.csv", "--reference", "counts.csv"], "neither an h5ad"),
        (["counts.csv", "-o", "out.csv"], "disk full"),
    ],
)
def test_failures_are_one_line_and_leave_files_alone(cells, command, arguments, message, tmp_path, capsys, monkeypatch):
    def write_half(_table, path):
        path.write_text("half")
        raise OSError("disk full")

    monkeypatch.setattr("motivity._cli._activity.write_table", write_half)
    cells.to_df().T.to_csv("counts.csv")
    (tmp_path / "out.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main([*command, *arguments]) == 1
    last_line = capsys.readouterr().err.splitlines()[-1]
    assert last_line.startswith("motivity: error: ")
    assert message in last_line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("bug", "name"), [(lambda _: {}["x"], "KeyError"), (lambda _: [][0], "IndexError"), (len, "TypeError")]
)
def test_a_bug_is_not_passed_off_as_bad_input(bug, name, monkeypatch, capsys):
    monkeypatch.setattr("motivity._cli._activity._check_output", bug)
    assert main(["activity", "in.csv", "-o", "out.csv"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"motivity: unexpected error: {name}")
    assert "--debug" in line


@pytest.mark.parametrize("start", [["--debug", "activity"], ["activity", "--debug"]])
def test_debug_shows_the_traceback(start, capsys):
    assert main([*start, "in.csv", "-o", "out.json"]) == 1
    lines = capsys.readouterr().err.splitlines()
    assert lines[0].startswith("Traceback")
    assert lines[-1].startswith("motivity: error: The output must end in")


def test_columns_separator_and_decimal_mark(sequences, command, rng, capsys):
    counts = pd.DataFrame(random_counts(rng, 3, 400).T + 1000, list(sequences), ["a_n", "b_n", "c_n"]).astype(int)
    counts.map("{:,}".format).assign(start=range(1, 401)).to_csv("counts.txt", sep=":", index_label="gene")
    arguments = [*command, "counts.txt", "-o", "out.h5ad"]
    for remedy, value in ("--sep", ":"), ("--decimal", "."), ("--columns", "*_n"):
        assert main(arguments) == 1
        assert remedy in capsys.readouterr().err
        arguments += [remedy, value]
    assert main(arguments) == 0
    np.testing.assert_array_equal(ad.read_h5ad("out.h5ad").X, counts.T)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Pass scale='counts', or `layer=`.", "Pass `--scale counts`, or --layer."),
        ("Leave out `control` and `batch_key`.", "Leave out --control and --batch-key."),
        ("Use `sequences='Ovis aries'`.", "Use `--sequences 'Ovis aries'`."),
        ("Use `motifs=motivity.motifs.mirna('mouse')`.", "Use `--mirnas mouse`."),
        ("Use `motivity.sequences.read(path, region='transcript')`.", "Use `--region transcript`."),
        ("Use `motivity.sequences.from_annotation`.", "Use `--sequences GTF --genome FASTA`."),
        ("Or use `sequences='bundled'`.", "Or use `--sequences bundled`."),
        ("Leave out `coding` or `region`.", "Leave out --coding or --region."),
        ("Too long. Raise `threshold`.", "Too long. In Python: Raise `threshold`."),
        ("data/scale=1.csv has no 'genes'.", "data/scale=1.csv has no 'genes'."),
    ],
)
def test_messages_name_options(message, expected):
    assert reworded(message) == expected


def messages_in(path):
    """Yield the text of a module's errors, remedies and notes: every string that is not a docstring."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    parts = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    for node in set(nodes) - docstrings - parts:
        if isinstance(node, ast.JoinedStr):
            # One message takes an argument's name as a variable.
            yield "".join(part.value if isinstance(part, ast.Constant) else "sep" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_every_table_message_names_options_that_exist(capsys):
    with pytest.raises(SystemExit):
        main(["activity", "--help"])
    options = set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    package = Path(mv.__file__).parent
    patterns = "_io/**/*.py", "motifs/_target*.py", "motifs/_signs.py"
    texts = [text for pattern in patterns for path in package.glob(pattern) for text in messages_in(path)]
    messages = [reworded(text) for text in texts if "`" in text]
    assert len(messages) > 10
    for message in messages:
        assert set(re.findall(r"--[a-z-]+", message)) <= options
        assert "`" not in re.sub(r"`--[^`]*`|In Python: .*", "", message)


def test_the_command_says_how_to_choose_a_unit(command, capsys):
    Path("rsem.csv").write_text("gene,a_count,a_TPM,b_count,b_TPM\nTP53,1,2,3,4\n")
    assert main([*command, "rsem.csv", "-o", "out.csv"]) == 1
    assert "with --columns, by name or by a pattern such as '*_count'; `--columns '*'` takes" in capsys.readouterr().err


def test_the_sheet_option_is_not_offered_for_a_target_table(tmp_path, caplog):
    with pd.ExcelWriter(tmp_path / "targets.xlsx") as book:
        for name in "ab":
            pd.DataFrame({"source": ["x"], "target": ["y"]}).to_excel(book, sheet_name=name, index=False)
    mv.motifs.targets(tmp_path / "targets.xlsx")
    assert "reading sheet 'a'" in caplog.text
    assert "--sheet" not in reworded(caplog.text)


def test_a_rerun_beside_the_input_in_a_folder_named_like_the_species(cells, command, tmp_path):
    (tmp_path / "human").mkdir()
    mmwrite("human/matrix.mtx", cells.X.T)
    (tmp_path / "human/features.tsv").write_text("\n".join(cells.var_names))
    (tmp_path / "human/barcodes.tsv").write_text("\n".join(cells.obs_names))
    (tmp_path / "human/out.h5ad").write_text("earlier")
    arguments = ["activity", "human", "--sequences", "utrs.fa", "--mirnas", "human", "-o"]
    assert main([*arguments, "human/out.h5ad"]) == 0
    assert main([*arguments, "human/features.tsv"]) == 1


def test_bundled_sequences_and_a_file_of_coding_sequences(sequences, utrs, command, rng, capsys):
    pd.DataFrame({"logFC": rng.normal(size=800)}, [*sequences, *list(utrs)[:400]]).to_csv("de.csv")
    Path("cds.fa").write_text("".join(f">{gene}\nATGGCCTAA\n" for gene in sequences))
    arguments = [*command, "de.csv", "-o", "out.h5ad"]
    sources = {"the bundled RefSeq set": ["--sequences", "bundled"], "utrs.fa and cds.fa": ["--coding", "cds.fa"]}
    for source, options in sources.items():
        assert main([*arguments, *options]) == 0
        assert ad.read_h5ad("out.h5ad").uns["motivity"]["results"]["activity"]["params"]["sequences"] == source
    for options in (["--sequences", "bundled"], ["--genome", "utrs.fa"]):
        assert main([*arguments, "--coding", "cds.fa", *options]) == 1
        assert "--coding needs a file of 3' UTRs" in capsys.readouterr().err


def test_targets_are_those_of_the_sequences_species(sequences, command, tmp_path, rng):
    records = (f">{gene} gene_id=ENSMUSG{at:011}\n{sequences[gene]}\n" for at, gene in enumerate(sequences))
    (tmp_path / "mouse.fa").write_text("".join(records))
    genes = list(sequences)
    table = pd.DataFrame({"miRNA": "miR-1", "Gene Symbol": genes[:50], "Species ID": [9606] * 20 + [10090] * 30})
    table.to_csv("targets.csv", index=False)
    pd.DataFrame({"logFC": rng.normal(size=400)}, genes).to_csv("de.csv")
    assert main(["activity", "de.csv", "--sequences", "mouse.fa", "--targets", "targets.csv", "-o", "out.h5ad"]) == 0
    assert mv.get.activity(ad.read_h5ad("out.h5ad")).var["n_genes"].tolist() == [30]


def test_a_killed_command_resumes_to_the_same_result(command, tmp_path, rng):
    as_anndata(random_counts(rng, 40, 400)).write_h5ad("in.h5ad")
    stalling = (
        "import motivity._storage._zarr_output as z, motivity._features.activity._streaming as a, stalling;"
        "from motivity._cli import main; z._LONGEST_PART = 8; a.ZarrOutput = stalling.Stalling; main()"
    )
    run = [
        sys.executable,
        "-c",
        f"import sys; sys.path[:0] = {sys.path!r};{stalling}",
        *command,
        "in.h5ad",
        "-o",
        "out.zarr",
    ]
    with subprocess.Popen(run) as process:
        while process.poll() is None and not all(
            (tmp_path / name).exists() for name in ("victim", "out.zarr.partial/finished-parts/0")
        ):
            time.sleep(0.02)
        process.kill()
    assert not (tmp_path / "out.zarr").exists()
    written = (tmp_path / "out.zarr.partial/X/c/0/0").stat().st_mtime_ns
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("motivity._storage._zarr_output._LONGEST_PART", 8)
        assert main([*command, "in.h5ad", "-o", "out.zarr"]) == 0
    assert (tmp_path / "out.zarr/X/c/0/0").stat().st_mtime_ns == written
    assert main([*command, "in.h5ad", "-o", "whole.zarr"]) == 0
    resumed, whole = ad.read_zarr("out.zarr"), ad.read_zarr("whole.zarr")
    np.testing.assert_array_equal([resumed.X, resumed.layers["sd"]], [whole.X, whole.layers["sd"]])
