"""Grade a small local language model in `spellbook_open`. Needs `pip install transformers`.

python examples/language_model.py [MODEL] [GAMES]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from spellrace import agents, evaluation
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache, DynamicLayer

GAME, MODEL, LONGEST_REPLY = "spellbook_open", "HuggingFaceTB/SmolLM2-135M-Instruct", 10


def chat_text(tokenizer, prompt, opening):
    """The reply is begun for the model, as so small a one would only repeat the prompt."""
    chat = [{"role": "user", "content": prompt}, {"role": "assistant", "content": opening}]
    return tokenizer.apply_chat_template(chat, continue_final_message=True, tokenize=False)


def local_ask(model, tokenizer, opening):
    """Every prompt of a board begins with its rules, so the model need read those only once."""
    cache, cached = DynamicCache(config=model.config), []
    # Recurrent and sliding layers cannot forget a prompt's end, so with those each is read whole.
    if {type(layer) for layer in cache.layers} != {DynamicLayer}:
        cache = None

    def ask(prompt):
        text = chat_text(tokenizer, prompt, opening)
        inputs = tokenizer(text, add_special_tokens=False, return_tensors="pt").to(model.device)
        tokens = inputs["input_ids"][0].tolist()
        same = np.equal(*(part[: min(len(cached), len(tokens) - 1)] for part in (cached, tokens)))
        if cache is not None and (stale := cache.get_seq_length() - int(same.cumprod().sum())):
            cache.crop(-stale)
        cached[:] = tokens
        reuse = {} if cache is None else {"past_key_values": cache, "use_cache": True}
        written = model.generate(**inputs, **reuse, max_new_tokens=LONGEST_REPLY, do_sample=False)
        reply = tokenizer.decode(written[0, len(tokens) :], skip_special_tokens=True)
        return opening + "".join(reply.partition("]")[:2])  # a reply must end with its move

    return ask


def main(name=MODEL, games=10):
    model = AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    ask = local_ask(model, AutoTokenizer.from_pretrained(name), "My move: [")
    with tempfile.TemporaryDirectory() as folder:
        transcripts = Path(folder, "transcripts.jsonl")
        agent = agents.TextAgent(GAME, ask, transcripts=transcripts, name=name)
        print(evaluation.grade(GAME, agent, int(games)))
        choices = [json.loads(line) for line in transcripts.read_text().splitlines()]

    seen = [np.array([choice[key] for choice in choices]) for key in ("observation", "mask")]
    values = agents.solve(GAME).action_values(*seen)
    costs = 100 * np.nan_to_num(np.nanmax(values, axis=1, keepdims=True) - values)
    own = costs[np.arange(len(choices)), [choice["action"] for choice in choices]]
    print(f"\nThe mean cost of a choice in these {len(choices)} positions, in points:")
    print(f"{own.mean():.2f} for the model")
    for bot in ("random", "greedy"):
        theirs = (agents.load(bot, GAME).probabilities(*seen) * costs).sum(axis=1)
        print(f"{theirs.mean():.2f} for {bot}")
    worst = choices[own.argmax()]
    where = f"in seat {worst['seat']} of game {worst['game_id']}"
    print(f"Its costliest lost {own.max():.1f}, {where}, and it said: {worst['replies']}")


if __name__ == "__main__":
    main(*sys.argv[1:])
