import pytest

from discovery.answers.records import Annotation, as_table, status_and_answer
from discovery.answers.revisions import History, read_under
from discovery.codebook.model import Codebook
from discovery.errors import InputError


def version(number, examples=(), **meanings):
    """`cost="cost@2 cost@1 jobs@1"` is a meaning, then those that it is merged from."""
    wording = {"favor": "For.", "against": "Against."}
    dimensions = [
        wording
        | {"id": name, "name": name, "definition": name, "meaning": given.split()[0]}
        | {"merged_from": given.split()[1:], "examples": [{"text": text} for text in examples]}
        for name, given in meanings.items()
    ]
    return Codebook(
        version=number,
        target="The night market",
        categories=("favor", "against", "neutral"),
        label=wording | {"meaning": "label@1"},
        dimensions=dimensions,
    )


def record(question, response, codebook=1, item="t1"):
    status, answer = ("failed", None) if response == "failed" else status_and_answer(response)
    who = {"annotator": "ana", "kind": "person", "round": "main", "source": "ana.xlsx"}
    return Annotation(
        item=item, question=question, codebook=codebook, status=status, answer=answer, **who
    )


def read(versions, records, under=-1):
    reading = read_under(History(versions, versions[under]), as_table(records))
    answers = {
        r.question: r.response for r in reading.responses.query("outcome == 'used'").itertuples()
    }
    return answers, {question: dict(counts) for question, counts in reading.outcomes.items()}


V1 = version(1, a="a@1", b="b@1", c="c@1")
MERGED = version(2, a="a@2 a@1 b@1", c="c@1")


def test_a_rename_keeps_a_redefinition_stales_and_a_drop_is_counted():
    versions = [V1, version(2, renamed="a@1", b="b@2", added="added@2")]
    answers, account = read(versions, [record(q, "favor") for q in "abc"])
    assert answers == {"renamed": "favor"}
    assert account == {"renamed": {"used": 1}, "b": {"stale": 1}, "c": {"dropped": 1}}


def test_stale_answers_follow_their_dimension_through_a_rename():
    versions = [V1, version(2, renamed="a@1"), version(3, renamed="renamed@3")]
    assert read(versions, [record("a", "favor")]) == ({}, {"renamed": {"stale": 1}})


@pytest.mark.parametrize(
    ("one", "other", "merged", "outcome"),
    [
        ("favor", "favor", "favor", "derived"),
        ("against", "N/A", "against", "derived"),
        ("N/A", "N/A", "N/A", "derived"),
        ("favor", "against", None, "merge_conflict"),
        ("favor", "neutral", None, "merge_conflict"),
        ("favor", None, None, "merge_incomplete"),
        ("N/A", None, None, "merge_incomplete"),
        ("favor", "skip", None, "merge_incomplete"),
        ("favor", "failed", None, "merge_incomplete"),
        ("skip", "skip", None, "skipped"),
    ],
)
def test_the_merge_table(one, other, merged, outcome):
    for pair in (one, other), (other, one):
        records = [record(q, response) for q, response in zip("ab", pair, strict=True) if response]
        answers, account = read([V1, MERGED], records)
        assert answers.get("a") == merged
        assert account == {"a": {outcome: 1} | ({"used": 1} if merged else {})}


def test_a_direct_answer_beats_a_derived_one_even_from_a_late_packet():
    records = [record("a", "against", 2), record("a", "favor"), record("b", "favor")]
    assert read([V1, MERGED], records) == ({"a": "against"}, {"a": {"used": 1}})


def test_merges_chain():
    versions = [V1, MERGED, version(3, c="c@3 c@1 a@2")]
    records = [record("a", "favor"), record("b", "N/A"), record("c", "N/A")]
    assert read(versions, records)[0] == {"c": "favor"}
    records.append(record("b", "against"))
    assert read(versions, records) == ({}, {"c": {"merge_conflict": 1}})
    records.append(record("a", "against", 2))
    assert read(versions, records)[0] == {"c": "against"}


def test_an_earlier_version_reads_only_its_own_meanings():
    records = [record("a", "favor"), record("a", "against", 2), record("c", "neutral", 2)]
    answers, account = read([V1, MERGED], records, under=0)
    assert answers == {"a": "favor", "c": "neutral"}
    assert account["a"] == {"used": 1, "later": 1}


def test_an_example_is_left_out_only_for_those_who_were_shown_it():
    versions = [V1, version(2, examples=["Too loud."], a="a@1")]
    (item,) = versions[1].example_items
    assert read(versions, [record("a", "favor", 1, item)])[0] == {"a": "favor"}
    assert read(versions, [record("a", "favor", 2, item)]) == ({}, {"a": {"example": 1}})


def test_a_lost_version_is_an_error():
    with pytest.raises(InputError, match=r"Restore codebook/v2\.yaml"):
        read([V1], [record("a", "favor", 2)])
