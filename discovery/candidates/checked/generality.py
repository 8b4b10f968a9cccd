"""Which drafted questions only ask for the overall stance in other words.

Embeddings cannot tell "Is it just?" from "Is it safe?", and the model can.
"""

from collections.abc import Sequence

from discovery.candidates.strategy import DiscoverySettings
from discovery.candidates.wording import Dispute
from discovery.models.choices import ask_log_odds, choice_request
from discovery.models.protocols import Chat

# It is above 0 because the model leans to "general" for any question of rights or values.
_SURELY_GENERAL = 1.25


def with_general_marked(
    brief: DiscoverySettings, disputes: Sequence[Dispute | None], chat: Chat
) -> list[Dispute | None]:
    prompt = brief.prompt("general")
    questions = [dispute.question for dispute in disputes if dispute and dispute.question]
    messages = (prompt.messages(target=brief.target, question=question) for question in questions)
    requests = [choice_request(each, "general", "specific") for each in messages]
    odds = ask_log_odds(chat, requests, "Checking the questions")
    general = {q for q, own in zip(questions, odds, strict=True) if (own or 0) > _SURELY_GENERAL}
    return [
        dispute and dispute._replace(general=dispute.question in general) for dispute in disputes
    ]
