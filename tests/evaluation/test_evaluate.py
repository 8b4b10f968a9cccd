import json
import math

import pandas as pd
import pytest
from scipy.stats import t as student
from sklearn.metrics import f1_score, precision_recall_fscore_support

from tests.support.annotated import WORDS, annotated_study, weighing_answers
from tests.support.studies import write_csv

SMALL = [
    "ff-- ff-- ff--",  # favor, consistent
    "ffa- ffa- afa-",  # favor 2 to 1, conflicting
    "aa-- aa-- a-a-",  # against, consistent
    "aaf- aaf- nff-",  # against 2 to 1, conflicting
    "f--- a--- n---",  # tied, unclassified
]


def run(study, *tables, **options):
    return study[1].evaluate(tables, **options)


def predictions(where, header, rows, name="system"):
    numbered = ([f"p{n}", *row] for n, row in enumerate(rows))
    return write_csv(where / f"{name}.csv", ["id", *header], numbered)


def values(scores):
    return {name: score.value for name, score in scores.items()}


@pytest.fixture
def small(tmp_path):
    return annotated_study(tmp_path, SMALL)


def test_labels_and_dimensions_against_a_worked_case(small, tmp_path):
    rows = [[WORDS[a], WORDS[b]] for a, b in ("ff", "aa", "aa", "n-", "f-")]
    result = run(small, predictions(tmp_path, ["label", "noise"], rows))
    assert result.texts == {"all": 5, "consistent": 2, "conflicting": 2, "unclassified": 1}
    assert result.ties["all"] == 1
    system = result.systems[0]
    # Gold f f a a, predicted f a a n: F1 is 2/3 for favor, 1/2 for against, 0 for neutral.
    assert system.label["all"]["macro_f1"].value == pytest.approx((2 / 3 + 1 / 2) / 3)
    assert system.label["all"]["f_avg"].value == pytest.approx((2 / 3 + 1 / 2) / 2)
    assert system.label["all"]["f_avg"].texts == 4
    assert system.label["consistent"]["f_avg"].value == 1
    assert system.label["conflicting"]["f_avg"].value == 0
    assert system.label["all"]["brier"].value == pytest.approx((0 + 8 / 9 + 0 + 8 / 9 + 6 / 9) / 5)
    assert "cross_entropy" not in system.label["all"]
    # Noise: 3 + 3 + 2 + 0 + 3 of 15 pairs agree on being addressed; 3 + 0 + 2 of 8 on the side.
    assert values(system.dimensions["noise"]) == pytest.approx(
        {"addressed": 11 / 15, "direction": 5 / 8}
    )
    # People: 3 + 3 + 1 + 3 + 3 of 15 pairs, and 3 + 3 + 1 + 1 of 10.
    assert values(result.person.dimensions["noise"]) == pytest.approx(
        {"addressed": 13 / 15, "direction": 8 / 10}
    )
    # The other two agree in eight cases: gold fff f aaa a, the left-out person fff a aaa n.
    person = (6 / 7 + 6 / 8) / 2
    assert result.person.left_out["all"]["f_avg"].value == pytest.approx(person)
    assert result.differences[0].left_out["all"]["f_avg"].value == pytest.approx(
        f1_score([*"ffffaaaa"], [*"fffaaaan"], labels=[*"fa"], average="macro") - person
    )


def test_probabilities_against_a_worked_case(tmp_path):
    study = annotated_study(tmp_path, ["f--- f--- f---", "f--- a---"])
    header = ["p_favor", "p_against", "p_neutral"]
    system = run(study, predictions(tmp_path, header, [[0.5, 0.5, 0]] * 2)).systems[0]
    divergence = (math.log2(4 / 3) + 0.5 * math.log2(2 / 3) + 0.5) / 2
    assert values(system.label["all"]) == pytest.approx(
        {
            "macro_f1": 0,  # its top label is tied, which is a miss
            "f_avg": 0,
            "jensen_shannon": math.sqrt(divergence) / 2,
            "brier": 0.5 / 2,
            "cross_entropy": math.log(2),
        }
    )
    assert system.tied_probabilities == 2
    sure = run(study, predictions(tmp_path, header, [[1, 0, 0]] * 2)).systems[0]
    assert "probability 0" in sure.label["all"]["cross_entropy"].value_reason


def test_copying_one_annotators_weighting_fails_only_on_conflict(tmp_path):
    answers = weighing_answers(120)
    labels = [[WORDS[profiles[0]]] for profiles in answers]
    copy = predictions(tmp_path, ["label"], labels, "copy")
    twin = predictions(tmp_path, ["label"], labels, "twin")
    result = run(annotated_study(tmp_path, answers), copy, twin)
    label = result.systems[0].label
    assert label["consistent"]["f_avg"].value == 1
    assert label["conflicting"]["f_avg"].ci[1] < 0.85
    gold = [max("fa", key=profiles[1:4].count) for profiles in answers]
    expected = f1_score(gold, [profiles[0] for profiles in answers], average="macro")
    assert label["all"]["macro_f1"].value == pytest.approx(expected)
    paired = result.differences[0].label["all"]["f_avg"]
    assert (paired.value, paired.ci) == (0, None)  # unpaired resamples would give an interval


def test_the_alternative_annotator_test_against_a_worked_case(tmp_path):
    study = annotated_study(tmp_path, ["f--- f--- f---"] * 40)
    rows = [["against" if n < 2 else "favor", "favor"] for n in range(40)]
    result = run(study, predictions(tmp_path, ["label", "noise"], rows), epsilon=0.2)
    test = result.systems[0].alt_test["label"]
    # Each person is ahead on 2 of 40 texts. Three equal p values are multiplied by 1 + 1/2 + 1/3.
    error = math.sqrt(0.05 * 0.95 / 39)
    assert [p.p for p in test.people] == pytest.approx(
        [student.cdf(-0.15 / error, 39) * 11 / 6] * 3
    )
    assert (test.passed, test.people[0].model_wins) == (True, 0.95)
    assert test.advantage == pytest.approx(0.95)
    assert result.systems[0].alt_test["noise"].passed is False
    assert result.always_na["noise"].passed is True


def test_a_tie_among_the_probabilities_is_a_miss_in_that_test_too(tmp_path):
    study = annotated_study(tmp_path, ["f--- f--- f---"] * 60)
    rows = [[0.5, 0.5, 0]] * 25 + [[1, 0, 0]] * 35
    (system,) = run(study, predictions(tmp_path, ["favor", "against", "neutral"], rows)).systems
    test = system.alt_test["label"]
    assert (test.passed, test.people[0].texts) == (False, 60)
    assert test.advantage == pytest.approx(35 / 60)
    assert system.confusion["favor"] == {"favor": 35, "against": 0, "neutral": 0, "": 25}


def test_f_avg_scores_an_unused_pole_zero_as_semeval_does(tmp_path):
    study = annotated_study(tmp_path, ["f--- f---", "n--- n---"])
    (system,) = run(study, predictions(tmp_path, ["label"], [["favor"], ["neutral"]])).systems
    assert values(system.label["all"]).items() >= {("f_avg", 0.5), ("macro_f1", 1)}


def test_each_class_against_scikit_learn_and_groups_that_add_up(small, tmp_path):
    rows = [["favor"], ["against"], ["against"], [""], ["favor"]]
    result = run(small, predictions(tmp_path, ["label"], rows), allow_missing=True)
    (system,) = result.systems
    expected = precision_recall_fscore_support([*"ffa"], [*"faa"], labels=[*"fa"])
    for measure, figures in zip(("precision", "recall", "f1"), expected, strict=False):
        found = [system.classes[name][measure].value for name in ("favor", "against")]
        assert found == pytest.approx(figures)
    assert system.classes["favor"]["precision"].ci == pytest.approx((1 / (1 + 1.96**2), 1), 1e-4)
    outcomes = pd.DataFrame({kind: dict(own) for kind, own in system.outcomes.items()})
    assert outcomes["all"].to_dict() == {"right": 2, "wrong": 1, "tied": 1, "unpredicted": 1}
    assert outcomes.drop(columns="all").sum(axis=1).equals(outcomes["all"])
    assert outcomes.sum().to_dict() == result.texts


def test_it_needs_thirty_texts_a_person(small, tmp_path):
    result = run(small, predictions(tmp_path, ["label"], [["favor"]] * 5))
    assert "30 texts" in result.systems[0].alt_test["label"].passed_reason


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label\np0,favor\np0,against", "row 3, column 'id': the id 'p0' is repeated from row"),
        ("id,label\np0,favor", "no prediction for 4 of the 5 labelled texts: 't"),
        ("id,label\np0,maybe", "row 2, column 'label': 'maybe' is not an answer"),
        ("id,label\n1.23E+18,favor", "rounded the id"),
        ("id,favor,against,neutral\np0,2,1,0", "row 2: '2', '1', '0' are not probabilities"),
        ("id,favor,against,neutral\np0,nan,1,0", "are not probabilities"),
        ("id,favor,against\np0,1,0", "lacks 'p_neutral'"),
        ("key,label\np0,favor", "has no column of ids"),
    ],
)
def test_faults_are_named(small, tmp_path, cli, content, message):
    (tmp_path / "p.csv").write_text(content)
    result = cli("evaluate", small[0], tmp_path / "p.csv")
    assert result.code == 2
    assert message in result.err


def test_results_join_the_report_until_the_answers_change(small, tmp_path, cli):
    path, _, folder = small
    (tmp_path / "mine.csv").write_text("ID;Stance\np0;FAVOR\np1;NONE\nelsewhere;FAVOR")
    result = cli("evaluate", path, tmp_path / "mine.csv", "--allow-missing", "--json")
    assert len(json.loads(result.out)["systems"][0]["missing"]) == 3
    assert "no such id: 'elsewhere'" in result.err
    cli("score", path)
    assert b"Stance models" in folder.report.read_bytes()
    item = folder.sampled_texts()[0].item
    cli(
        "collect",
        path,
        write_csv(tmp_path / "d.csv", ["item", "annotator", "label"], [[item, "d", "favor"]]),
    )
    assert "from earlier answers" in cli("score", path).err
    assert b"Stance models" not in folder.report.read_bytes()
