"""What a reviewer can do: list every customer's waiting refunds, answer them, and read past answers."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Header, HTTPException, Path, Query, Request, Response
from pydantic import BaseModel, Field, model_validator

from lc_middleware_kit import (
    AgentResponse,
    Approval,
    ApprovalRecord,
    aapproval_history,
    apending_approvals,
    aresume_agent,
)

HTTP_STATUS = {
    "invalid_answer": 422,
    "approval_not_pending": 409,
    "thread_busy": 409,
    "approval_expired": 410,
}

Id = Annotated[str, Path(pattern=r"^[\w.:-]{1,200}$")]


def signed_in(x_reviewer_id: Annotated[str, Header(min_length=1, max_length=64)]) -> str:
    """A reviewer sees every customer's real values. Put your real authentication here."""
    return x_reviewer_id


router = APIRouter(tags=["reviewers"], dependencies=[Depends(signed_in)])


class Answer(BaseModel):
    decision: Literal["approve", "reject", "edit"]
    reason: str | None = Field(None, max_length=2_000)
    args: dict[str, Any] | None = None

    @model_validator(mode="after")
    def has_args_if_edited(self):
        if (self.decision == "edit") != (self.args is not None):
            raise ValueError("args goes with the decision edit, and only with it")
        return self


class Decided(AgentResponse):
    """`status` is that of the conversation. `outcome` says whether the refund was made."""

    outcome: str


@router.get("/inbox")
async def inbox(
    request: Request,
    limit: Annotated[int, Query(ge=1, le=200)] = 25,
    after: Annotated[str | None, Query(pattern=r"^[\w.-]+/[\w-]+$")] = None,
) -> list[Approval]:
    """Oldest first. For the next page, pass the last approval's `cursor` as `after`."""
    return await apending_approvals(request.state.agent, limit=limit, after=after)


@router.post("/threads/{thread}/approvals/{approval}")
async def decide(
    request: Request,
    response: Response,
    thread: Id,
    approval: Id,
    answer: Answer,
    reviewer: Annotated[str, Depends(signed_in)],
) -> Decided:
    """Safe to send twice, and to two workers: the refund is made at most once."""
    result = await aresume_agent(
        request.state.agent, thread_id=thread, approval_id=approval, reviewer=reviewer, **dict(answer)
    )
    outcomes = {record.id: record.outcome for record in await history(request, thread)}
    if approval not in outcomes:
        raise HTTPException(404, "This thread has no approval with this id.")
    if result.status == "pii_blocked":
        response.status_code = 422
    elif result.error:
        response.status_code = HTTP_STATUS.get(result.error.code, 502)
    elif outcomes[approval] not in ("success", "rejected"):
        response.status_code = 502 if outcomes[approval] == "unknown" else 409
    return Decided(**dict(result), outcome=outcomes[approval])


@router.get("/threads/{thread}/approvals")
async def history(request: Request, thread: Id) -> list[ApprovalRecord]:
    return await aapproval_history(request.state.agent, thread)
