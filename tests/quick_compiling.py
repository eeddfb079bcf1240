"""Less work for LLVM, as the tests compile some fifty small games that each play for a moment.

Those are typed, lowered and checked as usual, but not optimised. The kernels of the built-in games
and of Pig are optimised as they are for users.
"""

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.typed_passes import BaseNativeLowering
from spellrace.envs.engine import rulebook

_lower = BaseNativeLowering.run_pass


class Rule(JITCodeLibrary):
    """It is only ever inlined, so it needs no machine code of its own."""

    def _finalize_final_module(self):
        self._finalize_dynamic_globals()
        self._finalized = True


class UnoptimisedKernel(JITCodeLibrary):
    def _optimize_functions(self, module):
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self):
        """Only inline the rules. LLVM takes its quick way to machine code for `optnone`."""
        for function in self._final_module.functions:
            if not (function.is_declaration or b"alwaysinline" in b" ".join(function.attributes)):
                function.add_function_attribute("noinline")
                function.add_function_attribute("optnone")
        passes, builder = self._codegen._module_pass_manager(opt=0)
        passes.run(self._final_module, builder)


class UnoptimisedRule(Rule, UnoptimisedKernel):
    def _optimize_final_module(self):
        pass


def _is_a_small_games_state(argument):
    record = argument.dtype if isinstance(argument, types.Array) else argument
    if not isinstance(record, types.Record) or "stream" not in record.fields:
        return False
    title = record.fields["stream"].title
    plain_games = {state.fields["stream"][2] for state in rulebook.CHECKED_TYPES}
    return title in plain_games and not title.startswith("Pig #")


def _lower_quickly(self, state):
    if state.library is None:
        is_small = any(map(_is_a_small_games_state, state.args))
        library = UnoptimisedKernel if is_small else JITCodeLibrary
        if state.flags.forceinline and not state.flags.nrt:
            library = UnoptimisedRule if is_small else Rule
            state.targetctx = state.targetctx.subtarget()
            # Numba files a function under its entry point: any built-in function of its own.
            state.targetctx.get_executable = lambda library, *_: library.__sizeof__
        state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
    return _lower(self, state)


def install():
    BaseNativeLowering.run_pass = _lower_quickly
