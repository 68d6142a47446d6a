"""`leafkey serve`."""

import secrets
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

import ifaddr
import segno
import uvicorn

from leafkey.cli.terminal import EXPERT_WAIT, progress, warn
from leafkey.errors import LeafkeyError, WeightsError
from leafkey.identifying import default_model
from leafkey.naming.expert import load_expert
from leafkey.networks import weights
from leafkey.networks.imagenet21k import IMAGENET21K
from leafkey.study.study import CORRECTIONS_TABLE, METADATA_TABLE
from leafkey.training.corpus import Reporter
from leafkey.training.model_file import BUILT_IN, model_from
from leafkey.web.app import create_app
from leafkey.web.guard import LOOPBACK_NAMES, Access


def run(folder: Path | None, port: int, model_file: Path | None, expert: str | None, share: bool) -> None:
    model = model_from(model_file, Reporter(progress, warn)) if model_file else None
    if expert:
        warn(EXPERT_WAIT)
        load_expert(expert).prepare((model or model_from(BUILT_IN)).species)
    addresses = network_addresses() if share else []
    if share and not addresses:
        raise LeafkeyError("this computer is on no network to share the page with")
    access = Access((*LOOPBACK_NAMES, *addresses), secrets.token_urlsafe(16)) if share else Access()
    app = create_app(model, access, folder, expert)
    if model is None and folder is None and weights.DINOV2.path.exists():
        # Load the network before the first photo arrives. Work on a folder seldom needs it.
        threading.Thread(target=_load_networks, daemon=True).start()
    try:
        listener = socket.create_server(("" if share else "127.0.0.1", port))
    except OSError as error:
        raise LeafkeyError(f"cannot listen on port {port} ({error.strerror}); choose another with --port") from error
    # Otherwise each reply's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    tail = f":{listener.getsockname()[1]}/" + (f"?token={access.token}" if share else "")
    warn(f"leafkey is at http://127.0.0.1{tail}  (Ctrl-C stops it)")
    if folder:
        warn(f"Changes are saved in {folder / CORRECTIONS_TABLE} and {folder / METADATA_TABLE}.")
    if folder and share:
        warn(
            f"Anyone who has the link can see every image in {folder} and its subfolders, with the place where it was "
            f"taken, and can read and change {CORRECTIONS_TABLE} and {METADATA_TABLE}."
        )
    for address in addresses:
        warn(f"On a phone on the same network, scan this, or open http://{address}{tail}")
        segno.make_qr(f"http://{address}{tail}").terminal(sys.stderr, compact=True)
    # The access log would record the token.
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, proxy_headers=False)).run([listener])


def _load_networks() -> None:
    with suppress(WeightsError):
        default_model()
        if weights.IMAGENET21K.path.exists():
            IMAGENET21K.load()


def network_addresses() -> list[str]:
    """This computer's IPv4 addresses that another device could reach."""
    addresses = (ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips if isinstance(ip.ip, str))
    return [address for address in addresses if not address.startswith(("127.", "169.254."))]
