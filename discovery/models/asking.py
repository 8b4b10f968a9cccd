"""Sending a model many requests at once, and waiting for all of its replies."""

from collections.abc import Sequence

from discovery.models.protocols import Chat, Reply, Request
from discovery.progress import track


def replies_to(chat: Chat, requests: Sequence[Request], description: str) -> list[Reply]:
    """Send requests to a model, and show progress until all are answered.

    Args:
        chat: The model.
        requests: What to ask it.
        description: The name of this step in the progress display.

    Returns:
        A reply for each request, in the order of the requests.
    """
    arrived = dict(track(chat.complete(requests), description, len(requests)))
    return [arrived[number] for number in range(len(requests))]
