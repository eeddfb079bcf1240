"""A store keeps to one study, one set of rules and one set of partners once somebody has joined."""

import json
from typing import Any

from ...common.errors import InputError, differences
from ...envs.display.replay import Seat
from ...evaluation.fingerprint import Fingerprint, rules_digest
from ..agents import Agents
from ..store import Database
from .design import Study

_PROSE = ("consent", "instructions", "farewell", "text")


def commit_to(study: Study, store: Database, agents: Agents) -> None:
    """A fact that the store lacks is taken as it is now."""
    facts = {name: json.dumps(fact) for name, fact in _facts(study, agents).items()}
    with store.writing():
        if not (has_begun := bool(store.participant_numbers())):
            study.check_settings()  # later the file can no longer be mended, and must still run
        for name, fact in facts.items():
            stored = has_begun and store.fact(name)
            if stored and (changes := differences(_compared(stored), _compared(fact))):
                raise InputError(
                    f"{store.file} has participants of another study: {changes[0]}. "
                    "Choose another --store"
                )
            store.set_fact(name, fact)


def _facts(study: Study, agents: Agents) -> dict[str, dict[str, Any]]:
    """The partners are the very ones that will play, as their files may change from now on."""
    partners, digests = {}, {"the digest of the game's rules": rules_digest(study.board)}
    for one in study.partners():
        agent = agents.player(Seat(one.label, one.text), study.board).agent
        known = Fingerprint(study.board, one, agent)
        partners[f"the partner {one.label}"] = known.description
        digests[f"the digest of the code and files of {one.text}"] = known.code
    return {"study": study.model_dump(mode="json"), "partners": partners, "digests": digests}


def _compared(fact: str) -> Any:
    """Prose counts by its words, whatever line ends and spaces its file was saved with."""

    def by_words(part: dict[str, Any]) -> dict[str, Any]:
        if "games" in part:  # a block, which older stores hold without this key
            part.setdefault("keep_memory", False)
        return part | {key: " ".join(str(part[key]).split()) for key in _PROSE if key in part}

    return json.loads(fact, object_hook=by_words)
