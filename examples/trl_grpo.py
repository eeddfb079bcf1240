"""Train a small chat model on puzzles by GRPO, and score it before and after. Needs `trl`.

python examples/trl_grpo.py [MODEL] [STEPS] [PUZZLES_A_BOARD]

The sizes are for about ten minutes of one core. On a GPU, raise them, train every layer, and
show the model the rules.
"""

import sys
import tempfile

import numpy as np
import torch
from datasets import Dataset
from language_model import GAME, LONGEST_REPLY, MODEL, chat_text, local_ask
from spellrace import agents, evaluation
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer

TASK, OPENING, REPLIES, TRAINED_LAYERS = "spellbook_puzzles-v1", "My move:", 4, 6


def load(name):
    model = AutoModelForCausalLM.from_pretrained(name, dtype="bfloat16").requires_grad_(False)
    model.model.layers[-TRAINED_LAYERS:].float().requires_grad_(True)
    tokenizer = AutoTokenizer.from_pretrained(name)
    # It would write on after its move, so a closing bracket ends its reply.
    closing = [number for token, number in tokenizer.get_vocab().items() if "]" in token]
    model.generation_config.eos_token_id = [tokenizer.eos_token_id, *sorted(closing)]
    return model, tokenizer


def shortened(prompt):
    """Without the rules, which are three quarters of the work and beyond so small a model."""
    return prompt[prompt.index("# Situation") :]


def score(label, model, tokenizer, games):
    ask = local_ask(model.eval(), tokenizer, OPENING)
    agent = agents.TextAgent(GAME, lambda prompt: ask(shortened(prompt)), name=label)
    with torch.autocast(model.device.type, torch.bfloat16):
        print(evaluation.benchmark(TASK, [agent, "random", "greedy"], games=games).table())


def train(model, tokenizer, steps):
    rows = evaluation.puzzles(GAME, steps, boards="varied", per_board=100)
    for row in rows:
        row["prompt"] = chat_text(tokenizer, shortened(row["prompt"]), OPENING)
    with tempfile.TemporaryDirectory() as folder:
        settings = GRPOConfig(
            folder,
            max_steps=steps,
            num_generations=REPLIES,
            per_device_train_batch_size=REPLIES,
            max_completion_length=LONGEST_REPLY,
            temperature=0.7,
            learning_rate=2e-4,
            bf16=True,
            use_cpu=not torch.cuda.is_available(),
            gradient_checkpointing=False,
            logging_steps=max(steps // 4, 1),
            save_strategy="no",
            report_to="none",
        )
        trainer = GRPOTrainer(
            model,
            reward_funcs=evaluation.move_reward,
            args=settings,
            train_dataset=Dataset.from_list(rows),
            processing_class=tokenizer,
        )
        trainer.train()
    rewards = [entry["reward"] for entry in trainer.state.log_history if "reward" in entry]
    print("The mean reward as training went on:", np.round(rewards, 3))


def main(name=MODEL, steps=48, games=10):
    model, tokenizer = load(name)
    score("before", model, tokenizer, int(games))
    train(model, tokenizer, int(steps))
    score("after", model, tokenizer, int(games))


if __name__ == "__main__":
    main(*sys.argv[1:])
