"""The little that must be known of standard libraries: what their containers hand back."""

from ledger_gate.ledger.references.facts import EACH, KEY
from ledger_gate.ledger.references.values import ANYTHING, Foreign, Values


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_UNTYPED = _names("any Any object Object")
_WRAPPERS = _names(
    "Optional Annotated ClassVar Final Required NotRequired Awaitable Promise PromiseLike Awaited "
    "Partial Readonly NonNullable Pick Omit Exclude Extract InstanceType Box Arc Rc Pin Cow Ref "
    "RefMut MutexGuard Future"
)
_MAPS = _names(
    "dict Dict Mapping MutableMapping defaultdict DefaultDict OrderedDict map Map ReadonlyMap "
    "WeakMap Record HashMap BTreeMap TreeMap LinkedHashMap ConcurrentMap ConcurrentHashMap Entry"
)
_RETURNS_ARGUMENT = _names(
    "copy deepcopy replace freeze requireNonNull reversed sorted list set tuple frozenset iter"
)
_RETURNS_ELEMENT = _names(
    "pop popleft shift at setdefault __enter__ __next__ unwrap expect unwrap_or unwrap_or_else "
    "unwrap_or_default orElse orElseThrow getValue getOrDefault poll borrow borrow_mut"
)
_FINDS_ELEMENT = _names("get get_mut find findLast first last next peek remove getFirst getLast")
_RETURNS_SAME = _names(
    "copy clone cloned copied filter slice concat sort sorted toSorted reverse rev iter iter_mut "
    "into_iter iterator stream as_ref as_mut as_deref take skip ok ok_or ok_or_else map_err lock "
    "read write drain collect to_vec to_owned"
)
_NUMBER: Values = [Foreign("int")]
_TUPLES = ("tuple", "Tuple")
_SEQUENCES = _names("list List set Set tuple Tuple Sequence Iterable Array Vec Option Result")


def instance(name: str, arguments: tuple[Values, ...], language: str) -> Values:
    if name == "Union":
        return [value for values in arguments for value in values]
    if name in _WRAPPERS and arguments and (name, language) != ("Optional", "java"):
        return arguments[0]
    return [ANYTHING if name in _UNTYPED else Foreign(name, arguments)]


def item(holder: Foreign, position: int, language: str) -> Values:
    """What indexing or a loop takes out of a container."""
    held = holder.arguments
    if not held:
        return [holder if language == "go" else ANYTHING]
    if holder.name in _TUPLES:
        return held[position if 0 <= position < len(held) else 0]
    if holder.name not in _MAPS:
        return _NUMBER if position == KEY else held[0]
    if position == KEY or (position == EACH and language == "python"):
        return held[0]
    return [Foreign("tuple", held)] if position == EACH and language != "go" else held[-1]


def result(function: Foreign, arguments: tuple[Values, ...], language: str) -> Values:
    name, holder = function.name, function.of
    if function.name == "Callable" and function.arguments:
        return function.arguments[-1]
    if holder and holder.arguments and (found := _method_result(holder, name, language)):
        return found
    given = arguments[0] if arguments else []
    if name in ("Some", "Ok"):
        return [Foreign("Option", (given,))]
    if name == "new" and holder and language == "rust":
        return instance(holder.name, arguments[:1], language)
    if name in _RETURNS_ARGUMENT and given and language != "go":
        return given
    if name in ("enumerate", "zip", "next") and arguments:
        each = [_each(values, language) for values in arguments]
        pair = (_NUMBER, each[0]) if name == "enumerate" else tuple(each)
        return each[0] if name == "next" else [Foreign("list", ([Foreign("tuple", pair)],))]
    if language == "java":
        return [Foreign(holder.name) if holder and name == "valueOf" else ANYTHING]
    is_constructor = name[:1].isupper() or name in ("dict", "list", "set", "str", "open")
    is_plain = language == "go" or (holder and holder.name in ("literal", "str", "String"))
    return [Foreign(name)] if is_constructor or is_plain else [ANYTHING]


def callback_parameter(function: Foreign, language: str) -> Values:
    """What a container's method, such as `map`, passes to the function that it is given."""
    holder = function.of
    return item(holder, 0, language) if holder and holder.arguments else [ANYTHING]


def _each(values: Values, language: str) -> Values:
    return [one for of in values if isinstance(of, Foreign) for one in item(of, EACH, language)]


def _method_result(holder: Foreign, name: str, language: str) -> Values:
    element = item(holder, 0, language)
    if name in _FINDS_ELEMENT and language == "rust":
        return [Foreign("Option", (element,))]
    if name in _RETURNS_ELEMENT or name in _FINDS_ELEMENT:
        return element
    if name in _RETURNS_SAME:
        return [holder]
    listed: dict[str, Values] = {
        "values": element,
        "values_mut": element,
        "keys": holder.arguments[0],
        "keySet": holder.arguments[0],
        "items": [Foreign("tuple", holder.arguments)],
        "entries": [Foreign("tuple", (holder.arguments[0], element))],
        "entrySet": [Foreign("Entry", holder.arguments)],
        "enumerate": [Foreign("tuple", (_NUMBER, element))],
    }
    if name == "getKey":
        return holder.arguments[0]
    return [Foreign("list", (listed[name],))] if name in listed else []


def is_container(value: Foreign) -> bool:
    return value.name in _MAPS or value.name in _SEQUENCES
