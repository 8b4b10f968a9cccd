import logging
import subprocess
import sys
import threading

from discovery import progress


def test_a_quick_step_leaves_no_trace_and_a_slow_one_says_where_it_is(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "discovery")
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 3600)
    assert [*progress.track("abc", "Quick", 3)] == [*"abc"]
    assert not caplog.messages

    told = threading.Event()

    def listen(record):
        if record.getMessage() == "Inner: 1 of 2":
            told.set()
        return True

    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.01)
    monkeypatch.setattr(progress.log, "filters", [listen])
    with progress.working("Outer"), progress.working("Inner", 2) as advance:
        advance()
        assert told.wait(60)


def test_the_command_line_shows_no_bar_or_warning_of_a_library():
    script = """
import logging, warnings
from discovery.cli.console import show_log
show_log()
from huggingface_hub.utils import logging as hub_logging, tqdm
list(tqdm(range(3), desc="Loading weights"))
hub_logging.get_logger("huggingface_hub.x").warning("unauthenticated")
logging.getLogger("matplotlib").warning("findfont")
warnings.warn("deprecated")
logging.getLogger("discovery").warning("Ours.")
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stderr == "Warning: Ours.\n"
