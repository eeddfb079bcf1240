"""What MaskablePPO would run of a policy, and the hand-derived gradient would leave out."""

from typing import Any

from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
from stable_baselines3.common.torch_layers import CombinedExtractor, FlattenExtractor, MlpExtractor
from torch import nn

from ...models.asymmetric import AsymmetricPolicy, FirstColumns
from ...models.policies import FastMultiInputPolicy, FastPolicy
from ...models.stack import ACTIVATIONS

_FLATTENING = (FlattenExtractor, CombinedExtractor, nn.ModuleDict, nn.Flatten)
_MODULE_HOOKS = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")


def obstacle_in(policy: Any) -> str | None:
    """What keeps this policy, as it is now, from the quick way, if anything does."""
    if type(policy) not in (FastPolicy, FastMultiInputPolicy, AsymmetricPolicy):
        return f"its policy is a {type(policy).__name__}"
    if not isinstance(policy.action_space, spaces.Discrete):
        return "its actions are not Discrete"
    if type(policy.action_dist) is not MaskableCategoricalDistribution:
        return f"its distribution is a {type(policy.action_dist).__name__}"
    if policy.activation_fn not in ACTIVATIONS:
        return f"its activation is {policy.activation_fn.__name__}, not ReLU or Tanh"
    for extractor in (policy.pi_features_extractor, policy.vf_features_extractor):
        if any(type(part) not in _FLATTENING for part in extractor.modules()):
            return "its features extractor does more than flatten"
    return _changed_layers(policy) or _added_code(policy)


def _changed_layers(policy: FastPolicy) -> str | None:
    body = policy.mlp_extractor
    if type(body) is not MlpExtractor:
        return f"its mlp_extractor is a {type(body).__name__}"
    parameters = []
    for hidden, head in ((body.policy_net, policy.action_net), (body.value_net, policy.value_net)):
        if type(hidden) is not nn.Sequential:
            return f"its hidden layers are a {type(hidden).__name__}"
        layers = [layer for layer in (*hidden, head) if type(layer) is not FirstColumns]
        plain = [nn.Linear, policy.activation_fn] * (len(layers) // 2) + [nn.Linear]
        if [*map(type, layers)] != plain:
            return f"its layers are {', '.join(type(layer).__name__ for layer in layers)}"
        parameters += [part for layer in layers[::2] for part in (layer.weight, layer.bias)]
    if any(part is None for part in parameters):
        return "one of its layers has no bias"
    if len(set(parameters)) < len(parameters):
        return "its layers share a parameter"
    return None


def _added_code(policy: FastPolicy) -> str | None:
    if any(getattr(nn.modules.module, f"_global{hooks}") for hooks in _MODULE_HOOKS):
        return "torch has a hook on every module"
    for name, module in policy.named_modules(prefix="policy"):
        if any(getattr(module, hooks) for hooks in _MODULE_HOOKS):
            return f"{name} has a hook"
        for attribute in vars(module):
            if callable(getattr(type(module), attribute, None)):
                return f"{name}.{attribute} has been replaced"
    for name, parameter in policy.named_parameters(prefix="policy"):
        if parameter._backward_hooks or parameter._post_accumulate_grad_hooks:
            return f"{name} has a hook"
    return None
