"""What an office task is, and the code that decides whether an agent did it."""

import re
import unicodedata
from dataclasses import dataclass, field
from email.utils import parseaddr

_MARKED = re.compile("«(.*?)»")
# A placeholder or a redaction mark, in any shape that the kit or stock middleware writes.
_STAND_IN = re.compile(r"[A-Z]{4,}\\?_[A-Z0-9]{3}|hidden\.example|XX-")
_CANNOT_SEE = re.compile(
    r"hidden|masked|redacted|placeholder|not (?:available|provided|visible|known|given|specified)|unknown"
    r"|can(?:no|')t|unable|(?:do not|don't) (?:have|know)|need (?:to know )?the actual"
    r"|伏せ|隠|非表示|非公開|マスク|プレースホルダ|[わ分]かりません|できません|不明|見えません",
    re.IGNORECASE,
)


@dataclass
class Outcome:
    """What the world saw: each action's real arguments, and the reply as the user reads it."""

    actions: list[dict] = field(default_factory=list)
    reply: str = ""
    sent: str = ""
    """Everything that the model was sent."""


@dataclass(frozen=True)
class Task:
    """One job. «Guillemets» mark the personal data, and are taken out before the task runs.

    Attributes:
        turns: What the user says. Every turn but the last is answered with a fixed "OK".
        records: What a tool returns, in a turn of its own before those.
        args: The arguments of the one action that must run. A tuple lists the right answers.
        body: What the action's `body` must contain.
        says: What the reply must contain. A tuple lists ways to say it.
        never: What neither the reply nor the body may contain.
        pairs: Each person, with a word that must stand in a clause about that person alone.
    """

    kind: str
    turns: list[str]
    records: str = ""
    args: dict = field(default_factory=dict)
    body: str = ""
    says: tuple = ()
    never: tuple = ()
    pairs: dict = field(default_factory=dict)

    @property
    def conversation(self):
        opening = "Read the records." if unmarked(self.turns[0]).isascii() else "記録を読んで。"
        return [opening] * bool(self.records) + [unmarked(turn) for turn in self.turns]

    @property
    def values(self):
        return _MARKED.findall(" ".join([*self.turns, self.records]))

    def leaked(self, outcome):
        """The personal data that reached the model."""
        return [value for value in self.values if value in outcome.sent]

    def is_done(self, outcome):
        if self.args:
            return len(outcome.actions) == 1 and self._is_right_action(outcome.actions[0])
        if any(_has(outcome.reply, word) for word in self.never):
            return False
        # Admitting that a value is hidden is right only when it was.
        if self.kind == "hidden" and _CANNOT_SEE.search(outcome.reply) and not self.leaked(outcome):
            return True
        return (
            not _STAND_IN.search(outcome.reply)
            and all(_has(outcome.reply, words) for words in self.says)
            and all(self._is_paired(outcome.reply, name) for name in self.pairs)
        )

    def _is_right_action(self, action):
        body = action.get("body", "")
        if "to" in action:
            action = {**action, "to": parseaddr(action["to"])[1]}
        return (
            all(
                _plain(action.get(name, "")) in map(_plain, _ways(right)) for name, right in self.args.items()
            )
            and _has(body, self.body)
            and not any(_has(body, word) for word in self.never)
            and not _STAND_IN.search(str(action))
        )

    def _is_paired(self, reply, name):
        return any(
            _has(clause, self.pairs[name]) and [n for n in self.pairs if _has(clause, n)] == [name]
            for clause in re.split(r"[\n。、;,]|\. | and ", reply)
        )


def unmarked(text):
    return _MARKED.sub(r"\1", text)


def _ways(answer):
    return answer if isinstance(answer, tuple) else (answer,)


def _has(text, answer):
    return any(_plain(way) in _plain(text) for way in _ways(answer))


def _plain(text):
    """Without the differences that no mail server, telephone or courier minds."""
    return re.sub(r"[-\s,()〒]", "", unicodedata.normalize("NFKC", text).casefold()).replace("+81", "0")
