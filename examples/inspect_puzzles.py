"""`spellbook_puzzles-v1` as an Inspect task. Needs `pip install inspect-ai`.

inspect eval examples/inspect_puzzles.py --model PROVIDER/MODEL [-T validation=true]
python examples/inspect_puzzles.py

The second needs no service: a stand-in for a model names the first move listed.
"""

import re
import tempfile

from inspect_ai import Task, eval, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, mean, scorer, stderr
from inspect_ai.solver import generate
from spellrace import agents, evaluation

TASK = "spellbook_puzzles-v1"


@scorer(metrics={"*": [mean(), stderr()]})
def exact_cost():
    """A reply that names no legal move costs more than the worst one."""

    async def score(state, target):
        reply, puzzle = state.output.completion, state.metadata
        (reward,) = evaluation.move_reward([reply], **{key: [puzzle[key]] for key in puzzle})
        no_move = -reward > max(puzzle["costs"])
        figures = {"cost": abs(reward), "best_moves": int(reward == 0), "no_move": int(no_move)}
        return Score(value=figures, answer=reply)

    return score


@task
def spellbook_puzzles(validation=False):
    samples = [
        Sample(row["prompt"], target=row["moves"][row["costs"].index(0)], metadata=row)
        for row in evaluation.task_puzzles(TASK, validation)
    ]
    return Task(samples, solver=generate(), scorer=exact_cost(), version=1)


def first_move(messages, *_):
    move = re.search(r"^- (\[.+?\])", messages[-1].text, re.MULTILINE)[1]
    output = ModelOutput.from_content("mockllm", f"Final Answer: {move}")
    output.usage = ModelUsage()  # or Inspect would download a tokeniser to count with
    return output


if __name__ == "__main__":
    model = get_model("mockllm/model", custom_outputs=first_move)
    with tempfile.TemporaryDirectory() as logs:
        (log,) = eval(spellbook_puzzles(), model, log_dir=logs, display="none", ctl_server=False)
    assert log.status == "success", log.error
    found = {one.name: one.metrics["mean"].value for one in log.results.scores}
    print(f"Inspect scored {log.results.completed_samples} puzzles:", found)

    async def ask(prompt):
        return (await model.generate(prompt)).completion

    # The same model as an agent, which gives it a row beside the published ones.
    agent = agents.TextAgent("spellbook_open", ask, name="first-move")
    result = evaluation.benchmark(TASK, agent, baselines=True)
    print(result.table())
    assert abs(result.methods[0]["columns"]["cost"]["value"] - found["cost"]) < 1e-9
