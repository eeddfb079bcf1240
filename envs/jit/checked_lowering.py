"""Machine code for users' rules that says where an index or a value is out of range."""

from typing import Any
from unittest import mock

from numba import types
from numba.core import cgutils, ir
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

from ...common.errors import RuleError
from .mistakes import Mistake, RuleIndexError

_usual_check = cgutils.do_boundscheck


class _IndexChecks(Lower):  # type: ignore[misc]
    def lower_inst(self, inst: Any) -> Any:
        # Numba compiles under one lock, so nothing else sees the patch.
        with mock.patch.object(cgutils, "do_boundscheck", self._check_index):
            try:
                return super().lower_inst(inst)
            except Exception as error:
                error.loc = self.loc  # type: ignore[attr-defined]
                raise

    def _check_index(self, context: Any, builder: Any, index: Any, size: Any, axis: Any) -> None:
        if builder is not self.builder:  # a function of Numba's own, which it keeps for others
            _usual_check(context, builder, index, size, axis)
            return
        self._fail_if(
            builder.icmp_unsigned(">=", index, size),
            RuleIndexError,
            "An index is out of bounds here.",
            "Check it against the size of its field, or make the field larger.",
        )

    def _fail_if(self, condition: Any, error: type[Exception], cause: str, cure: str) -> None:
        message = Mistake(self.loc.line, cause, cure).told(self.func_ir.func_id.func)
        with cgutils.if_unlikely(self.builder, condition):
            self.return_exception(error, (message,))


class _StoreChecks(_IndexChecks):
    def lower_inst(self, inst: Any) -> Any:
        if isinstance(inst, ir.SetAttr | ir.SetItem | ir.StaticSetItem):
            owner = self.typeof(inst.target.name)
            field = owner.typeof(inst.attr) if isinstance(inst, ir.SetAttr) else owner.dtype
            self._check_store(inst.value.name, field)
        return super().lower_inst(inst)

    def _check_store(self, variable: str, field: Any) -> None:
        given = self.typeof(variable)
        if not (
            isinstance(field, types.Integer) and isinstance(given, types.Integer | types.Float)
        ):
            return
        if field.bitwidth == 64 and isinstance(given, types.Integer):  # a hash may wrap on purpose
            return

        def cast(value: Any, source: Any, target: Any) -> Any:
            return self.context.cast(self.builder, value, source, target)

        value = self.loadvar(variable)
        kept = cast(cast(value, given, field), field, types.float64)
        self._fail_if(
            self.builder.fcmp_unordered("!=", kept, cast(value, given, types.float64)),
            RuleError,
            f"The value does not fit a field of {field}, which holds the whole numbers from "
            f"{field.minval:,} to {field.maxval:,}, so it would silently become another.",
            f"Widen its type in `state_fields`. If that is meant, write np.{field}(...).",
        )


@register_pass(mutates_CFG=True, analysis_only=False)
class IndexChecking(NativeLowering):  # type: ignore[misc]
    _name, lowering_class = "index_checking", _IndexChecks


@register_pass(mutates_CFG=True, analysis_only=False)
class StoreChecking(NativeLowering):  # type: ignore[misc]
    _name, lowering_class = "store_checking", _StoreChecks
