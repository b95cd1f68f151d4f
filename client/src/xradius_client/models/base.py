"""The models that are written by hand: base classes, and what is not in the OpenAPI document."""

from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, model_validator
from pydantic.alias_generators import to_camel


class Model(BaseModel):
    model_config = ConfigDict(
        extra="allow", frozen=True, hide_input_in_errors=True, defer_build=True
    )


M = TypeVar("M", bound=Model)


class Page(Model, Generic[M]):
    results: list[M]
    next: str | None = None


class Outcome(Model):
    """The answer to a keyed call. `replay` is true when an earlier attempt had the effect."""

    replay: bool = False

    @model_validator(mode="before")
    @classmethod
    def _mark_replay(cls, data: Any, info: ValidationInfo) -> Any:
        # The body cannot be relied on: a redemption has no `replay` field, and the intent store
        # saves the first answer, in which it is false.
        if isinstance(data, dict) and info.context and info.context["replay"]:
            return data | {cls.model_fields["replay"].alias or "replay": True}
        return data


class CamelModel(Model):
    """`/v1` spells its fields in camelCase."""

    model_config = ConfigDict(alias_generator=to_camel)


class CamelOutcome(CamelModel, Outcome):
    replay: bool = Field(default=False, alias="idempotent")

    @property
    def idempotent(self) -> bool:
        """`replay`, by the name that `/v1` gives it."""
        return self.replay


class Job(Model):
    """Work that the server does in the background."""

    status: str


class Health(Model):
    ok: bool
