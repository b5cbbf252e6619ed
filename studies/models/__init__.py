from studies.models.observations import Event, Impression, Judgement, Slate, Visit
from studies.models.participants import Mode, Participant, QuotaClaim, State, Transition
from studies.models.studies import Membership, PinnedModel, ProtocolVersion, Study

__all__ = [
    "Event",
    "Impression",
    "Judgement",
    "Membership",
    "Mode",
    "Participant",
    "PinnedModel",
    "ProtocolVersion",
    "QuotaClaim",
    "Slate",
    "State",
    "Study",
    "Transition",
    "Visit",
]
