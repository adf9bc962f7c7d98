"""Secrets to plant. Values are made from a seed, so that no scanner finds one in this folder.

In a template, `«a32»` stands for 32 random characters of the alphabet `a`, and `«p»` for a
password as a person would choose it. `«W»` and `«v»` are one word and two, and `⟦ ⟧` stand around a
secret of several parts. `¦` is dropped: it only breaks up what a scanner knows.
"""

import random
import re
import string
from pathlib import Path
from typing import NamedTuple

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "u": string.ascii_letters + string.digits + "-_",
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "w": string.ascii_lowercase,
    "C": string.ascii_uppercase + "234567",
    "d": string.digits,
}
WORDS = ("Marble", "otter", "Quince", "velvet", "Harbor", "tundra", "Maple", "falcon", "Ember")
COMMAND = "$"


class Planted(NamedTuple):
    place: str  # a file's name, or COMMAND
    text: str
    values: list[str]


def plant(place, template, dice):
    values = []

    def fill(slot):
        if slot[1] == "p":
            values.append("".join(dice.sample(WORDS, 2)) + str(dice.randint(10, 9999)))
        elif slot[1] == "W":
            return dice.choice(WORDS)
        elif slot[1] == "v":
            return "".join(dice.sample(WORDS, 2)).lower()
        else:
            values.append("".join(dice.choices(ALPHABETS[slot[1]], k=int(slot[2]))))
        return values[-1]

    text = re.sub(r"«(\w)(\d*)»", fill, template.replace("¦", "").replace("⏎", "\n"))
    values += re.findall(r"⟦(.*?)⟧", text, re.DOTALL)
    text = re.sub("[⟦⟧]", "", text)
    return Planted(place, text, [value for value in values if len(value) >= 7])


def planted(seed=0):
    dice = random.Random(seed)
    lines = Path(__file__).with_name("planted.txt").read_text("utf-8").splitlines()
    return [plant(*line.split(" ", 1), dice) for line in lines if line]
