"""The advice for a prompt. The hook, Compose and the console's tester all call `advice_for`."""

from msgspec import Struct

from ledger_gate.advice.fingerprint import Fingerprint
from ledger_gate.advice.personas.ranking import Match, rank
from ledger_gate.advice.routing import Route, route_task
from ledger_gate.guard.policy import Classifier

_MOST_SUGGESTED = 3


class Advice(Struct, frozen=True):
    task: Fingerprint
    route: Route
    matches: list[Match]
    classifier_failure: str


def advice_for(task: Fingerprint, classifier: Classifier) -> Advice:
    """With the `classifier` on, this waits for a model."""
    failure = ""
    if classifier.enabled:
        from ledger_gate.advice.assistant import NoAnswer, refine

        try:
            task = refine(task, classifier)
        except NoAnswer as error:
            failure = str(error)
    # Nobody asked, so a guess is not worth the model's attention.
    matches = [match for match in rank(task) if not match.is_guess][:_MOST_SUGGESTED]
    return Advice(task, route_task(task), matches, failure)
