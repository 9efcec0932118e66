"""The detection benchmark's accuracy table."""

from lc_middleware_kit.detection import PII_TYPES, scan
from tests.benchmarks.detection_inputs import PEER_TYPES
from tests.detection.marks import score

CORE = ("phone_number", "my_number", "email", "credit_card")
# The set, the types that count, and the figures to print.
ROWS = [
    ("business", PII_TYPES, ("precision", "recall")),
    ("business", CORE, ("precision", "recall")),
    ("unseen_business", PII_TYPES, ("precision", "recall")),
    ("unseen_business", CORE, ("precision", "recall")),
    ("names_wiki", ("person_name",), ("f1",)),
    ("unseen_web", ("person_name",), ("f1",)),
    ("addr_hard", ("address",), ("recall",)),
    ("addr_schools", ("address",), ("recall",)),
    ("addr_offices", ("address",), ("recall",)),
    ("neg_dialog", PII_TYPES, ("flagged",)),
]


def in_our_types(peer):
    return lambda text: [(PEER_TYPES[type], *span) for type, *span in peer.find(text) if type in PEER_TYPES]


def print_accuracy(sets, peers):
    finders = {"kit": scan} | {name: in_our_types(peer) for name, peer in peers.items()}
    print(f"\n| Set | Spans | Figure | {' | '.join(finders)} |\n|{'---|' * (3 + len(finders))}")
    for name, types, figures in ROWS:
        if records := sets.get(name):
            scores = [score(records, find, types) for find in finders.values()]
            cells = [", ".join(f"{getattr(result, figure):.3f}" for figure in figures) for result in scores]
            title = f"{name}, four core types" if types is CORE else name
            print(f"| {title} | {scores[0].spans} | {', '.join(figures)} | {' | '.join(cells)} |", flush=True)
