import errno
import os

import pytest

from discovery.corpus.texts import Text
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.files.stored import read_jsonl, write_jsonl


def test_a_full_disk_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    path = write_text(tmp_path / "a.txt", "old")

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="Free some space"):
        write_text(path, "new")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a.txt", "old")]


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    write_text(tmp_path / "file", "")
    with pytest.raises(InputError, match="choose a folder that you may write to"):
        write_text(tmp_path / "file" / "a.txt", "new")


def test_json_lines_keep_scripts_and_odd_line_ends(tmp_path):
    texts = [Text(item="t1", source_id="1", text="שלום\u2028a\x85b\nc")]
    path = write_jsonl(tmp_path / "t.jsonl", texts)
    assert len(path.read_text(encoding="utf-8").splitlines()) == 1
    assert "שלום" in path.read_text(encoding="utf-8")
    assert read_jsonl(path, Text) == texts


def test_a_damaged_line_is_named(tmp_path):
    path = write_text(tmp_path / "t.jsonl", '{"item": "t", "source_id": "1", "text": "a"}\n{"it')
    with pytest.raises(InputError, match="line 2: is damaged"):
        read_jsonl(path, Text)
