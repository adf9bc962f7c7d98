import random

from ledger_gate.core.citations import Citation, cited_block, read_citations

PIECES = [*'"\\\n\0`{}[],:é😀', "```", "```json cited", "null", "1e999", "[" * 2000, "a.py"]


def test_a_block_is_read_back_after_any_text_and_a_damaged_one_never_raises():
    chance = random.Random(6)

    def text(pieces=PIECES):
        return "".join(chance.choices(pieces, k=3))

    for _ in range(1000):
        cited = [Citation(text(), 1, 2, text()) for _ in range(chance.randint(0, 2))]
        answer = text([*PIECES, "\ud800"]) + "\n" + cited_block(cited)
        assert read_citations(answer) == cited
        cut = chance.randrange(len(answer))
        damaged = answer[:cut] + text([*PIECES, "\ud800"]) + answer[cut + chance.randint(0, 4) :]
        assert all(isinstance(one.path, str) for one in read_citations(damaged))
