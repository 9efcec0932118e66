"""The detection benchmark's accuracy tables."""

from lc_middleware_kit.detection import PII_TYPES, scan
from tests.benchmarks.detection_inputs import IMPERSONAL, PEER_TYPES
from tests.detection.marks import score

TYPES = {
    "all": PII_TYPES,
    "names": ("person_name",),
    "addresses": ("address",),
    "phone, My Number, e-mail, card": ("phone_number", "my_number", "email", "credit_card"),
}
CODE_TYPES = {
    "secrets, IPs, plates, handles, foreign ids": (
        *("secret", "ip_address", "license_plate", "social_handle", "national_id"),
    ),
    "all but names": tuple(type for type in PII_TYPES if type != "person_name"),
}
# The set, the types that count, and the figures to print.
ROWS = [
    *[("unseen", types, ("precision", "recall")) for types in TYPES],
    ("unseen, in English", "names", ("precision", "recall")),
    *[("unseen_codes", types, ("precision", "recall")) for types in CODE_TYPES],
    *[(name, "all", ("precision", "recall")) for name in ("business", "correspondence", "codes")],
    ("names_wiki", "names", ("f1",)),
    ("names_web", "names", ("f1",)),
    ("addr_hard", "addresses", ("recall",)),
    ("addr_schools", "addresses", ("recall",)),
    ("addr_offices", "addresses", ("recall",)),
    ("neg_dialog", "all", ("flagged",)),
]


def in_our_types(peer):
    return lambda text: [(PEER_TYPES[type], *span) for type, *span in peer.find(text) if type in PEER_TYPES]


def print_accuracy(sets, peers):
    finders = {"kit": scan} | {name: in_our_types(peer) for name, peer in peers.items()}
    print(f"\n| Set | Types | Spans | Figure | {' | '.join(finders)} |\n|{'---|' * (4 + len(finders))}")
    for name, types, figures in ROWS:
        if records := sets.get(name):
            scores = [score(records, find, (TYPES | CODE_TYPES)[types]) for find in finders.values()]
            cells = [", ".join(f"{getattr(result, figure):.3f}" for figure in figures) for result in scores]
            row = [name, types, str(scores[0].spans), ", ".join(figures), *cells]
            print(f"| {' | '.join(row)} |", flush=True)


def print_false_findings(sets):
    """These sets mark nothing, so every finding counts as false, even a true one."""
    print("\n| Set | Characters | Findings per 100,000 | Of those, names |\n|---|---|---|---|")
    for name in filter(sets.get, IMPERSONAL):
        size = sum(len(text) for text, _ in sets[name])
        types = [found.type for text, _ in sets[name] for found in scan(text)]
        rates = [f"{count / size * 1e5:.1f}" for count in (len(types), types.count("person_name"))]
        print(f"| {name} | {size:,} | {' | '.join(rates)} |", flush=True)
