import _thread
import asyncio
import re
import signal
import socket
import threading

import httpx

from discovery import Study
from discovery.review import serve

SWAP = {"action": "swap", "id": "noise"}


def test_it_needs_the_token_its_own_host_and_its_own_origin(address, study):
    before = study.file.read_bytes()
    with httpx.Client(base_url=address.partition("?")[0], trust_env=False) as client:
        body = {"action": SWAP, "version": client.get("/secret/view").json()["version"]}
        refused = [
            *map(client.get, ("/", "/?token=wrong", "/?token=ü", "/view", "/x/static/main.js")),
            client.post("/wrong/act", json=body),
            client.post("/secret/act", json=body, headers={"Origin": "http://example.org"}),
            client.post("/secret/act", json=body, headers={"Origin": "null"}),
            client.get("/secret/view", headers={"Host": "example.org"}),
        ]
        assert {response.status_code for response in refused} == {403}
        assert study.file.read_bytes() == before
        assert "default-src 'none'" in client.get(address).headers["Content-Security-Policy"]
        assert [client.post("/secret/act", json=body).status_code for _ in range(2)] == [200, 409]


def test_a_bad_request_gets_a_message_and_changes_nothing(address, study):
    before = study.file.read_bytes()
    with httpx.Client(base_url=address.partition("?")[0], trust_env=False) as client:
        version = client.get("/secret/view").json()["version"]
        long = {"action": "reword", "id": "noise", "field": "name", "value": "x" * 2001}
        for action, words in [
            (long, "at most 2000 characters"),
            (SWAP | {"id": "gone"}, "no longer has 'gone'"),
            ({"action": "add"}, "needs a few words"),
            ({"action": "burn"}, "cannot be made"),
            (None, "must be JSON"),
        ]:
            response = client.post("/secret/act", json={"action": action, "version": version})
            assert (response.status_code, words in response.json()["error"]) == (422, True)
    assert study.file.read_bytes() == before


def test_ctrl_c_ends_it_cleanly_and_names_what_it_wrote(start, study):
    process, address = start()
    base, token = re.fullmatch(r"(http://127\.0\.0\.1:\d+/)\?token=([\w-]{32})", address).groups()
    with httpx.Client(base_url=base + token, trust_env=False, timeout=60) as client:
        keep = {"action": "decide", "id": "noise", "decision": "keep"}
        client.post("/act", json={"action": keep, "version": client.get("/view").json()["version"]})
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert process.returncode == 0
    assert out == f"Wrote {study.file}\nNext: discovery finalize {study.config}\n"
    assert "Traceback" not in err


def test_it_serves_inside_a_running_event_loop_as_in_a_notebook(study):
    statuses = []

    def visit(address):
        try:
            statuses.append(httpx.get(address, trust_env=False, timeout=60).status_code)
        finally:
            _thread.interrupt_main()

    def announce(address):
        threading.Thread(target=visit, args=(address,)).start()

    running = asyncio._get_running_loop()  # Playwright's, if a test has started the browser
    asyncio._set_running_loop(loop := asyncio.new_event_loop())
    try:
        serve(Study(study.config).review(), port=0, open_browser=False, announce=announce)
    finally:
        asyncio._set_running_loop(running)
        loop.close()
    assert statuses == [200]


def test_a_port_that_is_taken_is_named(cli, study):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = cli("review", study.config, "--port", port, "--no-open")
    assert result.code == 2
    assert f"cannot listen on {port}" in result.err
