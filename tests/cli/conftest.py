import json

import pytest

from cymedoids.cli import main


class Command:
    def __init__(self, capsys):
        self.capsys = capsys

    def text(self, line):
        status = main(line.split())
        printed = self.capsys.readouterr()
        assert (status, printed.err) == (0, "")
        return printed.out

    def json(self, line):
        return json.loads(self.text(line + " --json"))

    def error(self, line):
        status = main(line.split())
        printed = self.capsys.readouterr()
        assert (status, printed.out) == (1, "")
        return printed.err


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """The command, run in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Command(capsys)
