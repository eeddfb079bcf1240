"""The routes of a study, which take the place of the lobby's."""

from typing import Annotated, Any

from fastapi import APIRouter, Request
from pydantic import Field

from ...common import limits
from ..guard import Allowance, address_of, token_of
from ..requests import Attributed, Body, Count, Nonce, Text
from ..tables import ServedTables
from .design import Study
from .participants import Participants, id_in


class Arrival(Body):
    query: Annotated[Text, Field(max_length=limits.ANSWER.most)]


class Consent(Arrival, Attributed):
    nonce: Nonce


class Finish(Attributed):
    step: Count
    answers: list[Text] = Field(default_factory=list)


def study_routes(tables: ServedTables, study: Study) -> APIRouter:
    routes, participants = APIRouter(), Participants(tables, study)
    beginnings = Allowance(limits.NEW_TABLES)

    @routes.get("/home")
    def home() -> Any:
        return {"study": study.model_dump(include={"title", "consent", "id_parameter"})}

    @routes.post("/study/arrival")
    def arrive(arrival: Arrival) -> Any:
        """So that a faulty link is refused before anybody reads the consent. Nothing is stored."""
        return {"declined_url": study.link(study.declined_url or "", id_in(arrival.query, study))}

    @routes.post("/study/consent")
    def join(consent: Consent, request: Request) -> Any:
        beginnings.spend(address_of(request))
        token = participants.join(consent.query, consent.nonce, consent.is_scripted(request))
        return {"token": token}

    @routes.get("/study")
    def page(request: Request) -> Any:
        return participants.page(token_of(request))

    @routes.post("/study/steps")
    def finish_step(finish: Finish, request: Request) -> Any:
        token = token_of(request)
        participants.finish_step(token, finish.step, finish.answers, finish.is_scripted(request))
        return participants.page(token)

    @routes.post("/study/withdrawal")
    def withdraw(request: Request) -> Any:
        participants.withdraw(token_of(request))
        return {}

    return routes
