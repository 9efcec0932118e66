"""Find public IP addresses, and tell them from version and section numbers."""

from collections.abc import Iterator
from ipaddress import ip_address

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import pattern

# Both are matched from their first separator, which is far rarer than a digit.
_V4 = pattern(r"\.(?<=[0-9\[]\.)\]?[0-9]{1,3}(?:\[?\.\]?[0-9]{1,3}){2}(?![0-9]|\.[0-9]|-[a-z]|[a-z])")
_V4_START = pattern(r"(?<![0-9a-z])(?<![0-9a-z]\.)[0-9]{1,3}\[?\Z")
_V6 = pattern(
    r":(?<=(?<![0-9a-z])[23][0-9a-f]{3}:)[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){1,6}(?<![^:]:)(?![0-9a-z])"
)
_VERSION = pattern(
    r"(?:(?:version|\bver|\bv|バージョン|ビルド|build|firmware|\bfw|ファームウェア|driver|release|oid"
    r"|section|第|§)"
    r"""[ .:=はを"'()]{0,4}|[a-z](?<!tcp|udp)/|[=~<>]=|[a-z]-)\Z"""
)
_NETWORK = pattern(r"ip|addr|host|from|client|src|dst|接続|アクセス|送信元|アドレス")
_RESOLVERS = ("208.67.22", "2001:4860:4860:", "2606:4700:4700:")


def find_ip_addresses(layout: Layout) -> Iterator[Finding]:
    text = layout.lowered
    for rest in _V4.finditer(text) if "." in text else ():
        if first := _V4_START.search(text, max(0, rest.start() - 4), rest.start()):
            start, end = first.start(), rest.end()
            address = text[start:end].replace("[.]", ".")  # as security reports write it
            if _is_public(address) and not _is_version(address, text, start, end):
                yield Finding("ip_address", start, end)
    for rest in _V6.finditer(text) if ":" in text else ():
        if _is_public(text[rest.start() - 4 : rest.end()]) and not rest[0].endswith("::"):
            yield Finding("ip_address", rest.start() - 4, rest.end())


def _is_public(value: str) -> bool:
    try:
        address = ip_address(value)
    except ValueError:
        return False
    return address.is_global and not address.is_multicast and not value.startswith(_RESOLVERS)


def _is_version(address: str, text: str, start: int, end: int) -> bool:
    """Single digits are a section's or a public resolver's, and a last zero is a network's."""
    numbers = [int(number) for number in address.split(".")]
    if max(numbers) < 10 or not numbers[-1] or _VERSION.search(text, max(0, start - 16), start):
        return True
    is_small = numbers[0] < 20 and (max(numbers[1:3]) < 20 or max(numbers) < 32)
    return is_small and not _NETWORK.search(text, max(0, start - 24), end + 12)
