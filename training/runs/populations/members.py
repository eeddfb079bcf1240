"""The runs that a population's members come from."""

from ....agents.player import LabelledAgent
from ....agents.specs import parse_agent
from ....common.errors import InputError
from ....envs.engine.randomness import derive_seed
from ..folder import RunFolder
from ..learner import Learner
from ..plan import Plan
from ..settings import TrainSettings

_NOT_FOR_MEMBERS = (
    *("mode", "others", "own_seats", "series", "prioritised", "start_from", "memory"),
    *("population", "population_steps", "population_method", "diversity"),
    *("checkpoint_steps", "keep_checkpoints", "threads"),
)


def member_plans(plan: Plan) -> list[Plan]:
    """Self-play runs with the plan's other settings."""
    settings, code = plan.settings, plan.code._replace(callback=None)
    shared = {name: one for name, one in settings.plain().items() if name not in _NOT_FOR_MEMBERS}
    method = settings.population_method
    purpose = "population" if method == "fcp" else method
    generated_by = () if method == "fcp" else (settings.population, settings.diversity)

    def member(number: int) -> Plan:
        seed = derive_seed(settings.seed, purpose, number) % 2**63
        own = TrainSettings.checked(shared | {"steps": settings.population_steps, "seed": seed})
        folder = RunFolder(plan.folder.population / f"seed-{number}")
        return Plan(plan.game, own, folder, code, resume=True, generated_by=generated_by)

    return [*map(member, range(settings.population))]


def finished(member: Plan) -> LabelledAgent:
    return LabelledAgent(member.folder.path.name, parse_agent(member.folder.best).load(member.game))


def check_no_memory(learner: Learner, method: str) -> None:
    if learner.policy.memory:
        raise InputError(
            f"the members of {method} can have no memory, and they would share the model. Generate "
            "them in a run with no model, and give its RUN/population@stages as `others`"
        )
