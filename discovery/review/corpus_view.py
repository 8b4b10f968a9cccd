"""The view of the whole corpus. Its searches run in the background, so that typing never waits."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from discovery.codebook.model import question_names
from discovery.corpus.files import corpus_files
from discovery.corpus.search_terms import search_terms
from discovery.errors import InputError
from discovery.files.stored import fingerprint
from discovery.models.pool import Models
from discovery.report.found import found_csv, shown_values
from discovery.store.finder import Finder, side_answers
from discovery.store.folder import ConfigSource
from discovery.store.matches import Matches, Search
from discovery.store.snapshot import Snapshot

SHOWN_TEXTS = 200
_SECONDS_TO_WAIT = 0.5


class CorpusView:
    """Searches a study's corpus for the review page. Any thread may call it.

    Args:
        source: The study's config.
        models: The review's models. A search uses at most the embedder, which is on this machine.
        table_address: The path at which the server answers with `download`.
    """

    def __init__(self, source: ConfigSource, models: Models, table_address: str) -> None:
        self._source, self._models, self._table_address = source, models, table_address
        self._lock = threading.Lock()
        self._current, self._files_seen = Finder(Snapshot(*source.open()), models), ""
        self._searches: dict[Search, Future[dict[str, Any]]] = {}
        # Apart, so that the words are found while the embedder is still loading.
        self._threads = {exact: ThreadPoolExecutor(1) for exact in (True, False)}

    def stamp(self, asked: Mapping[str, str]) -> str:
        """Return a string that changes with this view, if that is the one `asked` for."""
        if asked.get("view") != "corpus":
            return ""
        progress = [(search, own.done()) for search, own in self._searches.items()]
        return fingerprint(self._files(), progress)

    def values(self, asked: Mapping[str, str]) -> dict[str, Any]:
        """Return what `review/corpus.html` shows, if that is the view that is `asked` for."""
        if asked.get("view") != "corpus":
            return {}
        search = _search_of(asked)
        values: dict[str, Any] = {"search": search, "names": {}, "error": None, "matches": None}
        try:
            finder = self._finder()
            if not finder.snapshot.codebooks:
                return values
            book = finder.snapshot.codebook()
            values |= {"names": question_names(book), "sides": side_answers(book)}
            is_filtered = search.dimension or search.side or search.confirmed
            if not (is_filtered or search_terms(search.words)):
                return values | {"is_searching": False}
            started = self._start(finder, search)
            done = [own for own in started if own.done()]
            values |= {"is_searching": len(done) < len(started)}
            if done:
                values |= done[-1].result()
                values["table"] = self._address_of(values["matches"])
        except InputError as error:
            values["error"] = str(error)
        return values

    def download(self, request: Request) -> Response:
        """Return the table of the search in the query of `request`, as `find` writes it."""
        matches = self._finder().find(_search_of(request.query_params))
        disposition = f"attachment; filename*=UTF-8''{quote(matches.search.name)}.csv"
        headers = {"Content-Disposition": disposition}
        return StreamingResponse(found_csv(matches.table()), headers=headers, media_type="text/csv")

    def _address_of(self, matches: Matches) -> str:
        parts = {name: value for name, value in asdict(matches.search).items() if value}
        return f"{self._table_address}?{urlencode(parts)}"

    def _start(self, finder: Finder, search: Search) -> list[Future[dict[str, Any]]]:
        """Search by the words and then by meaning too, in place of any earlier search."""
        started = []
        steps = [replace(search, exact=True), search] if search.words else [search]
        with self._lock:
            for earlier in self._searches.keys() - steps:
                self._searches[earlier].cancel()
            self._searches = {step: own for step, own in self._searches.items() if step in steps}
            for step in steps:
                if step not in self._searches:
                    thread = self._threads[step.exact or not step.words]
                    self._searches |= {step: thread.submit(_shown, finder, step)}
                started.append(self._searches[step])
                if wait(started, _SECONDS_TO_WAIT).not_done and step is not search:
                    break
        return started

    def _finder(self) -> Finder:
        with self._lock:
            if (files := self._files()) != self._files_seen:
                self._current = Finder(Snapshot(*self._source.open()), self._models)
                self._files_seen, self._searches = files, {}
            return self._current

    def _files(self) -> str:
        """Return a hash of the size and time of each file that a search reads."""
        snapshot, folder = self._current.snapshot, self._current.snapshot.folder
        paths = [
            self._source.path,
            folder.annotations,
            folder.codebook,
            folder.labels.path,
            folder.run,
        ]
        with suppress(InputError):
            for path in corpus_files(snapshot.corpus_settings).values():
                paths += sorted(path.rglob("*")) if path.is_dir() else [path]
        states = (path.stat() for path in paths if path.exists())
        return fingerprint([(state.st_mtime_ns, state.st_size, state.st_ino) for state in states])


def _search_of(asked: Mapping[str, str]) -> Search:
    words, dimension, side = (asked.get(name, "") for name in ("words", "dimension", "side"))
    return Search(words, dimension, side, bool(asked.get("confirmed")), bool(asked.get("exact")))


def _shown(finder: Finder, search: Search) -> dict[str, Any]:
    return shown_values(finder.find(search), SHOWN_TEXTS)
