"""An empty AWS account on loopback: moto, seeded with what every real account can look up.

A call that we can't answer as AWS would gets a status of its own, which Terraform quotes in its diagnostic. That
tells `undecided` from `fail`, and spares the provider's retries on a 500.
"""

import functools
import logging
import os
import threading
from collections.abc import Callable
from pathlib import Path

from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

from refine.domains.terraform.causes import EMULATOR_GAP_STATUS
from refine.domains.terraform.worker import catalogues, images
from refine.domains.terraform.worker.calls import Call, NotHeld, Refused
from refine.sandbox import bytecode


def serve_emulator(folder: Path) -> str:
    """Serve until the worker ends, and return the URL. moto loads on the first call: many programs never plan."""

    @functools.cache
    def moto() -> Callable[..., object]:
        bytecode.fall_back_on_source()  # A service that did not load would look like one that moto lacks.
        os.environ["MOTO_AMIS_PATH"] = str(images.write_catalogue(folder))
        os.environ["MOTO_IAM_LOAD_MANAGED_POLICIES"] = "true"
        os.environ["MOTO_DISABLE_GLOBAL_CORS"] = "true"
        from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app

        return DomainDispatcherApplication(create_backend_app)

    one_at_a_time = threading.Lock()  # moto builds each account's state on first use, with no lock of its own.

    @Request.application
    def application(request: Request) -> Response:
        if request.method == "CONNECT" or not request.environ["REQUEST_URI"].startswith("/"):
            return Response(status=f"{EMULATOR_GAP_STATUS} No network in the verifier")
        with one_at_a_time:
            return _answer(Call(request), moto())

    logging.getLogger("werkzeug").disabled = True
    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 3600}, daemon=True).start()
    return f"http://127.0.0.1:{server.port}"


def _answer(call: Call, moto: Callable[..., object]) -> Response:
    if not call.service and b"Action=AssumeRoleWith" not in call.body:
        return Response(status=EMULATOR_GAP_STATUS)  # moto's own control API is none of a program's business.
    try:
        return _from_catalogue(call) or _from_moto(call, moto)
    except Refused as refusal:
        return call.error(refusal.status, refusal.code, str(refusal))
    except NotHeld as missing:
        reason = f"The emulated account does not hold {missing}, though AWS may"
    except Exception:  # NotImplementedError for a missing action, anything at all for a missing service or region.
        reason = f"The emulated account does not serve this call of {call.service}"
    return call.error(EMULATOR_GAP_STATUS, "NotEmulated", reason)


def _from_catalogue(call: Call) -> Response | None:
    answer = catalogues.ANSWERS[call.service].get(call.action) if call.service in catalogues.ANSWERS else None
    result = answer(call) if answer else None
    return None if result is None else call.reply(result)


def _from_moto(call: Call, moto: Callable[..., object]) -> Response:
    catalogues.teach_moto(call.service)
    response = Response.from_app(moto, call.environ, buffered=True)  # type: ignore[arg-type]
    said = response.get_data()
    # Flask has a page for a route that moto lacks, which is no AWS error.
    has_no_route = response.status_code in (404, 405) and said.lower().startswith(b"<!doctype html")
    if has_no_route or response.status_code >= 500 or b"Not yet implemented" in said:
        raise NotImplementedError
    partial = catalogues.PARTIAL[call.service].get(call.action) if call.service in catalogues.PARTIAL else None
    if partial and partial.hit not in said and partial.is_public(call):
        raise NotHeld(partial.what)
    return response
