"""Which addresses a webhook may go to."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from casework.errors import CaseworkError

Networks = Sequence[IPv4Network | IPv6Network]

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Internal, though Python calls them global: protocol assignments, and Azure's host services.
_ALSO_INTERNAL = (IPv4Network("192.0.0.0/24"), IPv4Network("168.63.129.16/32"))


class AddressRefused(CaseworkError):
    pass


def check_address(text: str, allowed: Networks, *, is_encrypted: bool) -> None:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    if any(address in network for network in allowed):
        return
    unless = "CASEWORK_WEBHOOK_ALLOWED_NETWORKS does not list it"
    if not _is_public(address):
        raise AddressRefused(f"{address} is not a public address, and {unless}.")
    if not is_encrypted:
        raise AddressRefused(f"{address} needs https, since {unless}.")


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        is_internal = address.is_multicast or any(address in network for network in _ALSO_INTERNAL)
        return address.is_global and not is_internal
    if address in _NAT64:
        return _is_public(IPv4Address(address.packed[-4:]))
    # A tunnel's address stands for an IPv4 one, which could be anything.
    return address in _GLOBAL_UNICAST and address.is_global and not (address.sixtofour or address.teredo)
