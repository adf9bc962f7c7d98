"""Every rule with its state, and the edit that switches one on or off."""

from collections.abc import Sequence

from msgspec import Struct

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json
from ledger_gate.guard.explain import BUILT_IN
from ledger_gate.guard.layers import Layer, rules_in_force, standing_layers, with_overruled
from ledger_gate.guard.packs import Pack, PackRule, packs
from ledger_gate.guard.policy import POLICY, BlockedAction, policy


class ListedRule(Struct, frozen=True):
    id: str
    layer: str
    pack: str  # empty unless it is built in
    enabled: bool
    decision: str  # deny or defer
    applies_to: str  # tools, or for a built-in rule kinds of action
    commands: list[str]
    when: str
    reason: str
    instead: str

    @property
    def state(self) -> str:
        """In the words of a verdict."""
        return self.decision.replace("defer", "ask") if self.enabled else "off"


class Catalog(Struct, rename="camel"):
    packs: dict[str, str]  # titles by id
    rules: list[ListedRule]
    is_own: bool  # false on an enrolled laptop, whose team switches the built-in rules


def standing_catalog() -> Catalog:
    layers, titles = standing_layers(), {pack.id: pack.title for pack in packs()}
    return Catalog(titles, list_rules(layers), layers[0].name == "user")


def list_rules(layers: Sequence[Layer] = ()) -> list[ListedRule]:
    """The layers' own rules, then the built-in ones."""
    layers = layers or standing_layers()
    listed = [
        _own(rule, layer, overruled | layer.rules.disabled)
        for layer, overruled in with_overruled(layers)
        for rule in layer.policy.blocked_actions
    ]
    return listed + [_built_in(rule, pack, layers[0]) for pack in packs() for rule in pack.rules]


def _own(rule: BlockedAction, layer: Layer, off: frozenset[str]) -> ListedRule:
    return ListedRule(
        id=rule.id,
        layer=layer.name,
        pack="",
        enabled=rule.enabled and rule.id not in off,
        decision="deny" if rule.decision == "deny" else "defer",
        applies_to=rule.tool or "*",
        commands=[],
        when=rule.when or "",
        reason=rule.reason,
        instead=rule.instead,
    )


def _built_in(rule: PackRule, pack: Pack, owner: Layer) -> ListedRule:
    is_on = owner.rules.disabled.isdisjoint((pack.id, rule.id))
    terms = (rule.commands, rule.when, rule.reason, rule.instead)
    return ListedRule(rule.id, BUILT_IN, pack.id, is_on, rule.decision, ", ".join(rule.on), *terms)


def known_ids(layers: Sequence[Layer]) -> set[str]:
    """What `disabledRules` can name."""
    ids = {rule.id for rule in list_rules(layers)} | {pack.id for pack in packs()}
    for layer in layers:
        ids.update(screen.id for screen in layer.policy.blocked_prompts)
        ids.update(lens.id for lens in layer.policy.lenses)
    return ids


def switch_rule(rule_id: str, enabled: bool, author: str = "") -> None:
    """Switch a rule, or a whole pack, on or off in the user's policy."""
    if rule_id not in known_ids(standing_layers()) | set(policy().disabled_rules):
        raise UserError(f"there is no rule {rule_id!r}; `ledger-gate policy rules` lists them")
    _require_own(rule_id)

    def change(written: Json) -> None:
        off = [name for name in written.get("disabledRules", []) if name != rule_id]
        for pack in packs() if enabled else ():
            if pack.id == rule_id:
                off = [name for name in off if all(rule.id != name for rule in pack.rules)]
            elif pack.id in off and any(rule.id == rule_id for rule in pack.rules):
                off.remove(pack.id)
                off += [rule.id for rule in pack.rules if rule.id not in (rule_id, *off)]
        written["disabledRules"] = off if enabled else [*off, rule_id]
        for key in ("blockedActions", "blockedPrompts", "lenses") if enabled else ():
            for item in written.get(key, []):
                if item["id"] == rule_id:
                    item.pop("enabled", None)

    POLICY.update(change, author=author)


def _require_own(rule_id: str) -> None:
    """Under a team's policy, an edit to the user's file could not reach this rule."""
    *above, _user = standing_layers()
    if above and rule_id in known_ids(above):
        raise UserError(f"{rule_id} is set by your team. Ask one of its admins.")


def tools_denied_outright() -> list[str]:
    """The tools, as the rules spell them, that no call may use."""
    return [
        tool
        for rule, has_exception in rules_in_force(standing_layers())
        if rule.written.decision == "deny" and not rule.written.when and not has_exception
        for tool in rule.tools
    ]
