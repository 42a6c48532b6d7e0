"""One line of the table, and the targets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    """In seconds, at the usual size and at ten times it."""

    usual: float
    large: float


JOB = Target(1.0, 3.0)
FIRST_VISIT = Target(2.0, 3.0)
CLICK = Target(0.5, 1.0)
FOR_A_CALL = 0.01  # Each model call may add this much: a hundredth of a quick reply's time.


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: float
    target: Target
    calls: int = 0

    def allowed(self, is_large: bool) -> float:
        return (self.target.large if is_large else self.target.usual) + FOR_A_CALL * self.calls
