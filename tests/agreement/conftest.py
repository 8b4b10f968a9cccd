import pandas as pd
import pytest

_SPELLED = {"+": "favor", "-": "against", "0": "neutral", "n": "N/A"}


@pytest.fixture(scope="session")
def table():
    """Answers in shorthand: a string per text, a word per annotator, a letter per question.

    The label comes first. `+`, `-` and `0` are favor, against and neutral, `n` is N/A, `.` blank.
    """

    def build(*texts):
        rows = [
            (f"t{i:03}", "abcdefgh"[r], f"d{q}" if q else "label", _SPELLED[letter])
            for i, text in enumerate(texts)
            for r, word in enumerate(text.split())
            for q, letter in enumerate(word)
            if letter != "."
        ]
        return pd.DataFrame(rows, columns=["item", "annotator", "question", "answer"])

    return build
