"""A simulated patient survey for the manual. Its answers are put together from model-written parts.

The North clinic has longer waits than the South, and gives more of the answers as time goes on. In
each clinic, complaints about waiting become rarer.
"""

import random
from datetime import date, timedelta

import pandas as pd

QUESTIONS = {"What was good?": "favor", "What could we do better?": "against"}
PARTS = {
    "waiting": {
        "favor": "I was seen within {} minutes.",
        "against": "I waited {} minutes too long.",
    },
    "staff": {"favor": "The nurse in room {} was kind.", "against": "Desk {} was rude to me."},
    "safety": {"favor": "I felt safe on ward {}.", "against": "Ward {} frightened me at night."},
}
OTHERS = {"favor": "Bus {} stops at the door.", "against": "Car park {} was full."}


def write_survey(path, positions_path, respondents=1500):
    rng, rows, positions = random.Random(0), [], []
    for number in range(respondents):
        time = rng.random()
        clinic = "North" if rng.random() < 0.05 + 0.9 * time else "South"
        waits = (0.95 if clinic == "North" else 0.4) - 0.38 * time
        for question, side in QUESTIONS.items():
            chances = {
                "waiting": waits if side == "against" else 0.15,
                "staff": 0.25,
                "safety": 0.02,
            }
            raised = [name for name, chance in chances.items() if rng.random() < chance]
            parts = [PARTS[name][side] for name in raised] or [OTHERS[side]]
            text, label = " ".join(part.format(rng.randrange(1, 300)) for part in parts), side
            if not raised and side == "against" and rng.random() < 0.5:
                text, label = "Nothing.", "favor"
            day = date(2023, 1, 1) + timedelta(round(729 * time))
            rows.append([f"a{len(rows)}", f"r{number}", clinic, day, question, text])
            answers = {name: side if name in raised else "N/A" for name in PARTS}
            positions.append({"id": rows[-1][0], "label": label, **answers})
    columns = ["id", "respondent", "clinic", "date", "question", "answer"]
    pd.DataFrame(rows, columns=columns).to_csv(path, index=False)
    pd.DataFrame(positions).to_csv(positions_path, index=False)
