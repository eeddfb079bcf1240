"""The race in words."""

from collections.abc import Callable, Collection, Iterator, Sequence

from ...display.scenes import Beat, View, with_hands_hidden
from ...engine.game import Game
from ...engine.registry import load
from .. import effects
from .. import records as r
from ..game import WizardRace

NOUN = "Wizard"
FIGURES = ("Fire", "Water", "Forest", "Storm", "Stone")
ATTACKS = ("Spell Fail", "Geyser", "Wand Burst", "Wind Storm", "Fireball", "Conjure Boulder")
_WHO_STARTS = "Whoever last read Harry Potter starts, but a reader of Twilight goes last."
_CARD_WORDS = {r.CAST_FORESIGHT: "pick one of two dice", r.CAST_WARD: "no event this turn"}


seen_by = with_hands_hidden


def ask_who_starts(game: WizardRace, ask_seats: Callable[[str, bool], list[int]]) -> Game:
    if "first_player" in game.given:
        return game
    potter = ask_seats(f"{_WHO_STARTS}\nWho last read Harry Potter?", False)
    twilight = ask_seats("Who has read Twilight?", True)
    potter = potter or [game.settings.first_player]
    return load(game, first_player=first_player(game.num_players, potter[0], twilight))


def first_player(players: int, harry_potter: int, twilight: Collection[int]) -> int:
    """Whoever last read Harry Potter, unless someone has read Twilight: she or he goes last."""
    return (max(twilight) + 1) % players if twilight else harry_potter


def tell(game: WizardRace, beat: Beat) -> Iterator[str]:
    teller = _Teller(game, beat)
    yield from getattr(teller, beat.before["phase"])()
    yield from teller.sequel()


def highlight(game: WizardRace, beat: Beat, last: View | None) -> View | None:
    """The fight going on, or the one that ended since the last roll."""
    before, after = beat.before, beat.after
    if before["phase"] == "defence":
        fight = dict(before["fight"], exchange=_exchange(game, beat))
        if after["fight"] is not None:
            return fight | {"hit_points": after["fight"]["hit_points"]}
        points = list(before["fight"]["hit_points"])
        points[1 - before["fight"]["attacker"]] = 0
        return fight | {"hit_points": points, "winner": before["fight"]["attacker"]}
    if before["phase"] == "attack":
        return dict(before["fight"], exchange=f"{_attack(game, beat.move)} ...")
    if after["fight"] is not None:
        return dict(after["fight"], exchange="")
    return None if before["phase"] == "spell_choice" else last


def roller(view: View) -> tuple[int, str] | None:
    if view["phase"] == "troll_die":
        return view["subject"], "face the troll"
    if not (fight := view["fight"]):
        return None
    defending = view["phase"] == "defence"
    wizard = fight["sides"][fight["attacker"] ^ defending]
    return None if wizard is None else (wizard, "defend" if defending else "attack")


def moment(game: WizardRace, view: View, seat: int) -> str:
    return f"Turn {view['turns'] + 1:,}, on {place(game, view['positions'][seat])}"


def usual_action(game: WizardRace, view: View) -> int | None:
    return r.ROLL if view["phase"] == "spell_choice" else None


def explain_action(game: WizardRace, view: View, names: list[str], seat: int, action: int) -> str:
    name, own = game.action_names[action], view["positions"][seat]
    if action >= r.CAST_AT:
        card, target = card_and_target(game, seat, action)
        steps = effects.spell_of(card).steps
        result = _destination(game, view["positions"][target], steps) if steps else "misses a turn"
        result = "his Ward will block it" if _is_blocked(game, view, seat, target) else result
        whom = "self" if target == seat else names[target].partition(" (")[0]
        return f"cast {effects.CARD_NAMES[card]} on {whom} ({result})"
    if action in (r.TAKE_LOWER, r.TAKE_HIGHER):
        face = view["dice"][action - r.TAKE_LOWER]
        return f"{name} ({face}, {_destination(game, own, face)})"
    if action == r.ADVANCE:
        return f"{name} (to {place(game, _moved(game, own, game.settings.troll_steps))})"
    if action == r.STAY:
        return f"{name} (on {place(game, own)})"
    return f"{name} ({_CARD_WORDS[action]})" if action in _CARD_WORDS else name


def way_of(game: WizardRace, view: View, seat: int, action: int) -> list[int]:
    """The positions to which a choice moves a wizard, before any die is thrown."""
    own = view["positions"][seat]
    if action >= r.CAST_AT:
        card, target = card_and_target(game, seat, action)
        steps = 0 if _is_blocked(game, view, seat, target) else effects.spell_of(card).steps
        return _stops(game, view["positions"][target], steps)
    if action in (r.TAKE_LOWER, r.TAKE_HIGHER):
        return _stops(game, own, view["dice"][action - r.TAKE_LOWER])
    return {r.ADVANCE: [_moved(game, own, game.settings.troll_steps)], r.STAY: [own]}.get(
        action, []
    )


def landing_of(game: WizardRace, beat: Beat) -> dict[int, int]:
    """Where a die or a spell put a wizard, before any event carried him on."""
    before, mover = beat.before, beat.before["mover"]
    if before["phase"] in ("die", "second_die"):
        wizard, steps = mover, beat.move + 1
    elif before["phase"] == "dice_choice":
        wizard, steps = mover, before["dice"][beat.move - r.TAKE_LOWER]
    elif before["phase"] == "spell_choice" and beat.move >= r.CAST_AT:
        card, wizard = card_and_target(game, mover, beat.move)
        steps = effects.spell_of(card).steps
    else:
        return {}
    start = before["positions"][wizard]
    return {} if beat.after["positions"][wizard] == start else {wizard: _moved(game, start, steps)}


def _is_blocked(game: WizardRace, view: View, seat: int, target: int) -> bool:
    """As far as the caster can see. The view may hold hands that are hidden from him."""
    return game.open_hands and target != seat and view["hands"][target][effects.WARD] > 0


def _stops(game: WizardRace, position: int, steps: int) -> list[int]:
    """Where a move ends, and where the event there carries on to, if that is certain."""
    landing = _moved(game, position, steps)
    if not steps:
        return [landing]
    event, carry = (int(game.board[name][0, landing]) for name in ("event", "carry"))
    carry += effects.EVENTS[event].effect.steps * (effects.EVENTS[event].decided == effects.AT_ONCE)
    return [landing, _moved(game, landing, carry)] if carry else [landing]


def _destination(game: WizardRace, position: int, steps: int) -> str:
    landing, *further = _stops(game, position, steps)
    if (event := game.board["event"][0, landing]) == effects.NO_EVENT:
        return f"to {place(game, landing)}"
    onward = "".join(f" to {place(game, at)}" for at in further)
    return f"to {place(game, landing)}: {effects.EVENT_NAMES[event].replace('_', ' ')}{onward}"


def _moved(game: WizardRace, position: int, steps: int) -> int:
    return int(min(max(position + steps, r.START), game.settings.hat))


def fight_in_words(fight: View, names: Sequence[str]) -> str:
    sides = fighters(fight, names)
    if "winner" in fight:
        return f"The fight is over: {sides[fight['winner']]} beat {sides[1 - fight['winner']]}."
    standing = (
        f"{name} ({points} hit point{'s' * (points != 1)})"
        for name, points in zip(sides, fight["hit_points"], strict=True)
    )
    return f"Fight: {' against '.join(standing)}. {fight.get('exchange', '')}"


def place(game: WizardRace, position: int) -> str:
    if position in (r.START, game.settings.hat):
        return "the Hat" if position else "the start"
    lap, tile = divmod(position - 1, game.settings.tiles)
    return f"{tile + 1} (lap {lap + 1})" if game.settings.laps > 1 else str(tile + 1)


def fighters(fight: View, names: Sequence[str]) -> list[str]:
    return ["the rival" if side is None else names[side] for side in fight["sides"]]


def card_and_target(game: WizardRace, mover: int, action: int) -> tuple[int, int]:
    after, card = divmod(action - r.CAST_AT, effects.TARGETED_CARDS)
    return card, (mover + after) % game.num_players


def _attack(game: WizardRace, outcome: int) -> str:
    return f"{ATTACKS[outcome]} {game.settings.strengths[outcome]}"


def _exchange(game: WizardRace, beat: Beat) -> str:
    defence = f"{'Counter' if beat.move else 'Spell Fail'} {game.settings.strengths[beat.move]}"
    return f"{_attack(game, beat.previous_move)} meets {defence}"


class _Teller:
    """One method for each phase, named after it."""

    def __init__(self, game: WizardRace, beat: Beat) -> None:
        self.game, self.beat, self.move = game, beat, beat.move
        self.before, self.after, self.names = beat.before, beat.after, list(beat.names)
        self.mover, self.subject = beat.before["mover"], beat.before["subject"]
        self.marked = list(beat.before["misses_turn"])

    def spell_choice(self) -> Iterator[str]:
        caster = self.names[self.mover]
        if self.move < r.CAST_AT:
            if self.move != r.ROLL:
                yield f"{caster} casts {effects.CARD_NAMES[r.ACTION_CARDS[self.move]]}."
            return
        card, target = card_and_target(self.game, self.mover, self.move)
        name = self.names[target]
        yield f"{caster} casts {effects.CARD_NAMES[card]} on {name}."
        if target != self.mover and self.before["hands"][target][effects.WARD]:
            yield f"{name} shows a Ward, and the spell does nothing."
            return
        spell = effects.spell_of(card)
        if spell.misses_turn:
            yield self._delayed(target)
        if spell.steps:
            landing = self._landing(target, spell.steps)
            yield f"{name} is blown to {place(self.game, landing)}."
            yield from self._event(target, self.game.board["event"][0, landing])

    def die(self) -> Iterator[str]:
        yield from self._advance("rolls", self.move + 1)

    def first_die(self) -> Iterator[str]:
        yield from ()

    def second_die(self) -> Iterator[str]:
        first, second = self.before["dice"][0], self.move + 1
        yield f"Foresight shows {first} and {second}."
        if first == second:
            yield from self._advance("takes", first)

    def dice_choice(self) -> Iterator[str]:
        yield from self._advance("takes", self.before["dice"][self.move - r.TAKE_LOWER])

    def card(self) -> Iterator[str]:
        seen = self.game.open_hands or self.beat.viewer in (None, self.mover)
        card = effects.CARD_NAMES[self.move] if seen else "a card"
        yield f"{self.names[self.mover]} draws {card}."
        yield from self._arrive(self.before["positions"][self.mover])

    def omen(self) -> Iterator[str]:
        yield from self._event(self.subject, effects.FORETOLD[self.move])

    def troll_die(self) -> Iterator[str]:
        face, name = self.move + 1, self.names[self.subject]
        fate = f"is thrown back to {self._now(self.subject)}" if face % 2 else "may pass"
        yield f"{name} rolls {face} for the troll and {fate}."

    def troll_choice(self) -> Iterator[str]:
        choice = "advances to" if self.move == r.ADVANCE else "stays on"
        yield f"{self.names[self.subject]} {choice} {self._now(self.subject)}."

    def duel_choice(self) -> Iterator[str]:
        yield f"{self.names[self.subject]} chooses to {self.game.action_names[self.move]}."

    def attack(self) -> Iterator[str]:
        yield from ()

    def defence(self) -> Iterator[str]:
        fight, going_on = self.before["fight"], self.after["fight"]
        names, striker = fighters(fight, self.names), fight["attacker"]
        had = fight["hit_points"][1 - striker]
        left = going_on["hit_points"][1 - striker] if going_on else 0
        result = "no harm" if left == had else f"{names[1 - striker]} is down to {left}"
        attacker = names[striker][:1].upper() + names[striker][1:]
        yield f"{attacker} strikes. {_exchange(self.game, self.beat)}: {result}."
        if going_on:
            return
        winner, loser = fight["sides"][striker], fight["sides"][1 - striker]
        if winner is not None:
            yield f"{self.names[winner]} wins the fight and goes on to {self._now(winner)}."
        if loser is not None:
            yield f"{self.names[loser]} falls back to {self._now(loser)}."
            if winner is None and effects.EVENTS[effects.RIVAL].failure.misses_turn:
                yield self._delayed(loser)

    def sequel(self) -> Iterator[str]:
        after = self.after
        if after["phase"] == "duel_choice":
            yield f"{self.names[self.mover]} meets {self.names[after['subject']]}: a duel!"
        elif after["winner"] is not None:
            yield f"{self.names[after['winner']]} wins the Golden Wizard Hat!"
        elif after["phase"] == "over":
            yield f"The game is cut off after {after['turns']:,} turns. Nobody wins."
        else:
            for name, had, has in zip(self.names, self.marked, after["misses_turn"], strict=True):
                if had and not has:
                    yield f"{name} misses a turn."

    def _advance(self, verb: str, face: int) -> Iterator[str]:
        landing = self._landing(self.mover, face)
        yield f"{self.names[self.mover]} {verb} {face} and moves to {place(self.game, landing)}."
        if self.after["phase"] != "card":
            yield from self._arrive(landing)

    def _arrive(self, landing: int) -> Iterator[str]:
        event = self.game.board["event"][0, landing]
        if event and self.before.get("warded"):
            yield f"{effects.EVENTS[event].title}: the Ward keeps it off."
        else:
            yield from self._event(self.mover, event)

    def _event(self, wizard: int, event: int) -> Iterator[str]:
        row = effects.EVENTS[event]
        if row.decided != effects.AT_ONCE:
            yield f"{row.title} awaits {self.names[wizard]}."
        elif row.effect.misses_turn:
            yield f"{row.title}: {self._delayed(wizard)}"
        elif event != effects.NO_EVENT:
            yield f"{row.title}: {self.names[wizard]} is carried to {self._now(wizard)}."

    def _delayed(self, wizard: int) -> str:
        self.marked[wizard] = True
        return f"{self.names[wizard]} will miss a turn."

    def _landing(self, wizard: int, steps: int) -> int:
        return _moved(self.game, self.before["positions"][wizard], steps)

    def _now(self, wizard: int) -> str:
        return place(self.game, self.after["positions"][wizard])
