"""What the bodies of requests share."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from starlette.requests import Request

from ..common.reading import as_text

Count = Annotated[int, Field(ge=0, lt=2**31)]
Text = Annotated[str, AfterValidator(as_text)]
# The page makes it up, and sends it again with a request that got no answer.
Nonce = Annotated[str, Field(pattern=r"^[\w-]{16,64}$")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Attributed(Body):
    """Something that a study records as a person's only if the page vouches for it."""

    by_hand: bool = False

    def is_scripted(self, request: Request) -> bool:
        browser = request.headers.get("user-agent", "")
        return not (self.by_hand and browser.startswith("Mozilla") and "Headless" not in browser)
