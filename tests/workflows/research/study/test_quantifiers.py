import numpy as np
import pytest

from tests.workflows.research.studies import Gated, as_table, invented
from vouchline_shared.errors import InputError
from vouchline_workflows.research.commands.studies import request_for
from vouchline_workflows.research.roles.pipeline.domain.matrices import read_counts
from vouchline_workflows.research.roles.pipeline.fitting import fit
from vouchline_workflows.research.study.contract import Contract, ReadingRules

# A file's name and headings, and its row from a transcript, gene, length, TPM and reads.
FORMS = {
    "salmon": ("{}/quant.sf", "Name Length EffectiveLength TPM NumReads", (0, 2, 2, 3, 4)),
    "kallisto": ("{}/abundance.tsv", "target_id length eff_length est_counts tpm", (0, 2, 2, 4, 3)),
    "RSEM": (
        "{}.isoforms.results",
        "transcript_id gene_id length effective_length expected_count TPM FPKM",
        (0, 1, 2, 2, 4, 3, 3),
    ),
}
OWNERS = {"t0": "g", "t1": "g", "t2": "h", "t3": "k"}
LENGTHS = np.array([500, 2000, 1000, 300])
READS = {"a": [100, 0, 50, 0], "b": [10, 400, 70, 9], "c": [0, 0, 20, 30]}
# From pytximport 0.13, with counts_from_abundance="length_scaled_tpm".
TXIMPORT = [[122.419, 369.445, 0.0], [27.581, 105.935, 20.0], [0.0, 13.62, 30.0]]


def written(program, sample, owners, lengths, reads):
    name, headings, order = FORMS[program]
    tpm = reads / lengths / (reads / lengths).sum() * 1e6
    rows = zip((f"{each}.2" for each in owners), owners.values(), lengths, tpm, reads, strict=True)
    lines = ([row[n] for n in order] for row in rows)
    return name.format(sample), as_table([headings.split(), *lines])


def files(program):
    return [written(program, sample, OWNERS, LENGTHS, reads) for sample, reads in READS.items()]


@pytest.mark.parametrize("program", FORMS)
def test_counts_are_those_of_tximport(program):
    counts = read_counts(files(program), ReadingRules(), None if program == "RSEM" else OWNERS)

    assert (counts.samples, counts.genes) == ([*READS], ["g", "h", "k"])
    assert counts.values == pytest.approx(np.array(TXIMPORT), abs=1e-3)
    assert program in counts.notes[0] and "lengthScaledTPM" in counts.notes[1]


def test_rsems_genes_are_corrected_by_their_own_lengths():
    heading = ["gene_id", "transcript_id(s)", "effective_length", "expected_count", "TPM"]
    short = [heading, ["g", "t0,t1", 500, 50, 5e5], ["h", "t2", 1000, 100, 5e5]]
    long = [heading, ["h", "t2", 1000, 50, 5e5], ["g", "t0,t1", 2000, 100, 5e5]]
    given = [("a.genes.results", as_table(short)), ("b.rsem.genes.results", as_table(long))]

    counts = read_counts(given, ReadingRules(), None)

    assert counts.samples == ["a", "b"]
    assert counts.values[0] == pytest.approx([150 * 1250 / 2250] * 2)


def test_tags_are_summed_as_they_are():
    counts = read_counts(files("salmon"), ReadingRules(length_correction=False), OWNERS)
    assert counts.values[0].tolist() == [100, 410, 0] and "not corrected" in counts.notes[1]


@pytest.mark.parametrize(
    ("given", "owners", "says"),
    [
        (files("kallisto"), None, "inputs.transcript_map"),
        ([files("salmon")[0], files("kallisto")[1]], OWNERS, "not all of one program"),
        ([("a/abundance.h5", b"\x89HDF\r\n")], OWNERS, "abundance.tsv"),
        ([("a.tsv", b"target_id\test_counts\nt0\t5\n")], OWNERS, "changed columns"),
    ],
    ids=["no map", "two programs", "HDF5", "no lengths"],
)
def test_what_cannot_be_corrected_is_refused(given, owners, says):
    with pytest.raises(InputError, match=says):
        read_counts(given, ReadingRules(), owners)


def test_reads_that_the_transcript_map_loses_are_asked_about():
    found = read_counts(files("salmon"), ReadingRules(), {"t0": "g", "t1": "g", "t3": "k"})
    assert found.doubts[0].startswith("33% of a's reads")


@pytest.mark.parametrize("program", FORMS)
def test_a_folder_stands_for_its_samples_files(program, tmp_path):
    study = invented(genes=30)
    study.files = {f"quants/{name}": content for name, content in files(program)}
    study.contract["inputs"]["expression_matrix"] = "quants"

    request = request_for(Contract.model_validate(study.contract), study.save(tmp_path))

    assert [e["path"] for e in request["contract"]["inputs"]["expression_matrix"]] == [*study.files]


def test_a_switch_of_isoform_is_no_change_and_a_change_is_found():
    """Genes 20 to 39 go from an isoform of 500 bases to one of 3,000."""
    study, chance = invented(genes=200), np.random.default_rng(5)
    owners = {f"{gene}{form}": gene for gene in study.genes for form in "sl"}
    lengths = np.tile([500, 3000], 200)
    for n, sample in enumerate(study.samples):
        long = np.where((np.arange(200) // 20 == 1) & (n >= 4), 0.9, 0.1)
        molecules = (np.column_stack([1 - long, long]) * study.counts[:, [n]]).ravel()
        reads = chance.poisson(molecules * lengths / 500)
        study.files.update([written("salmon", sample, owners, lengths, reads)])
    study.contract["inputs"] |= {"expression_matrix": [*study.files], "transcript_map": "map.tsv"}
    study.files["map.tsv"] = as_table(owners.items())
    gated = Gated(study)

    found = np.array(fit(gated.prepared, gated.plan, print).numbers("padj"), float) < 0.05

    assert gated.doubts == []
    assert found[:20].all() and not found[20:40].any()
