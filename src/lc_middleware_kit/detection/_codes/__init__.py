"""Find values made of letters and digits: secrets, handles, IP addresses, plates and foreign documents."""

from lc_middleware_kit.detection._codes.documents import find_documents
from lc_middleware_kit.detection._codes.handles import find_handles
from lc_middleware_kit.detection._codes.ip_addresses import find_ip_addresses
from lc_middleware_kit.detection._codes.labelled import find_labelled_codes
from lc_middleware_kit.detection._codes.nearby import find_nearby_codes
from lc_middleware_kit.detection._codes.plates import find_plates
from lc_middleware_kit.detection._codes.secrets import find_secrets

__all__ = [
    "find_documents",
    "find_handles",
    "find_ip_addresses",
    "find_labelled_codes",
    "find_nearby_codes",
    "find_plates",
    "find_secrets",
]
