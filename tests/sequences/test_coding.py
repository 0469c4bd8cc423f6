"""The coding sequences that go with 3' UTRs."""

import gzip
import pickle
import re
from collections import defaultdict

import pandas as pd
import pytest
from genomes import opposite, simulate

from motivity.sequences import Sequences, from_annotation, read

UTR, LONGER_UTR = "ACGTTGCA" * 3, "GGATCCAT" * 4
CDS, LONGER_CDS = "ATGGCCTAA", "ATGCCCAAAGGGTGA"
STOPS = ("TAA", "TAG", "TGA")


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_mapping():
    sequences = Sequences({7: UTR, "b": UTR}, coding={7: "aug-gcc uaa", "other": CDS})
    assert sequences == {"7": UTR, "b": UTR}
    assert sequences.coding == {"7": CDS}
    assert Sequences(sequences, species="mouse").coding == pickle.loads(pickle.dumps(sequences)).coding == {"7": CDS}
    assert Sequences(sequences, coding={}).coding == Sequences({"a": UTR}).coding == {}
    with pytest.raises(TypeError):
        sequences.coding["b"] = CDS


@pytest.mark.parametrize(
    ("coding", "error", "cause"),
    [
        ({"a": None}, TypeError, "coding sequence of 'a' is of type"),
        ({"a": ""}, ValueError, "coding sequence of 'a' is empty"),
        ({"a": "MEEPQ"}, ValueError, "coding sequence of 'a' is not DNA"),
        (pd.Series([CDS, CDS], ["a", "a"]), ValueError, "repeat"),
        ({"A": CDS}, ValueError, "called 'A', but the genes 'a'"),
        ("cds.fa", TypeError, "not str"),
    ],
)
def test_bad_mappings(coding, error, cause):
    with pytest.raises(error, match=cause):
        Sequences({"a": UTR}, coding=coding)


@pytest.mark.parametrize("dialect", ["ensembl", "gencode", "gff3"])
def test_scattered_transcripts(file, dialect):
    annotation, chromosome, truth = simulate(dialect)
    files = file("genes", annotation), file("genome", f">1\n{chromosome}\n")
    assert from_annotation(*files).coding == truth["cds"]
    for region in ("5utr", "cds", "transcript"):
        assert not from_annotation(*files, region=region).coding


@pytest.mark.parametrize("phase", [0, 1, 2])
@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("has_stop_line", [True, False])
def test_phase_of_an_incomplete_start(file, phase, strand, has_stop_line):
    """The first exon has one base, so a phase of 2 reaches into the second."""
    mrna = "C" * phase + "GCCAAATAA" + UTR
    dna = f"{mrna[0]}GTAG{mrna[1:]}"
    stop = len(dna) - len(UTR)
    rows = [("exon", 0, 1, "."), ("exon", 5, len(dna), "."), ("CDS", 0, 1, phase)]
    rows += [("CDS", 5, stop - 3 * has_stop_line, (phase - 1) % 3)]
    rows += [("stop_codon", stop - 3, stop, 0)] * has_stop_line
    names = 'transcript_id "t";' if has_stop_line else "Parent=t"
    lines = []
    for kind, start, end, frame in rows:
        place = f"{start + 1}\t{end}" if strand == "+" else f"{len(dna) - end + 1}\t{len(dna) - start}"
        lines.append(f"1\tx\t{kind}\t{place}\t.\t{strand}\t{frame}\t{names}\n")
    genome = file("genome", f">1\n{dna if strand == '+' else opposite(dna)}\n")
    for order in (lines, lines[::-1]):
        sequences = from_annotation(file("genes", "".join(order)), genome)
        assert (sequences["t"], sequences.coding["t"]) == (UTR, "GCCAAATAA")


def test_a_coding_sequence_past_the_end_of_the_genome_is_not_cut_short(file):
    rows = [("exon", 1, 33, "a"), ("CDS", 25, 33, "a"), ("exon", 1, 40, "b"), ("CDS", 25, 40, "b")]
    lines = [f"1\tx\t{kind}\t{start}\t{end}\t.\t-\t0\tParent={name}\n" for kind, start, end, name in rows]
    with pytest.warns(UserWarning, match="1 transcripts reach past the end"):
        sequences = from_annotation(file("genes", "".join(lines)), file("genome", f">1\n{opposite(CDS + UTR)}\n"))
    assert sequences.coding == {"a": CDS}


def gencode_entry(number, gene, utr5, cds, utr3):
    start, stop, end = len(utr5), len(utr5 + cds), len(utr5 + cds + utr3)
    spans = f"UTR5:1-{start}|" * bool(utr5) + f"CDS:{start + 1}-{stop}|UTR3:{stop + 1}-{end}|"
    return f">ENST{number}.1|ENSG{gene}.1|-|-|G{gene}-201|G{gene}|{end}|{spans}\n{utr5}{cds}{utr3}\n"


def test_gencode_transcripts(file):
    isoforms = [(1, "CC", CDS, LONGER_UTR), (1, "CC", LONGER_CDS, UTR)]
    isoforms += [(2, "CC", CDS, UTR), (2, "CC", LONGER_CDS.lower(), UTR), (3, "", "CCGCCTAA", UTR)]
    entries = [gencode_entry(number, *isoform) for number, isoform in enumerate(isoforms)]
    for order in (entries, entries[::-1]):
        path = file("transcripts.fa", "".join(order))
        sequences = read(path)
        assert sequences.coding == {"G1": CDS, "G2": LONGER_CDS, "G3": "GCCTAA"}
        assert sequences.ids.loc["G2", "transcript_id"] == "ENST3.1"
    for region in ("5utr", "cds", "transcript"):
        assert not read(path, region=region, min_length=1).coding


def test_second_file_by_transcript_and_else_by_gene(file):
    utrs = file("utrs.fa", "".join(f">ENSG{n}|ENST{n}.1|G{n}\n{UTR}\n" for n in (1, 2, 3, 4)))
    rows = [(1, 1, CDS), (1, 11, LONGER_CDS), (2, 12, CDS), (2, 22, LONGER_CDS), (3, 3, "CCGCCTAA"), (5, 5, CDS)]
    for order in (rows, rows[::-1]):
        coding = file("cds.fa", "".join(f">ENST{t}.2 cds gene:ENSG{g}.7\n{cds}\n" for g, t, cds in order))
        sequences = read(utrs, coding=coding)
        assert sequences.coding == {"G1": CDS, "G2": LONGER_CDS, "G3": "GCCTAA"}
    plain = read(utrs)
    assert sequences == plain
    assert sequences.ids.equals(plain.ids)
    assert (sequences.species, sequences.source) == ("Homo sapiens", "utrs.fa and cds.fa")
    assert not plain.coding


@pytest.mark.parametrize("text", [f">b\n{CDS.lower()}\n", f"gene,cds\nb,{CDS}\na,NA\n"])
def test_second_file_by_name(file, text):
    assert read(file("utrs.fa", f">a\n{UTR}\n>b\n{UTR}\n"), coding=file("cds.txt", text)).coding == {"b": CDS}


def test_wrong_second_files(file):
    utrs = file("utrs.fa", f">a\n{UTR}\n")
    with pytest.raises(ValueError, match=r"No coding sequence in cds.fa.*called 'x', and the UTRs 'a'"):
        read(utrs, coding=file("cds.fa", f">x\n{CDS}\n"))
    with pytest.raises(ValueError, match="not protein"):
        read(utrs, coding=file("cds.fa", ">a\nMEEPQ\n"))
    with pytest.raises(ValueError, match="not with region='5utr'"):
        read(utrs, coding=utrs, region="5utr")
    with pytest.warns(UserWarning, match="Only 0 of 1 sequences in utrs.fa"):
        read(utrs, coding=utrs)
    with pytest.raises(TypeError, match=r"Give a mapping to `Sequences"):
        read(utrs, coding={"a": CDS})
    three = file("three.fa", "".join(f">{gene}\n{UTR}\n" for gene in "abc"))
    with pytest.warns(UserWarning, match="Most genes of cds.fa and three.fa do not match"):
        read(three, coding=file("cds.fa", "".join(f">{gene}\n{CDS}\n" for gene in "axy")))


def from_cds_lines(annotation, chromosome):
    """Collect each transcript's coding bases one by one, and keep whole codons, counted back from the stop codon."""
    places = defaultdict(set)
    for line in annotation.splitlines():
        if re.search(r"\t(CDS|stop_codon)\t", line):
            _, _, _, start, end, _, strand, *_ = line.split("\t")
            places[re.search(r'transcript_id[ ="]+([\w.]+)', line)[1], strand].update(range(int(start) - 1, int(end)))
    found = {}
    for (transcript, strand), positions in places.items():
        dna = "".join(chromosome[at] for at in sorted(positions)).upper()
        found[transcript] = (dna if strand == "+" else opposite(dna))[len(dna) % 3 :]
    return found


@pytest.mark.parametrize("name", ["ensembl91_human_chr9_1Mb", "gencode_mouse_chr9_4Mb"])
def test_real_gtf(shared, file, name):
    gtf, genome = (shared / "formats" / f"{name}.{kind}.gz" for kind in ("gtf", "fa"))
    annotation = gzip.decompress(gtf.read_bytes()).decode()
    expected = from_cds_lines(annotation, "".join(gzip.decompress(genome.read_bytes()).decode().splitlines()[1:]))
    genes = from_annotation(gtf, genome)
    assert all(genes.coding[gene].startswith("ATG") for gene in genes)
    # As genes of their own and without biotypes, the incomplete isoforms are kept too.
    isoforms = from_annotation(file("isoforms.gtf", re.sub(r'(gene_\w+|\w+type) "[^"]*";', "", annotation)), genome)
    assert len(isoforms) >= len(genes)
    for sequences in (genes, isoforms):
        for gene, transcript in sequences.ids["transcript_id"].items():
            assert sequences.coding.get(gene) == expected.get(transcript)
        for cds in sequences.coding.values():
            *inner, last = re.findall("...", cds)
            assert last in STOPS
            assert set(inner).isdisjoint(STOPS)


def test_real_gff3_on_random_bases(shared, file, rng):
    gff3 = shared / "formats" / "gencode_vM20_partial.gff3.gz"
    chromosome = "".join(rng.choice(list("ACGT"), 10_007)) * 700
    expected = from_cds_lines(gzip.decompress(gff3.read_bytes()).decode(), chromosome)
    sequences = from_annotation(gff3, file("genome.fa", f">1\n{chromosome}\n"))
    assert sequences.coding == {gene: expected[name] for gene, name in sequences.ids["transcript_id"].items()}
