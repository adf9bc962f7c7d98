import io
import random
from types import SimpleNamespace

from ledger_gate.clients.transcripts import Reader
from tests.clients.transcript_files import TranscriptFile


def sample(folder):
    transcript = TranscriptFile(SimpleNamespace(path=folder), folder)
    for number in range(5):
        transcript.prompt(f"Étape {number}")
        transcript.call("Bash", result=[{"type": "text", "text": "né" * number}], command="ls")
        transcript.append(b'{"type":"mode"}\r\n{"torn\n')
    return transcript.path.read_bytes()


def test_reading_as_it_grows_equals_reading_it_whole(tmp_path):
    data, chance = sample(tmp_path), random.Random(0)
    whole = list(Reader("claude", io.BytesIO(data)).records())
    assert len(whole) == 15
    line_ends = [place for place, byte in enumerate(data) if byte == ord("\n")]
    for _ in range(200):
        records, offset, torn = [], 0, 0
        cuts = chance.sample(range(len(data)), 8) + chance.sample(line_ends, 3)
        for size in [*sorted(cuts), len(data)]:
            reader = Reader("claude", io.BytesIO(data[:size]), offset)
            records += reader.records()
            offset, torn = reader.offset, torn + reader.skipped.torn
        assert (records, torn) == (whole, 5)


def test_a_result_nested_to_any_depth_costs_only_its_line(tmp_path):
    data = sample(tmp_path)
    for depth in range(100, 1200, 50):
        nested = data.replace(b'"text": ""', b'"text": ' + b"[" * depth + b"]" * depth)
        assert nested != data and len(list(Reader("claude", io.BytesIO(nested)).records())) >= 14


def test_damage_costs_only_the_lines_that_it_touches(tmp_path):
    data, chance = sample(tmp_path), random.Random(1)
    noise = [b"\xff", b"\0", b'"', b"null", b"[" * 100_000, b"\\ud83d", b"\n", b"9" * 5000, b""]
    for _ in range(500):
        place = chance.randrange(len(data))
        damaged = data[:place] + chance.choice(noise) + data[place + 1 :]
        assert 13 <= len(list(Reader("claude", io.BytesIO(damaged)).records())) <= 15
